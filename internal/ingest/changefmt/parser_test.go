package changefmt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

var renamed = &schema.Schema{ID: "uid", Fields: []schema.Field{
	{Name: "name", Type: schema.Text, From: schema.Columns{"display"}},
	{Name: "exact", Type: schema.Keyword, From: schema.Columns{"display"}},
	{Name: "city", Type: schema.Keyword, From: schema.Columns{"address.city"}},
	{Name: "height", Type: schema.Float, Format: schema.DecimalComma},
}}

func TestBadChanges(t *testing.T) {
	for line, want := range map[string]string{
		`op,id`:                                       "not a JSON object",
		`{"op":"delete","id":1`:                       "cut short",
		`{"Op":"delete","id":1}`:                      `has no "op", which is one of put, patch, delete, link, unlink, block, unblock, among its keys "Op", "id"`,
		`{"op":"delet","id":1}`:                       `the nearest is "delete"`,
		`{"op":"put","op":"delete","id":1}`:           "a second value",
		`{"op":"delete","id":1,"id":2}`:               "a second value",
		`{"op":"put","id":1,"doc":{}}`:                `"put" takes no key "id"; the id and the fields go inside "doc"`,
		`{"op":"link","form":1,"to":2}`:               `"link" takes no key "form"; the nearest is "from"`,
		`{"op":"link","from":1}`:                      `"link" needs the key "to"`,
		`{"op":"link","from":1,"to":true}`:            `field "to": "true" is not an id`,
		`{"op":"link","from":1,"to":2,"weight":-1}`:   `field "weight": "-1" is not a weight`,
		`{"op":"link","from":1,"to":1,"weight":0.5}`:  `field "weight": "0.5" is not a weight`,
		`{"op":"link","from":1,"to":2,"wieght":1}`:    `the nearest is "weight"`,
		`{"op":"link","weight":1,"weight":2}`:         "a second value",
		`{"op":"unlink","from":1,"to":2,"weight":1}`:  `only "link" takes a weight`,
		`{"op":"block","from":1,"to":2,"weight":1}`:   `only "link" takes a weight`,
		`{"op":"delete","id":1,"weight":1}`:           `only "link" takes a weight`,
		`{"op":"delete","id":""}`:                     "an id is required",
		`{"op":"block","from":1,"to":" "}`:            "an id is required",
		`{"op":"put","doc":"{}"}`:                     "not a document",
		`{"op":"put","doc":{"name":"a"}}`:             `no "uid"`,
		`{"op":"put","doc":{"uid":1,"height":"big"}}`: `field "height": "big" is`,
		`{"op":"put","doc":{"uid":1,"city":["a"]}}`:   `field "city": "[\"a\"]" is an array`,

		`{"op":"delete","id":"` + strings.Repeat("x", schema.MaxIDBytes+1) + `"}`:                    "id limit",
		`{"op":"put","doc":{"uid":1,"name":"` + strings.Repeat("x", schema.MaxDocumentBytes) + `"}}`: "document limit",
	} {
		if _, fault := NewParser(renamed).Parse([]byte(line)); fault == nil || fault.Row != line || !strings.Contains(fault.Error(), want) {
			t.Errorf("%.80s: Parse gave %v, want %s", line, fault, want)
		}
	}
}

func TestPutOfAJoinedField(t *testing.T) {
	s := &schema.Schema{ID: "id", Fields: []schema.Field{
		{Name: "name", Type: schema.Name, From: schema.Columns{"family", "given"}},
		{Name: "family", Type: schema.Keyword},
	}}
	// One parser reads them all, so that a part of one put could stay for the next.
	parser := NewParser(s)
	for _, c := range [][2]string{
		{`"given":"Ann","family":"Lee"`, `["Lee Ann"]`},
		{`"family":"Kim"`, `["Kim"]`},
		{`"name":"Lee Ann"`, `["Lee Ann"]`},
		{`"name":"Lee Ann","family":"Lee"`, `["Lee Ann"]`},
		{`"name":"ann42","given":"Ann"`, `["Ann"]`},
		{`"name":null,"family":"Lee"`, `["Lee"]`},
		{`"name":"Lee Ann","family":"Kim","given":null`, `["Kim"]`},
		{`"family":" ","given":""`, `[]`},
	} {
		put, fault := parser.Parse([]byte(`{"op":"put","doc":{"id":1,` + c[0] + `}}`))
		if fault != nil {
			t.Fatal(fault)
		}
		var d schema.Document
		if err := put.Record.Decode(&d, s.Fields); err != nil || fmt.Sprintf("%q", d.Values[0]) != c[1] {
			t.Errorf("%s: got %q, %v, want %s", c[0], d.Values[0], err, c[1])
		}
	}
}

package changefmt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/shardfmt"
)

var patchable = &schema.Schema{ID: "id", Fields: []schema.Field{
	{Name: "name", Type: schema.Name, From: schema.Columns{"family", "given"}},
	{Name: "family", Type: schema.Keyword},
	{Name: "handle", Type: schema.Text, From: schema.Columns{"id", "nick_name"}},
	{Name: "city", Type: schema.Keyword, From: schema.Columns{"address.town.name"}},
	{Name: "zip", Type: schema.Keyword, From: schema.Columns{"address.zip"}},
	{Name: "firms", Type: schema.Keyword, Many: true, From: schema.Columns{"jobs.firm"}},
	{Name: "home", Type: schema.Place, From: schema.Columns{"at.lat", "at.lng"}},
	{Name: "title", Type: schema.Keyword},
	{Name: "kana", Type: schema.Keyword, From: schema.Columns{"title.kana"}},
}}

// describePatch lists the fields that are set, and ends in a question mark if columns may have gone unread.
func describePatch(t *testing.T, patch shardfmt.Change) string {
	p, err := shardfmt.DecodePartial(patchable.Fields, patch.Record)
	if err != nil || patch.Op != shardfmt.Patch || patch.ID != "7" {
		t.Fatalf("%+v: %v", patch, err)
	}
	var words []string
	for i, f := range patchable.Fields {
		if !p.Sets[i] {
			continue
		}
		var texts []string
		for _, v := range p.Values[i] {
			texts = append(texts, f.Type.Text(v))
		}
		words = append(words, fmt.Sprintf("%s=%s", f.Name, strings.Join(texts, "|")))
	}
	if p.Unread {
		words = append(words, "?")
	}
	return strings.Join(words, " ")
}

func TestWhichFieldsAPatchSets(t *testing.T) {
	// One parser reads them all, so that a part of one patch could stay for the next.
	parser := NewParser(patchable)
	for _, c := range [][2]string{
		{`"title":"Dr"`, `title=Dr`},
		{`"title":null`, `title=`},
		{`"title":""`, `title=`},
		{`"pet":"cat"`, `?`},
		{`"given":"Ann","family":"Lee"`, `name=Lee Ann family=Lee`},
		{`"given":null,"family":"Kim"`, `name=Kim family=Kim`},
		{`"given":null,"family":null`, `name= family=`},
		{`"name":"Lee Ann"`, `name=Lee Ann`},
		{`"name":null`, `name=`},
		{`"name":"Lee Ann","family":"Lee"`, `name=Lee Ann family=Lee`},
		{`"name":null,"family":"Lee"`, `name= family=Lee`},
		{`"nick_name":"al"`, `handle=7 al`},
		{`"nickName":"al"`, `handle=7 al ?`},

		{`"zip":"1"`, `zip=1`},
		{`"address.zip":"1"`, `zip=1`},
		{`"address":{"zip":"1"}`, `zip=1 ?`},
		{`"address":"{\"zip\":\"1\"}"`, `zip=1 ?`},
		{`"address":{"zip":null}`, `zip= ?`},
		{`"address":{"town":null}`, `city= ?`},
		{`"address":{"town":{}}`, `?`},
		{`"address":null`, `city= zip= ?`},
		{`"jobs":[{"firm":"a"},{"firm":"b"}]`, `firms=a|b ?`},
		{`"jobs":[{"since":1999}]`, `firms= ?`},
		{`"jobs":[]`, `firms= ?`},
		{`"jobs":{"firm":[]}`, `firms= ?`},
		{`"firms":[]`, `firms=`},
		{`"at":{"lat":1,"lng":2}`, `home=1,2 ?`},
		{`"at":null`, `home= ?`},
		{`"home":[1,2]`, `home=1,2`},
		{`"home":null`, `home=`},
	} {
		patch, fault := parser.Parse([]byte(`{"op":"patch","doc":{"id":7,` + c[0] + `}}`))
		if fault != nil {
			t.Errorf("%s: %v", c[0], fault)
		} else if got := describePatch(t, patch); got != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
}

func TestBadPatches(t *testing.T) {
	for rest, want := range map[string]string{
		`"doc":{"id":7,"family":"Lee"}`:             `the patch has "family" but not "given", which the field "name" joins`,
		`"doc":{"id":7,"given":null}`:               `has "given" but not "family"`,
		`"doc":{"id":7,"given":"Ann","name":"Ann"}`: `has "given" but not "family"`,
		`"doc":{"id":7,"at":{"lat":1}}`:             `has "at.lat" but not "at.lng"`,
		`"doc":{"id":7,"at":{"lat":1,"lng":null}}`:  "half of a place",
		`"doc":{"id":7,"title":"a","title":null}`:   "a second value",
		`"doc":{"title":"Dr"}`:                      `no "id"`,
		`"doc":{"id":null}`:                         "an id is required",
		`"doc":null`:                                "not a document",
		`"id":7,"doc":{}`:                           `the id and the fields go inside "doc"`,

		`"doc":{"id":7,"pet":"` + strings.Repeat("x", schema.MaxDocumentBytes) + `"}`: "document limit",
	} {
		if _, fault := NewParser(patchable).Parse([]byte(`{"op":"patch",` + rest + `}`)); fault == nil || !strings.Contains(fault.Error(), want) {
			t.Errorf("%.80s: Parse gave %v, want %s", rest, fault, want)
		}
	}
}

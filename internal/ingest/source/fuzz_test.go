package source

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changefmt"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/internal/testkit/fuzztest"
	"github.com/tsute-search/tsute/shardfmt"
)

var everyType = &schema.Schema{ID: "id", Fields: append(slices.Clone(people.Fields),
	schema.Field{Name: "height", Type: schema.Float},
	schema.Field{Name: "city", Type: schema.Keyword, From: schema.Columns{"address.city"}},
)}

// A line means the same alone as in a stream. A change survives being written out and
// read again.
func FuzzChanges(f *testing.F) {
	samples := []string{
		`{"op":"put","doc":{"id":7,"name":"\u5c71\n\ud83c\udf63","tags":["a",2,null],"age":-3,"active":true,"seen":"2026-01-02T03:04:05.5+09:00","height":1.5e2}}`,
		` {"doc": {"id": "x", "Name": "é", "tags": "{a,\"b\"}", "age": "1,000", "seen": "2026年1月2日", "address": {"city": "Oslo"}, "pet": [{}]}, "op": "put"}`,
		`{"op":"delete","id":1.50}`,
		`{"op":"link","from":"a","to":2}` + "\r\n" + `{"op":"unblock","from":1,"to":2}`,
		`[{"op":"block","from":1,"to":2},` + "\n" + `{"op":"unlink","from":1,"to":1}]`,
	}
	fuzztest.Run(f, samples, 1000, func(t *testing.T, text string) {
		change, fault := changefmt.NewParser(everyType).Parse([]byte(text))
		if fault != nil && fault.Row != text || fault == nil && !rowfmt.IsBlank([]byte(text)) && !json.Valid([]byte(text)) {
			t.Fatalf("got %v, %#v", change, fault)
		}
		var streamed []shardfmt.Change
		err := ReadChangeStream(t.Context(), "body", strings.NewReader(text), []*schema.Schema{everyType}, Options{}, func(_ int, c shardfmt.Change) error {
			streamed = append(streamed, c)
			return nil
		})
		if err != nil && !strings.HasPrefix(err.Error(), "body:") {
			t.Errorf("the error does not say where: %v", err)
		}
		if change.Op != 0 && !strings.ContainsAny(text, "\r\n") && (err != nil || len(streamed) != 1 || !sameChange(streamed[0], change)) {
			t.Errorf("alone it is %#v, but in a stream %#v, %v", change, streamed, err)
		}
		for _, c := range streamed {
			line := lineOf(t, c)
			if again, fault := changefmt.NewParser(everyType).Parse(line); !sameChange(again, c) {
				t.Errorf("got %#v, but %s gives %#v, %v", c, line, again, fault)
			}
		}
	})
}

func sameChange(a, b shardfmt.Change) bool {
	return a.Op == b.Op && a.ID == b.ID && a.To == b.To && bytes.Equal(a.Record, b.Record)
}

// lineOf writes a change with encoding/json.
func lineOf(t *testing.T, c shardfmt.Change) []byte {
	line := map[string]any{"from": c.ID, "to": c.To}
	switch c.Op {
	case shardfmt.Delete:
		line = map[string]any{"id": c.ID}
	case shardfmt.Put:
		var d schema.Document
		if err := c.Record.Decode(&d, everyType.Fields); err != nil {
			t.Fatal(err)
		}
		doc := map[string]any{"id": d.ID}
		for i, f := range everyType.Fields {
			for _, v := range d.Values[i] {
				if doc[f.Name] = f.Type.Decode(v); f.Many {
					doc[f.Name] = d.Values[i]
				}
			}
		}
		line = map[string]any{"doc": doc}
	}
	line["op"] = c.Op.String()
	text, err := json.Marshal(line)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// Any file, read as documents or as edges, gives valid text and errors that say where.
func FuzzRows(f *testing.F) {
	samples := []string{
		"id,name,tags,age\n1,\"a \"\"b\"\"\nc\",x|y,3\n\n,,,\n2,山,\"[\"\"a\"\"]\",\\N\n",
		"\ufeffsep=;\r\nMembers;;\r\nID;height;seen\r\n7;1,5;2026/1/2 3:04\r\n8;1.234,5;NULL",
		"id\tname\ttags\n1\t\"a\t{a,\"b\\\"\"}\n2\tb\"\t\n",
		"# FromNodeId ToNodeId\n1  2\n3 4 \n",
		"from, to\r\"1\", 2\r",
		"\xff\xfei\x00d\x00|\x00a\x00\n\x001\x00|\x002\x00",
		`{"id":1,"address":{"city":"Oslo"},"to":2}` + "\n[1,2]\n",
	}
	path := write(f, "rows", "")
	fuzztest.Run(f, samples, 400, func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		o := Options{Reject: func(e *rowfmt.Error) error {
			if e.File != path || e.Line < 1 || e.Line > 1+strings.Count(text, "\n")+strings.Count(text, "\r") {
				t.Errorf("a row is out of place: %v", e)
			}
			return nil
		}}
		checkID := func(id string) {
			if id == "" || len(id) > schema.MaxIDBytes || !utf8.ValidString(id) {
				t.Errorf("got the id %q", id)
			}
		}
		docsErr := ReadDocuments(t.Context(), []string{path}, everyType, o, func(d *schema.Document) error {
			checkID(d.ID)
			for i, f := range everyType.Fields {
				for n, v := range d.Values[i] {
					if v == "" || n > 0 && !f.Many || !utf8.ValidString(f.Type.Text(v)) {
						t.Errorf("%s is %q", f.Name, d.Values[i])
					}
				}
			}
			return nil
		})
		edgesErr := ReadEdges(t.Context(), []string{path}, o, func(id string) (bool, error) { return len(id) == 1, nil }, func(from, to []byte, _ uint16) error {
			checkID(string(from))
			checkID(string(to))
			return nil
		})
		for _, err := range []error{docsErr, edgesErr} {
			if err != nil && !strings.HasPrefix(err.Error(), path) {
				t.Errorf("the error does not say where: %v", err)
			}
		}
	})
}

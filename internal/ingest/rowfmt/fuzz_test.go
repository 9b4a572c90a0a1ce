package rowfmt

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tsute-search/tsute/internal/testkit/fuzztest"
)

// A line is cut into the members that encoding/json finds.
func FuzzJSON(f *testing.F) {
	samples := []string{
		`{"id":7,"name":"\u5c71\n\ud83c\udf63","tags":["a",2,null],"age":-3,"active":true,"height":1.5e2}`,
		` {"doc": {"id": "x", "pet": [{}]}, "Name": "é", "tags": "{a,\"b\"}", "seen": null, "a": 1, "a": false}`,
		`[{"from":1,"to":2}]`,
	}
	fuzztest.Run(f, samples, 1000, func(t *testing.T, text string) { checkMembers(t, []byte(text)) })
}

// A table is cut into the cells that encoding/csv finds.
func FuzzTable(f *testing.F) {
	samples := []string{
		"id,name,tags,age\n1,\"a \"\"b\"\"\nc\",x|y,3\n\n,,,\n2,山,\"[\"\"a\"\"]\",\\N\n",
		"from, to\n\"1\", 2\n# 3,4",
	}
	fuzztest.Run(f, samples, 400, checkCells)
}

func checkMembers(t *testing.T, text []byte) {
	var r Row
	new(JSONParser).Parse(&r, 1, text)
	var members map[string]json.RawMessage
	if err := json.Unmarshal(text, &members); err != nil || members == nil {
		if r.Fault == nil {
			t.Errorf("it passed for an object: %v", err)
		}
		return
	}
	// encoding/json replaces what is not Unicode.
	if !utf8.Valid(text) || r.Fault != nil && errors.Is(r.Fault, ErrEncoding) {
		return
	}
	last := map[string]Cell{}
	for _, c := range r.Cells {
		last[string(c.Name)] = c
	}
	if r.Fault != nil || len(last) != len(members) {
		t.Fatalf("got %d members, %v, want %d", len(last), r.Fault, len(members))
	}
	for name, raw := range members {
		want := string(raw)
		if isString := raw[0] == '"' && json.Unmarshal(raw, &want) == nil; string(last[name].Text) != want || isString != (last[name].Kind == String) {
			t.Errorf("%q is %q, want %s", name, last[name].Text, raw)
		}
	}
}

func checkCells(t *testing.T, text string) {
	text = strings.ReplaceAll(text, "\r", "")           // which encoding/csv would drop inside quotes
	text = strings.ReplaceAll(text, ByteOrderMark, "x") // which it would keep at the start of a row
	peer := csv.NewReader(strings.NewReader(text))
	peer.FieldsPerRecord = -1
	// The window starts small so that rows straddle its end.
	table := &Table{window: &window{source: strings.NewReader(text), buffer: make([]byte, 4), line: 1, newline: '\n'}, delimiter: ','}
	for {
		want, peerErr := peer.Read()
		if peerErr == nil && IsBlank([]byte(strings.Join(want, ""))) {
			continue
		}
		var r Row
		err := table.Read(&r)
		if peerErr != nil {
			if errors.Is(peerErr, io.EOF) && !errors.Is(err, io.EOF) {
				t.Errorf("got %q, %v after the last row", r.Raw, err)
			}
			return
		}
		var got []string
		for _, c := range r.Cells {
			got = append(got, string(c.Text))
		}
		if line, _ := peer.FieldPos(0); err != nil || r.Fault != nil || r.Line != line || !slices.Equal(got, want) {
			t.Fatalf("got %q on line %d, %v, %v, want %q on line %d", got, r.Line, err, r.Fault, want, line)
		}
	}
}

package source

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
)

func TestRejects(t *testing.T) {
	type rejected struct {
		File, Field, Value, Cause, Row string
		Line                           int
		Bytes                          []byte `json:"row_base64"`
		rowfmt.Layout
	}
	input := write(t, "a.csv", "id,name,age\n1,\"a\nb\",x\n2,\"stray,1\n3,\"c\",1\n4,\xff,1\n5,d,1\n")
	output := write(t, "rejects.jsonl", "from an earlier run")
	run := func(limit int, input string) (docs []string, records []rejected, err error) {
		rejects := NewRejects(output, limit)
		docs, err = readAll(t, people, Options{Reject: rejects.Add}, input)
		closeErr := rejects.Close()
		written, readErr := os.ReadFile(output)
		for line := range strings.Lines(string(written)) {
			var record rejected
			readErr = errors.Join(readErr, json.Unmarshal([]byte(line), &record))
			records = append(records, record)
		}
		if closeErr != nil || readErr != nil || len(records) != rejects.Count() {
			t.Fatalf("counted %d, wrote %q: %v, %v", rejects.Count(), written, closeErr, readErr)
		}
		return docs, records, err
	}

	docs, records, err := run(3, input)
	if err != nil || !slices.Equal(docs, []string{"3 name=c age=1", "5 name=d age=1"}) {
		t.Errorf("got %q, %v", docs, err)
	}
	table := rowfmt.Layout{Delimiter: ",", Columns: []string{"id", "name", "age"}}
	if diff := cmp.Diff([]rejected{
		{Layout: table, File: input, Line: 2, Field: "age", Value: "x", Cause: "not a whole number, such as 1234", Row: "1,\"a\nb\",x"},
		{Layout: table, File: input, Line: 4, Cause: `text follows a closing quote; a quote inside a quoted cell is written ""`, Row: `2,"stray,1`},
		{Layout: table, File: input, Line: 6, Field: "name", Value: "\ufffd", Cause: rowfmt.WithEncodingAdvice(rowfmt.ErrEncoding).Error(), Row: "4,\ufffd,1", Bytes: []byte("4,\xff,1")},
	}, records); diff != "" {
		t.Error(diff)
	}

	for limit, line := range []int{2, 4, 6} {
		_, records, err := run(limit, input)
		if fault, ok := errors.AsType[*rowfmt.Error](err); !ok || fault.Line != line || len(records) != limit {
			t.Errorf("limit %d: %d records, then %v", limit, len(records), err)
		}
	}
}

package main

import "testing"

func TestRejectedRowLeavesNoEarlierVersion(t *testing.T) {
	f := newFollowed(t, "name: people\nfields: {age: {type: int}}")
	first, second := f.log+".csv", f.log+".jsonl"
	appendLines(t, first, "id,age", "1,1", "2,2", "3,3", "4,old", "5,5", "1,old")
	appendLines(t, second, `{"id":2,"age":"old"}`, `{"id":3,"age":"old"}`, `{"id":3,"age":3}`, `{"id":4,"age":4}`)
	execute(t, 0, "build", "--store", f.store, "--schema", f.schema, "--docs", first, "--docs", second, "--max-rejects", "9", "--rejects", f.letters)
	if got := f.found(); got != "3 4 5" {
		t.Errorf("found %q", got)
	}
}

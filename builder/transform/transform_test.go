package transform

import (
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

func TestNothingThatNeedsAViewerChoosesDocuments(t *testing.T) {
	stored := &schema.Schema{ID: "id", Fields: []schema.Field{{Name: "age", Type: schema.Int, Hidden: true}}}
	for _, spec := range []Spec{
		{Where: "_hops = 1"}, {Where: "NOT _hops = 2"}, {Where: "age > 3 OR _mutual > 0"}, {Where: "_friend = false"},
		{OrderBy: "_hops"}, {OrderBy: "_mutual:desc"}, {OrderBy: "_closeness"},
	} {
		if _, _, err := spec.Compile(stored); err == nil || !strings.Contains(err.Error(), "documents cannot be") {
			t.Errorf("%+v gave %v", spec, err)
		}
	}
	if _, _, err := (Spec{Where: "age > 3", OrderBy: "age"}).Compile(stored); err != nil {
		t.Error(err)
	}
}

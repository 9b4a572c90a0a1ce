package postgres

import (
	"testing"

	"github.com/tsute-search/tsute/internal/ingest/database/rowjson"
)

func TestArrays(t *testing.T) {
	for _, c := range []struct {
		item       rowjson.Encoder
		text, want string
	}{
		{rowjson.AppendString, `{}`, `[]`},
		{rowjson.AppendString, `{"",NULL,"NULL","a\\","{\",}",b}`, `["",null,"NULL","a\\","{\",}","b"]`},
		{rowjson.AppendJSON, `{"{\"a\": [1, 2]}",3}`, `[{"a": [1, 2]},3]`},
	} {
		if got := string((&arrayEncoder{item: c.item}).append([]byte(":"), []byte(c.text))); got != ":"+c.want {
			t.Errorf("%s: got %s, want :%s", c.text, got, c.want)
		}
	}
}

// Manifests hold positions, so their form must not change.
func TestStoredPositionsStayReadable(t *testing.T) {
	if p, err := parseWALPosition("1/2A@7400000000000000001-3"); p != (walPosition{1<<32 | 0x2a, "7400000000000000001", 3, ""}) || err != nil {
		t.Errorf("got %v, %v", p, err)
	}
}

package tsute_test

import (
	"testing"
	"time"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

func TestOnlyShardsThatCanMatchAreAsked(t *testing.T) {
	type object = map[string]any
	c, err := plainscan.NewCorpus(object{
		"name": "posts", "as_of": "2026-06-01", "partition": object{"by": "at", "every": "month"},
		"fields": object{"at": object{"type": "time"}, "likes": object{"type": "int"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	february := time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)
	c.Add("january", object{"at": february.Add(-1), "likes": int64(1)})
	c.Add("february", object{"at": february})
	c.Add("undated", object{"likes": int64(2)})
	c.Add("moved", object{"at": february.AddDate(1, 0, 0)})
	c.Add("moved", object{"at": february.AddDate(0, 1, 5)})
	search, scanner := newEngine(t, c, 1), plainscan.New(c)
	for filter, want := range map[string]int{
		"":                                   4,
		"at < 2026-02-01":                    1,
		"at <= 2026-02-01":                   2,
		"at > 2026-01-31T23:59:59Z":          3,
		"at EXISTS":                          3,
		"NOT at EXISTS":                      1,
		"NOT at >= 2026-02-01":               2,
		"at != 2026-02-01":                   4,
		"at >= 2026-03-01 AND likes = 1":     1,
		"at >= 2026-03-01 OR likes = 1":      4,
		"NOT (at < 2026-03-01 OR likes = 1)": 2,
		"at > 2027-01-01":                    0,
	} {
		r := tsute.Request{Filter: filter, Explain: true, Facets: []string{"likes"}}
		got, err := search(r)
		if err == nil {
			err = scanner.Check(r, got)
		}
		if err != nil {
			t.Fatalf("%s: %v", filter, err)
		}
		if *got.Explain != (tsute.Effort{ShardsAsked: want, Shards: 4}) {
			t.Errorf("%s: got %+v, want %d of 4 asked", filter, *got.Explain, want)
		}
	}
}

package remote

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

func TestRuleBlocksAndOldCursorsReachTheFunctions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := deploy(t, 2, 3)
		inRegion, oldEnough := plainscan.Where("region", "IN", plainscan.Claim("regions")), plainscan.Where("age", ">=", plainscan.Claim("age"))
		c := must(d.corpus.WithRule(plainscan.Or(inRegion, oldEnough, plainscan.IsFriend)))
		publish := func() *plainscan.Scanner {
			files := must(c.Write(t.TempDir()))
			must(builder.Build(t.Context(), builder.Options{Store: d.store, Schema: files.Schema, Blocks: []string{files.Blocks}}))
			time.Sleep(time.Second)
			return plainscan.New(c)
		}
		before := publish()
		r := search.Request{Viewer: c.Edges[0].From, Claims: map[string]any{"regions": []string{"tokyo", "a"}, "age": 30}, Facets: []string{"region", "_hops", "_mutual"}}
		r.ViaFields = []string{"age"}
		first := must(d.remote.Search(t.Context(), "people", &r))

		// These ids alone are more than a payload holds.
		for i := range 100_000 {
			c.Blocks = append(c.Blocks, [2]string{r.Viewer, fmt.Sprint(i, strings.Repeat("x", 60))})
		}
		for _, blocker := range c.Documents[:200] {
			c.Blocks = append(c.Blocks, [2]string{blocker.ID, r.Viewer})
		}
		now := publish()
		fresh := must(d.remote.Search(t.Context(), "people", &r))
		r.Cursor = first.Next
		second := must(d.remote.Search(t.Context(), "people", &r))

		r.Claims = map[string]any{"regions": []any{"tokyo", "a"}, "age": "30"}
		scanned := plainscan.Request{Request: r}
		for _, err := range []error{before.Check(scanned, first), now.Check(scanned, fresh), before.Before(now).CheckAfter(scanned, first, second)} {
			if err != nil {
				t.Error(err)
			}
		}
		if second.Generation != first.Generation || second.Total == 0 || second.Total >= first.Total {
			t.Errorf("generation %s has %d matches, and then %s has %d", first.Generation, first.Total, second.Generation, second.Total)
		}
		for range 30 {
			asked := d.Request(c)
			asked.Claims = r.Claims
			if err := now.Check(asked, must(d.remote.Search(t.Context(), "people", new(asked.Text())))); err != nil {
				t.Fatalf("%s: %v", plainscan.JSON(asked), err)
			}
			path := d.PathRequest(c, now)
			path.Claims = r.Claims
			if outcome := d.comparePath(t, now, path); outcome != "right" {
				t.Errorf("%s is %s with no fault", plainscan.JSON(path), outcome)
			}
		}
	})
}

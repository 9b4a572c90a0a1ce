package remote

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

func TestAPathThroughTheFunctionsIsRightOrUnavailable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := deploy(t, 2, 4)
		c := must(d.corpus.WithRule(plainscan.Or(plainscan.Where("age", ">=", plainscan.Claim("age")), plainscan.IsFriend)))
		files := must(c.Write(t.TempDir()))
		must(builder.Build(t.Context(), builder.Options{Store: d.store, Schema: files.Schema, Blocks: []string{files.Blocks}}))
		time.Sleep(time.Second)
		var chains, unavailable int
		for _, broken := range []bool{false, true} {
			if broken {
				d.lambda.breaks(hang, 1, 2)
			}
			for i := range 60 {
				r := &search.PathRequest{Viewer: c.Edges[i].From, To: c.Edges[len(c.Edges)-1-i].To, Claims: map[string]any{"age": 20}}
				want := must(d.local.Path(t.Context(), "people", r))
				ctx, cancel := context.WithTimeout(t.Context(), deadline)
				got, err := d.remote.Path(ctx, "people", r)
				cancel()
				switch {
				case broken && search.HasCode(err, search.Unavailable):
					unavailable++
				case err != nil || plainscan.JSON(got) != plainscan.JSON(want):
					t.Fatalf("%+v: got %s and %v, want %s", r, plainscan.JSON(got), err, plainscan.JSON(want))
				case len(got.People) > 1:
					chains++
				}
			}
		}
		if chains == 0 || unavailable == 0 {
			t.Errorf("%d chains had several people, and %d were unavailable", chains, unavailable)
		}
	})
}

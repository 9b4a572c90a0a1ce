package privacy

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

var seeds = flag.Uint64("seeds", 12, "how many lives TestNobodyHiddenOrDeletedIsShown follows")

// wanted is what has to happen in some life, or the test has tried too little.
var wanted = []string{
	"build: done", "build: refused", "rebuild: done", "rebuild: refused", "a job has failed",
	"build from an export: done", "build from an export: refused", "files are older than the index",
	"apply: done", "apply: refused", "compact: done", "gc: done", "tidy: done",

	"a schema adds a field that the rule reads, while changes arrive",
	"a schema tightens the rule, while changes arrive",
	"a schema hides a field, while changes arrive",
	"a schema drops a field, while changes arrive",
	"a schema retypes a field",
	"someone is withheld whose put lacks a field",
	"refused: drops the rule",
	"refused: loosens the rule",
	"refused: drops a field that the rule reads",
	"refused: retypes a field that the rule reads",
	"refused: unhides a field",
	"refused: copies a hidden field",
	"refused: the input lacks a column that hides people",
	"refused: a later build replaced its rows",

	"rollback: keeps a stricter rule",
	"refused: today's rule needs other fields",

	"alias: switched", "alias: split",
	"refused: moves viewers to a looser rule",
	"refused: moves viewers to fewer hidden fields",
	"refused: moves viewers to fewer blocks",

	"follow: a row that does not fit", "follow: a torn line", "follow: a line of no known op",
	"follow: removes someone whom files brought back", "follow: withholds someone on whom the files disagree",
	"files get the changes since they were written",

	"clock: a year fast", "clock: a year slow", "clock: put right",
	"retention: drops someone", "retention: spares people from a fast clock",

	"answers checked that show some people and hide others",
	"answers checked whose best name is hidden",
	"graph: a hidden friend would add to someone's _mutual",
	"path: checked", "path: someone hidden would shorten it", "path: to someone hidden",
	plainscan.WeightedPool, plainscan.NearBoost,
	"requests refused that name a hidden field",
	"requests refused that would locate someone",
	"cursor: goes on without someone",
	"cursor: ends because a field was hidden or dropped",
	"cursor: ends because a stricter index took over",
	"cursor: ends because its index left the alias",
}

func TestNobodyHiddenOrDeletedIsShown(t *testing.T) {
	var mu sync.Mutex
	counts := map[string]int{}
	count := func(kind string) {
		mu.Lock()
		defer mu.Unlock()
		counts[kind]++
	}
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			Live(t.Context(), t, s, seed, count)
			if !t.Failed() {
				s.WithClock(t, 0, s.checkErasure)
			}
		})
	}
	// This runs after the parallel tests.
	t.Cleanup(func() {
		for _, kind := range slices.Sorted(maps.Keys(counts)) {
			t.Logf("%6d  %s", counts[kind], kind)
		}
		if counts[WholeLives] < int(*seeds) {
			return // some have failed, or -run has left them out
		}
		for _, kind := range wanted {
			if counts[kind] == 0 {
				t.Errorf("this never happened: %s", kind)
			}
		}
	})
}

// checkErasure fails if a job that nobody runs, or what a life has left behind, such as
// the times of wrong clocks, keeps a deleted person in the store for longer than promised.
func (s *site) checkErasure(t *testing.T) {
	for _, index := range Indexes {
		abandoned := must(pipeline.ProposeRebuild(t.Context(), s.writers.Store(), pipeline.RebuildOptions{Index: index, Shards: 3}))
		must(abandoned.Start(t.Context(), pipeline.Jobs(s.writers, nil), 1))
		err := errors.Join(
			s.Apply(index, `{"op":"put","doc":{"id":"leaver"}}`),
			s.Apply(index, `{"op":"delete","id":"leaver"}`),
			s.tidyAfter(24*time.Hour, index),
			s.tidyAfter(25*time.Minute, index),
		)
		if err != nil {
			t.Fatal(err)
		}
	}
	err := filepath.WalkDir(s.store.String(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && bytes.Contains(must(os.ReadFile(path)), []byte("leaver")) {
			t.Errorf("a deleted person is still in %s", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

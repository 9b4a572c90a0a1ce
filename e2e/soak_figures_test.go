//go:build e2e && linux

package e2e

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"text/tabwriter"
)

// These name what a soak counts. Those that end in a space take a command or a fault.
const (
	pagesChecked        = "answers checked"
	oldPagesChecked     = "answers checked, of cursors on replaced generations"
	cursorsEnded        = "cursors ended by the return of a deleted id"
	batchesAcknowledged = "batches acknowledged"
	batchesInDoubt      = "batches acknowledged after a try in doubt"
	filesCollected      = "files deleted by gc"
	filesCollectedByAge = "files deleted by gc, without --expire-cursors"
	finished            = "finished: "
	killed              = "killed: "
	spellsOf            = "spells of "
	errorsUnder         = "errors under "
)

// tally counts what has happened, by name.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name] += n
}

func (t *tally) count(name string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[name]
}

func (t *tally) missing(wanted []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return t.count(name) > 0 })
}

func printFigures(w io.Writer, folder, bucket *soak) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(name string, inFolder, inBucket any) {
		fmt.Fprintf(table, "%s\t%v\t%v\n", name, inFolder, inBucket)
	}
	row(fmt.Sprint("seed ", *soakSeed), folder.store.kind(), bucket.store.kind())
	row("seconds", len(folder.samples), len(bucket.samples))
	names := slices.AppendSeq(slices.Collect(maps.Keys(folder.tally.counts)), maps.Keys(bucket.tally.counts))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		row(name, folder.tally.count(name), bucket.tally.count(name))
	}
	for i, r := range resources {
		change := func(s *soak) string {
			early, late, limit := trend(s.samples, i)
			return fmt.Sprintf("%d → %d (%d)", early, late, limit)
		}
		row(r.name+", early → late (limit)", change(folder), change(bucket))
	}
	_ = table.Flush() // the test's output takes everything
}

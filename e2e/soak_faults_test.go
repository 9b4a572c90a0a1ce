//go:build e2e && linux

package e2e

import (
	"slices"
	"sync"
	"time"
)

const (
	fullStore = "a full store"
	fullCache = "a full cache"
	fullTemp  = "a full TMPDIR"
	flakyS3   = "a flaky S3"
	brokenS3  = "a broken S3"
	expiry    = "gc --expire-cursors"
)

// These say which faults excuse which errors. No full disk but the cache's may fail a search.
var (
	s3Faults         = []string{flakyS3, brokenS3}
	storeReadFaults  = []string{flakyS3, brokenS3, fullCache}
	storeWriteFaults = []string{flakyS3, brokenS3, fullCache, fullStore, fullTemp}
	// gc affects only the index that it is run on.
	readFaults  = slices.Concat(storeReadFaults, []string{expiry})
	writeFaults = slices.Concat(storeWriteFaults, []string{expiry})
)

// fault is something wrong with the machine or the store.
type fault struct {
	name  string
	begin func(actor) (end func())
}

// causeFaults has each fault once, for longer if it has yet to make anything fail.
// After each it waits for batches and searches to go on.
func (s *soak) causeFaults(a actor) {
	for _, i := range a.Perm(len(s.faults)) {
		if a.rest(10 * time.Second); s.over.Err() != nil {
			return
		}
		f := s.faults[i]
		record := s.trouble.begin(f.name)
		end := f.begin(a)
		a.pause(2 * time.Second)
		for range 8 {
			if slices.Contains(s.tally.missing(s.wanted), errorsUnder+f.name) {
				a.pause(time.Second)
			}
		}
		end()
		record()
		s.tally.add(spellsOf+f.name, 1)

		batches, pages := s.tally.count(batchesAcknowledged), s.tally.count(pagesChecked)
		eventually(a.T, "work goes on after "+f.name, func() bool {
			return s.over.Err() != nil || s.tally.count(batchesAcknowledged) > batches && s.tally.count(pagesChecked) > pages
		})
	}
}

// trouble records when each fault was last on.
type trouble struct {
	mu    sync.Mutex
	ended map[string]time.Time
}

func (t *trouble) begin(fault string) (end func()) {
	t.set(fault, time.Now().AddDate(1, 0, 0))
	return func() { t.set(fault, time.Now()) }
}

func (t *trouble) set(fault string, end time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended == nil {
		t.ended = map[string]time.Time{}
	}
	t.ended[fault] = end
}

// since returns the first of some faults that has been on since a time, or just
// before: a server may still go by what it read a second earlier.
func (t *trouble) since(then time.Time, faults []string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, fault := range faults {
		if t.ended[fault].After(then.Add(-freshness)) {
			return fault
		}
	}
	return ""
}

package remote

import (
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// benchTime is how long other calls avoid a slot that one has given up on.
	benchTime = 10 * time.Second
	// warmTime is how long after an answer a slot is taken to have an instance.
	warmTime = 5 * time.Minute

	// A call is slow after slowFactor times the usual, and at least minPatience.
	slowFactor  = 4
	minPatience = 200 * time.Millisecond

	answersPerHedge = 10
	maxSavedHedges  = 4
)

// slot is a searcher function, and what has been seen of it lately.
type slot struct {
	function string
	// turn admits one call at a time. A second would start a second instance,
	// whose cache is empty.
	turn *semaphore.Weighted

	mu         sync.Mutex
	usual      time.Duration // a moving average
	answeredAt time.Time
	benchedAt  time.Time
}

// wallClock drops the monotonic reading, which may stand still while Lambda
// has the process frozen.
func wallClock() time.Time { return time.Now().Round(0) }

func (s *slot) answered(took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usual += (took - s.usual) / 8
	s.answeredAt, s.benchedAt = wallClock(), time.Time{}
}

// patience says when a call counts as slow. A slot that is not warm is slow for
// a reason that its replica shares.
func (s *slot) patience() (_ time.Duration, warm bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(slowFactor*s.usual, minPatience), time.Since(s.answeredAt) < warmTime
}

func (s *slot) bench() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.benchedAt = wallClock()
}

func (s *slot) isBenched() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.benchedAt) < benchTime
}

// hedgeBudget keeps hedges from adding much load when everything is slow.
type hedgeBudget struct {
	mu      sync.Mutex
	answers int
}

func (b *hedgeBudget) earn() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.answers = min(b.answers+1, maxSavedHedges*answersPerHedge)
}

func (b *hedgeBudget) spend() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.answers < answersPerHedge {
		return false
	}
	b.answers -= answersPerHedge
	return true
}

package remote

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// avoidTime is how long other calls avoid a slot that one has given up on.
	avoidTime = 10 * time.Second
	// warmTime is how long after an answer a slot is taken to have an instance.
	warmTime = 5 * time.Minute

	// A call is slow after slowFactor times the usual, and at least minHedgeDelay.
	slowFactor    = 4
	minHedgeDelay = 200 * time.Millisecond

	// So many answers earn one hedge, and so many hedges can be saved up.
	answersPerHedge = 10
	maxSavedHedges  = 4
)

// slot is a searcher function, and what has been seen of it lately.
type slot struct {
	function string
	// turn admits one call at a time. A second would start a second instance,
	// whose cache is empty.
	turn *semaphore.Weighted
	// failedAt is when a call last gave up on the slot, in Unix nanoseconds. An answer resets it.
	failedAt atomic.Int64

	mu         sync.Mutex
	usual      time.Duration // the moving average of the time that an answer takes
	answeredAt time.Time
}

func (s *slot) answered(took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usual += (took - s.usual) / 8
	// Round drops the monotonic reading, which may stand still while Lambda has the process frozen.
	s.answeredAt = time.Now().Round(0)
	s.failedAt.Store(0)
}

// hedgeDelay says when an attempt counts as slow. A slot that is not warm is probably
// starting cold. Its replica would have to as well, so there is no point in hedging.
func (s *slot) hedgeDelay() (_ time.Duration, warm bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(slowFactor*s.usual, minHedgeDelay), time.Since(s.answeredAt) < warmTime
}

func (s *slot) avoid() { s.failedAt.Store(time.Now().UnixNano()) }

func (s *slot) isAvoided() bool { return time.Since(time.Unix(0, s.failedAt.Load())) < avoidTime }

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

package httpserver

import (
	"context"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/base/pause"
)

const (
	// maxSlots is how many long requests are held at once. Others are not read
	// further until they have a slot, and so wait in the kernel and in their senders.
	maxSlots = 16

	reclaimInterval = 100 * time.Millisecond
)

// slots admits long requests. It is guarded by its tracker's lock.
type slots struct {
	taken   int
	waiting []waiter
	// Slots go to the oldest and the newest waiter by turns. In order of arrival a newcomer
	// would wait behind a whole flood, and in the opposite order a steady load would
	// starve the oldest.
	newestNext bool
}

type waiter struct {
	conn    *conn
	granted chan struct{}
}

// askForSlot returns a channel that is closed once c has a slot.
func (s *slots) askForSlot(c *conn) <-chan struct{} {
	granted := make(chan struct{})
	s.waiting = append(s.waiting, waiter{c, granted})
	s.grant()
	return granted
}

func (s *slots) freeSlot(c *conn) {
	if !c.hasSlot {
		return
	}
	c.hasSlot = false
	s.taken--
	s.grant()
}

func (s *slots) grant() {
	if s.taken == maxSlots || len(s.waiting) == 0 {
		return
	}
	i := 0
	if s.newestNext {
		i = len(s.waiting) - 1
	}
	s.newestNext = !s.newestNext
	next := s.waiting[i]
	s.waiting = slices.Delete(s.waiting, i, i+1)
	s.taken++
	next.conn.hasSlot = true
	next.conn.stageBegan = time.Now()
	close(next.granted)
}

// reclaimSlots closes the connections that keep a slot from those who wait, until ctx ends.
func (t *tracker) reclaimSlots(ctx context.Context) {
	for pause.For(ctx, reclaimInterval) == nil {
		t.mu.Lock()
		for len(t.waiting) > 0 {
			if !t.closeOldest(longGrace, func(c *conn) bool { return c.hasSlot && c.expendable() }) {
				break
			}
		}
		t.mu.Unlock()
	}
}

package httpserver

import (
	"slices"
	"sync"
	"time"
)

const (
	// With the store's connections and the cache's files, this is within the
	// 4,096 descriptors that even old Linux systems allow.
	maxConnections = 2048
	// maxUnsentBytes bounds the answers that clients have not yet taken.
	maxUnsentBytes = 64 << 20

	// A connection is not closed for another's sake until its present stage has
	// lasted this long, so that a mere rush of callers closes none.
	shortGrace = 250 * time.Millisecond
	longGrace  = time.Second
	keyGrace   = 5 * time.Second

	// retryInterval is how often a full tracker looks for room.
	retryInterval = 5 * time.Millisecond
)

// tracker holds the open connections, and decides which to close.
type tracker struct {
	mu    sync.Mutex
	conns map[*conn]struct{}
	// newcomerWaits says that an accepted connection waits for room. Meanwhile no
	// connection is kept alive after its answer.
	newcomerWaits bool
	// unsent is the size of the writes under way.
	unsent int
	slots
}

// add takes a connection in, if there is room or some can be made.
func (t *tracker) add(c *conn) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.conns) == maxConnections {
		t.makeRoom()
	}
	hasRoom := len(t.conns) < maxConnections
	t.newcomerWaits = !hasRoom
	if hasRoom {
		c.stageBegan = time.Now()
		t.conns[c] = struct{}{}
	}
	return hasRoom
}

// makeRoom closes one connection, if any has used up its grace. It prefers one that
// stalled halfway through a request. One that has sent nothing gets longer, since on a
// busy machine an honest client looks the same for a while. It is called with t.mu held.
func (t *tracker) makeRoom() {
	halfway := func(c *conn) bool { return c.stalled() && c.bytes > 0 && c.caller != KeyHolder }
	if t.closeOldest(shortGrace, halfway) {
		return
	}
	if t.closeOldest(longGrace, func(c *conn) bool { return c.expendable() && c.caller != KeyHolder }) {
		return
	}
	t.closeOldest(keyGrace, (*conn).stalled)
}

// expendable reports whether c may be closed to make room. That includes anonymous
// requests that the server is working on, since those can take long too: they may wait
// for a silent JWT issuer, or for their 429.
func (c *conn) expendable() bool { return c.stalled() || c.caller == Anonymous }

func (t *tracker) beginWrite(c *conn, bytes int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c.writing = true
	c.stageBegan = time.Now()
	if c.caller == KeyHolder {
		return
	}
	c.unsent = bytes
	t.unsent += bytes
	// The memory is already taken, so there is no grace period.
	for t.unsent > maxUnsentBytes {
		if !t.closeOldest(0, func(other *conn) bool { return other != c && other.unsent > 0 }) {
			return
		}
	}
}

func (t *tracker) endWrite(c *conn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c.writing = false
	t.freeUnsent(c)
}

// The methods below are called with t.mu held.

// closeOldest closes the eligible connection whose stage began first, if that was
// at least grace ago, and reports whether it did.
func (t *tracker) closeOldest(grace time.Duration, eligible func(*conn) bool) bool {
	var oldest *conn
	for c := range t.conns {
		if eligible(c) && (oldest == nil || c.stageBegan.Before(oldest.stageBegan)) {
			oldest = c
		}
	}
	if oldest == nil || time.Since(oldest.stageBegan) < grace {
		return false
	}
	t.remove(oldest)
	go oldest.Conn.Close() // Close waits for the connection's goroutine, which may need t.mu
	return true
}

// remove frees all that a connection holds, and cancels its request.
func (t *tracker) remove(c *conn) {
	c.cancel()
	delete(t.conns, c)
	t.freeUnsent(c)
	t.waiting = slices.DeleteFunc(t.waiting, func(w waiter) bool { return w.conn == c })
	t.freeSlot(c)
}

func (t *tracker) freeUnsent(c *conn) {
	t.unsent -= c.unsent
	c.unsent = 0
}

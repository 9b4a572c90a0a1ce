package httpserver

import (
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
	shortPatience = 250 * time.Millisecond
	longPatience  = time.Second
	keyPatience   = 5 * time.Second

	// retryInterval is how often a full pool looks for room.
	retryInterval = 5 * time.Millisecond
)

// pool holds the open connections, and decides which to close.
type pool struct {
	mu            sync.Mutex
	conns         map[*conn]struct{}
	newcomerWaits bool
	unsent        int
	slots
}

func newPool() *pool { return &pool{conns: map[*conn]struct{}{}} }

// add takes a connection in, if there is room or some can be made.
func (p *pool) add(c *conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.conns) == maxConnections {
		p.makeRoom()
	}
	hasRoom := len(p.conns) < maxConnections
	p.newcomerWaits = !hasRoom
	if hasRoom {
		c.since = time.Now()
		p.conns[c] = struct{}{}
	}
	return hasRoom
}

// makeRoom is called with p.mu held. It is more patient with a connection that has
// sent nothing, since on a busy machine an honest one looks the same for a while.
func (p *pool) makeRoom() {
	halfway := func(c *conn) bool { return c.stalled() && c.bytes > 0 && c.caller != KeyHolder }
	if p.closeOldest(shortPatience, halfway) {
		return
	}
	if p.closeOldest(longPatience, func(c *conn) bool { return c.expendable() && c.caller != KeyHolder }) {
		return
	}
	p.closeOldest(keyPatience, (*conn).stalled)
}

// expendable includes anonymous requests that are being worked on, since those
// can be made to wait too: for a silent JWT issuer, or for their 429.
func (c *conn) expendable() bool { return c.stalled() || c.caller == Anonymous }

func (p *pool) beginWrite(c *conn, bytes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.writing = true
	c.since = time.Now()
	if c.caller == KeyHolder {
		return
	}
	c.unsent = bytes
	p.unsent += bytes
	// The memory is already taken, so there is no point in patience.
	for p.unsent > maxUnsentBytes {
		if !p.closeOldest(0, func(other *conn) bool { return other != c && other.unsent > 0 }) {
			return
		}
	}
}

func (p *pool) endWrite(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.writing = false
	p.freeUnsent(c)
}

// The methods below are called with p.mu held.

// closeOldest closes the eligible connection whose stage began first, if that was
// at least patience ago, and reports whether it did.
func (p *pool) closeOldest(patience time.Duration, eligible func(*conn) bool) bool {
	var oldest *conn
	for c := range p.conns {
		if eligible(c) && (oldest == nil || c.since.Before(oldest.since)) {
			oldest = c
		}
	}
	if oldest == nil || time.Since(oldest.since) < patience {
		return false
	}
	p.remove(oldest)
	go oldest.Conn.Close() // it waits for the connection's goroutine
	return true
}

// remove frees all that a connection holds, and cancels its request.
func (p *pool) remove(c *conn) {
	c.cancel()
	delete(p.conns, c)
	p.freeUnsent(c)
	p.stopWaiting(c)
	p.freeSlot(c)
}

func (p *pool) freeUnsent(c *conn) {
	p.unsent -= c.unsent
	c.unsent = 0
}

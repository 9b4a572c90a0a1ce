package httpserver

import "context"

// Caller says how a full server treats the sender of a request.
type Caller int

// The kinds of caller.
const (
	// Anonymous is everyone until they are identified. A full server may drop
	// their request even while it works on it.
	Anonymous Caller = iota
	// Admitted callers are dropped only while they keep the server waiting.
	Admitted
	// KeyHolder is the operator's own server. Its requests need no slot, its answers
	// do not count towards maxUnsentBytes, and its connection is the last to be closed.
	KeyHolder
)

// Identify says who sent the request that ctx belongs to. It does nothing for
// a request that did not come through Serve.
func Identify(ctx context.Context, caller Caller) {
	c, ok := ctx.Value(connKey{}).(*conn)
	if !ok {
		return
	}
	c.tracker.mu.Lock()
	defer c.tracker.mu.Unlock()
	c.caller = caller
	if caller == KeyHolder {
		c.tracker.freeSlot(c)
	}
}

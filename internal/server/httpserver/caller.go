package httpserver

import "context"

// Caller says how far the sender of a request is trusted with the server's room.
type Caller int

// The kinds of caller.
const (
	// Anonymous is everyone until they are identified. A full server may drop
	// their request even while it works on it.
	Anonymous Caller = iota
	// Admitted callers are dropped only while they keep the server waiting.
	Admitted
	// KeyHolder is the operator's own server. Its bodies and answers take no
	// share of the bounds, and its connection is the last to be closed.
	KeyHolder
)

// Identify says who sent the request that ctx belongs to. It does nothing for
// a request that did not come through Serve.
func Identify(ctx context.Context, caller Caller) {
	c, ok := ctx.Value(connKey{}).(*conn)
	if !ok {
		return
	}
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	c.caller = caller
	if caller == KeyHolder {
		c.pool.freeSlot(c)
	}
}

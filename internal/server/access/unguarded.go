package access

import (
	"context"
	"errors"
	"time"

	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

// unguardedMaxAge bounds how long a gate overlooks a store's first rules.
const unguardedMaxAge = time.Second

// Guarded reports whether the store has ever had a key or a public index. It asks
// only whether the file of rules exists, since revoking the last key must not open the store.
func (r *Rules) Guarded() bool { return r.stored != "" }

// Unguarded reports whether no way in has been set up: neither JWTs nor rules in
// the store. It says no if the store cannot be read.
func (g *Gate) Unguarded(ctx context.Context) bool {
	if g.config.AcceptsJWT() || g.guarded.Load() {
		return false
	}
	rules, err := g.rules.get(ctx, g.now, unguardedMaxAge)
	return err == nil && !rules.Guarded()
}

// loadRules remembers that there were rules, even damaged ones, so that
// deleting their file does not open a running server.
func (g *Gate) loadRules(ctx context.Context, s store.Store) (*Rules, error) {
	rules, err := Load(ctx, s)
	if errors.Is(err, shardfmt.ErrCorrupt) || err == nil && rules.Guarded() {
		g.guarded.Store(true)
	}
	return rules, err
}

// AwaitGuard waits until every running gate has noticed a store's first rules.
func AwaitGuard() { time.Sleep(unguardedMaxAge) }

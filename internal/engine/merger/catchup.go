package merger

import (
	"context"
	"time"

	"github.com/tsute-search/tsute/internal/base/pause"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// Searches that ask for a newer generation share one read of the manifest in
// each catchUpPeriod, however many they are and whatever they ask for.
const catchUpPeriod = 50 * time.Millisecond

// Refresh reads the manifest of an index now, for a caller who knows that it
// has changed. Later searches get that generation or a newer one.
func (m *Merger) Refresh(ctx context.Context, index string) error {
	fresh, _, err := m.readTarget(ctx, index)
	if err != nil {
		return err
	}
	_, err = m.advance(ctx, index, fresh)
	return err
}

// advance makes a freshly read generation the current one, unless that is already
// as new. It returns whichever is then current.
func (m *Merger) advance(ctx context.Context, index string, fresh *target) (*generation, error) {
	cached, err := m.resolve(ctx, index)
	if err != nil {
		return nil, err
	}
	if cached.alias != nil || fresh.alias != nil {
		return nil, errNoIndex(index)
	}
	for newer := fresh.head.Load(); ; {
		head := cached.head.Load()
		if head.Generation >= newer.Generation {
			return head, nil
		}
		cached.head.CompareAndSwap(head, newer)
	}
}

// atLeast returns the current generation of an index, which must not be older than least.
func (m *Merger) atLeast(ctx context.Context, index string, least uint64) (*generation, error) {
	g, err := m.current(ctx, index)
	if err != nil || g.Generation >= least {
		return g, err
	}
	// This period's read may have begun before the generation was published. The
	// next period's cannot have, so if that lacks it too, it does not exist.
	now := m.periodNow(catchUpPeriod)
	for _, p := range []period{now, now.next()} {
		fresh, err := m.reread(ctx, index, p)
		if err != nil {
			return nil, err
		}
		g, err = m.advance(ctx, index, fresh)
		if err != nil || g.Generation >= least {
			return g, err
		}
	}
	return nil, search.Errorf(search.BadRequest, "min_generation is %d, but the newest generation of %q is %d", least, index, g.Generation)
}

// reread waits for a period to begin, and then for its read of a name.
func (m *Merger) reread(ctx context.Context, name string, p period) (*target, error) {
	if err := pause.For(ctx, time.Unix(0, p.start).Sub(m.config.Now())); err != nil {
		return nil, err
	}
	return m.resolveIn(ctx, name, p)
}

package merger

import (
	"context"
	"strconv"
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
	cached, err := m.generation(ctx, index, 0)
	if err != nil {
		return err
	}
	manifest, err := m.readManifest(ctx, index, 0)
	if err != nil {
		return err
	}
	g, err := newGeneration(index, manifest)
	if err == nil {
		cached.supersede(g)
	}
	return err
}

// supersede lets newer stand in for g, unless one that is newer still does.
func (g *generation) supersede(newer *generation) {
	for {
		before := g.successor.Load()
		if newer.Generation <= g.latest().Generation || g.successor.CompareAndSwap(before, newer) {
			return
		}
	}
}

func (g *generation) latest() *generation {
	if successor := g.successor.Load(); successor != nil {
		return successor
	}
	return g
}

// leastGeneration returns the oldest generation that may answer a request.
func leastGeneration(index string, r *search.Request) (uint64, error) {
	if r.MinGeneration == "" {
		return 0, nil
	}
	number, _ := search.GenerationOf(index, r.MinGeneration)
	least, err := strconv.ParseUint(number, 10, 64)
	if err != nil {
		return 0, search.Errorf(search.BadRequest, "min_generation must be the generation of an earlier answer, not %.60q", r.MinGeneration)
	}
	return least, nil
}

// atLeast returns the current generation, which must not be older than least.
func (m *Merger) atLeast(ctx context.Context, current *generation, least uint64) (g *generation, err error) {
	if current.Generation >= least {
		return current, nil
	}
	// This period's read may have begun before the generation was published.
	// The next one's cannot have, and so settles it.
	now := m.config.Now().Truncate(catchUpPeriod)
	for _, period := range []time.Time{now, now.Add(catchUpPeriod)} {
		if g, err = m.catchUp(ctx, current.index, period); err != nil || g.Generation >= least {
			return g, err
		}
	}
	return nil, search.Errorf(search.BadRequest, "min_generation is %d, but the newest generation of %q is %d", least, g.index, g.Generation)
}

// catchUp waits for a period to begin, and for its read.
func (m *Merger) catchUp(ctx context.Context, index string, period time.Time) (*generation, error) {
	if err := m.await(ctx, period); err != nil {
		return nil, err
	}
	key := generationKey{index: index, period: period.UnixNano(), catchUp: true}
	_, err := m.generations.Get(ctx, key, func() (*generation, int64, error) { return nil, 0, m.Refresh(ctx, index) })
	if err != nil {
		return nil, err
	}
	return m.current(ctx, index)
}

func (m *Merger) await(ctx context.Context, t time.Time) error {
	return pause.For(ctx, t.Sub(m.config.Now()))
}

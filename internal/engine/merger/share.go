package merger

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// flights lets identical searches that overlap share one execution. Nothing is
// kept once it ends.
type flights struct {
	mu    sync.Mutex
	byKey map[flightKey][]*flight
}

// flightKey finds the flights that may be the same as a search. Whole requests
// are then compared, so that no parameter can be left out, today's or a later one.
type flightKey struct {
	index                 string
	generation            uint64
	created               int64
	query, viewer, filter string
	// aliasKey and switches identify the state of an alias, on which the next cursor depends.
	aliasKey string
	switches uint64
}

type flight struct {
	request *search.Request
	// done is made by the first to join, and closed once the rest is set.
	done chan struct{}
	// An unanswered flight was given up by its caller, and another must try.
	answered bool
	result   *search.Result
	err      *search.Error
	timing   tally.Timing
}

// share returns the call's answer or an identical call's. Either way it is the caller's own.
func (fs *flights) share(ctx context.Context, c *call) (*search.Result, error) {
	r := c.request
	key := flightKey{index: c.index, generation: c.head.Generation, created: c.head.Created.UnixNano(), query: r.Query, viewer: r.Viewer, filter: r.Filter}
	if c.alias != nil {
		key.aliasKey = string(c.alias.CursorKey)
		key.switches = c.alias.Switches
	}
	for {
		f, first := fs.join(key, r)
		if first {
			return fs.lead(ctx, key, f, c)
		}
		select {
		case <-f.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if f.answered {
			c.timing = f.timing
			c.timing.Shared = true
			return f.copy()
		}
	}
}

func (fs *flights) join(key flightKey, r *search.Request) (_ *flight, first bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, f := range fs.byKey[key] {
		if reflect.DeepEqual(f.request, r) {
			if f.done == nil {
				f.done = make(chan struct{})
			}
			return f, false
		}
	}
	f := &flight{request: r}
	fs.byKey[key] = append(fs.byKey[key], f)
	return f, true
}

func (fs *flights) lead(ctx context.Context, key flightKey, f *flight, c *call) (result *search.Result, err error) {
	defer func() { // deferred, so that a panic strands nobody
		if joined := fs.land(key, f); joined && f.answered {
			result, err = f.copy()
		}
	}()
	if result, err = c.admitted(ctx); err != nil {
		f.err = classify(err)
	}
	f.result, f.timing, f.answered = result, c.timing, err == nil || ctx.Err() == nil
	return result, err
}

func (fs *flights) land(key flightKey, f *flight) (joined bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if rest := slices.DeleteFunc(fs.byKey[key], func(other *flight) bool { return other == f }); len(rest) > 0 {
		fs.byKey[key] = rest
	} else {
		delete(fs.byKey, key)
	}
	if f.done != nil {
		close(f.done)
	}
	return f.done != nil
}

// copy returns an answer that has nothing mutable in common with the flight's.
func (f *flight) copy() (*search.Result, error) {
	if f.err != nil {
		return nil, new(*f.err)
	}
	r := *f.result
	r.Missing, r.Hits, r.Facets = slices.Clone(r.Missing), slices.Clone(r.Hits), cloneLists(r.Facets)
	if r.Explain != nil {
		r.Explain = new(*r.Explain)
	}
	for i := range r.Hits {
		hit := &r.Hits[i]
		hit.Doc, hit.Highlights = maps.Clone(hit.Doc), cloneLists(hit.Highlights)
		for field, value := range hit.Doc {
			if list, ok := value.([]string); ok {
				hit.Doc[field] = slices.Clone(list)
			}
		}
		if hit.Graph != nil {
			hit.Graph = new(*hit.Graph)
			hit.Graph.Via = slices.Clone(hit.Graph.Via)
		}
		if hit.Explain != nil {
			hit.Explain = new(*hit.Explain)
		}
	}
	return &r, nil
}

func cloneLists[T any](lists map[string][]T) map[string][]T {
	lists = maps.Clone(lists)
	for name, list := range lists {
		lists[name] = slices.Clone(list)
	}
	return lists
}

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

// flightKey finds the flights that may be the same as a search. Whole requests are
// then compared, so that a parameter added later cannot be forgotten here.
type flightKey struct {
	generationID
	query, viewer, filter string
	// aliasKey and switches identify the state of an alias, on which the next cursor depends.
	aliasKey string
	switches uint64
}

// flight is one execution of a search.
type flight struct {
	request *search.Request
	// joined says that another search waits for this one. It is guarded by flights.mu.
	joined bool
	// done is closed once the fields below are set.
	done chan struct{}
	// answered is false if the caller who executed the search gave up. One of those
	// who waited then executes it again.
	answered bool
	result   *search.Result
	err      error
	timing   tally.Timing
}

// share returns the call's answer, or that of an identical call. Either way it is the caller's own.
func (fs *flights) share(ctx context.Context, c *call) (*search.Result, error) {
	r := c.request
	key := flightKey{generationID: c.head.id(), query: r.Query, viewer: r.Viewer, filter: r.Filter}
	if c.alias != nil {
		key.aliasKey = string(c.alias.CursorKey)
		key.switches = c.alias.Switches
	}
	for {
		f, first := fs.join(key, r)
		if first {
			return fs.execute(ctx, key, f, c)
		}
		select {
		case <-f.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if search.HasCode(f.err, search.Overloaded) {
			// The queue refused another caller, and may have room for this one. Joining the
			// next flight would have those who waited be refused one after another.
			return c.answerInTurn(ctx)
		}
		if f.answered {
			c.timing = f.timing
			c.timing.Shared = true
			return f.copy()
		}
	}
}

// join returns the flight for a request, which the first to ask for it must execute.
func (fs *flights) join(key flightKey, r *search.Request) (_ *flight, first bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, f := range fs.byKey[key] {
		if reflect.DeepEqual(f.request, r) {
			f.joined = true
			return f, false
		}
	}
	f := &flight{request: r, done: make(chan struct{})}
	fs.byKey[key] = append(fs.byKey[key], f)
	return f, true
}

func (fs *flights) execute(ctx context.Context, key flightKey, f *flight, c *call) (result *search.Result, err error) {
	defer func() { // deferred, so that a panic leaves nobody waiting
		fs.finish(key, f)
		if f.joined && f.answered {
			result, err = f.copy()
		}
	}()
	f.result, f.err = c.answerInTurn(ctx)
	f.timing = c.timing
	f.answered = f.err == nil || ctx.Err() == nil
	return f.result, f.err
}

func (fs *flights) finish(key flightKey, f *flight) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.byKey[key] = slices.DeleteFunc(fs.byKey[key], func(other *flight) bool { return other == f })
	if len(fs.byKey[key]) == 0 {
		delete(fs.byKey, key)
	}
	close(f.done)
}

// copy returns an answer that has nothing mutable in common with the flight's.
func (f *flight) copy() (*search.Result, error) {
	if f.err != nil {
		return nil, clone(classify(f.err))
	}
	r := clone(f.result)
	r.Missing = slices.Clone(r.Missing)
	r.Facets = cloneLists(r.Facets)
	r.Stats = maps.Clone(r.Stats)
	r.Explain = clone(r.Explain)
	r.Hits = slices.Clone(r.Hits)
	for i := range r.Hits {
		hit := &r.Hits[i]
		hit.Highlights = cloneLists(hit.Highlights)
		if hit.Explain != nil {
			hit.Explain = clone(hit.Explain)
			hit.Explain.Names = slices.Clone(hit.Explain.Names)
		}
		hit.Doc = cloneDoc(hit.Doc)
		hit.DistanceM = clone(hit.DistanceM)
		hit.Graph = cloneConnection(hit.Graph)
	}
	return r, nil
}

func cloneDoc(doc map[string]any) map[string]any {
	doc = maps.Clone(doc)
	for field, value := range doc {
		switch list := value.(type) {
		case []string:
			doc[field] = slices.Clone(list)
		case []float64:
			doc[field] = slices.Clone(list)
		}
	}
	return doc
}

func cloneConnection(c *search.Connection) *search.Connection {
	if c == nil {
		return nil
	}
	c = clone(c)
	c.Via = slices.Clone(c.Via)
	c.People = slices.Clone(c.People)
	for i, person := range c.People {
		c.People[i].Doc = cloneDoc(person.Doc)
	}
	return c
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

func cloneLists[T any](lists map[string][]T) map[string][]T {
	lists = maps.Clone(lists)
	for name, list := range lists {
		lists[name] = slices.Clone(list)
	}
	return lists
}

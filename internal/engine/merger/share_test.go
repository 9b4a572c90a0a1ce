package merger

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsute-search/tsute/internal/base/admission"
	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
)

// lagging searchers take half a second, and more for each later shard.
type lagging struct {
	Searchers
	executions atomic.Int32
}

const lag = 500 * time.Millisecond

func (l *lagging) Search(ctx context.Context, shard searcher.Shard, r *searcher.Request) (*searcher.Reply, error) {
	if shard.Number == 0 {
		l.executions.Add(1)
	}
	select {
	case <-time.After(lag * time.Duration(1+shard.Number)):
		return l.Searchers.Search(ctx, shard, r)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func withLag(t *testing.T, shards int, test func(*testing.T, *fixture, *lagging)) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, shards, people(30), "000,007\n007,009\n")
		l := &lagging{Searchers: f.config.Searchers}
		f.config.Searchers = l
		test(t, f, l)
	})
}

type outcome struct {
	result *search.Result
	err    error
	timing *tally.Timing
}

// begin starts a search, and returns once it waits.
func (f *fixture) begin(ctx context.Context, r search.Request) (end func() outcome) {
	ended := make(chan outcome, 1)
	go func() {
		ctx, counts := tally.With(ctx)
		result, err := f.Search(ctx, "people", &r)
		ended <- outcome{result, err, counts.Search}
	}()
	synctest.Wait()
	return func() outcome { return <-ended }
}

// aliased reports whether two equal values have memory in common that can be changed.
func aliased(a, b reflect.Value) (found bool) {
	switch a.Kind() {
	case reflect.Pointer:
		return !a.IsNil() && (a.Pointer() == b.Pointer() || aliased(a.Elem(), b.Elem()))
	case reflect.Interface:
		return aliased(a.Elem(), b.Elem())
	case reflect.Struct:
		for i := range a.NumField() {
			found = found || aliased(a.Field(i), b.Field(i))
		}
	case reflect.Slice:
		for i := range a.Len() {
			found = found || a.Pointer() == b.Pointer() || aliased(a.Index(i), b.Index(i))
		}
	case reflect.Map:
		for _, key := range a.MapKeys() {
			found = found || a.Pointer() == b.Pointer() || aliased(a.MapIndex(key), b.MapIndex(key))
		}
	}
	return found
}

func TestIdenticalSearchesShareOneExecution(t *testing.T) {
	withLag(t, 1, func(t *testing.T, f *fixture, l *lagging) {
		r := search.Request{Query: "ann", Viewer: "000", Facets: []string{"tags"}, Stats: []string{"_mutual"}, Highlight: true, Explain: true}
		ends := []func() outcome{f.begin(t.Context(), r), f.begin(t.Context(), r), f.begin(t.Context(), r)}
		var before []*search.Result
		for i, end := range ends {
			got := end()
			if got.err != nil || got.result.Total != 30 || got.timing.Shared != (i > 0) {
				t.Fatalf("caller %d: %+v", i, got)
			}
			for _, other := range before {
				if !reflect.DeepEqual(got.result, other) || aliased(reflect.ValueOf(got.result), reflect.ValueOf(other)) {
					t.Errorf("caller %d has no equal copy of its own", i)
				}
			}
			before = append(before, got.result)
		}
		if f.search(r); l.executions.Load() != 2 || len(f.flights.byKey) > 0 {
			t.Errorf("three at once and one later took %d executions, and left %v", l.executions.Load(), f.flights.byKey)
		}
	})
}

func TestSearchesThatMayDifferShareNothing(t *testing.T) {
	withLag(t, 1, func(t *testing.T, f *fixture, l *lagging) {
		var ends []func() outcome
		for _, r := range []search.Request{
			{}, {Shallow: true}, {Viewer: "\xfe"}, {Viewer: "\xff"}, {Fields: []string{}}, {Limit: new(0)}, {AllowPartial: true},
			{Claims: map[string]any{"org": "1"}}, {Claims: map[string]any{"org": 1}}, {Weights: map[string]float64{"text": 0}},
		} {
			ends = append(ends, f.begin(t.Context(), r))
		}
		f.publish(1, people(31), "")
		if got := f.search(search.Request{}); got.Total != 31 {
			t.Errorf("after a new generation the total is %d", got.Total)
		}
		for i, end := range ends {
			if got := end(); got.err != nil || got.timing.Shared {
				t.Errorf("request %d: %+v", i, got)
			}
		}
		if got := int(l.executions.Load()); got != len(ends)+1 {
			t.Errorf("%d executions", got)
		}
	})
}

func TestOneCallersLeavingFailsNoOther(t *testing.T) {
	for leaver := range 2 { // the one who executes, and one who waits
		withLag(t, 1, func(t *testing.T, f *fixture, l *lagging) {
			impatient, leave := context.WithCancel(t.Context())
			contexts := []context.Context{t.Context(), t.Context(), t.Context()}
			contexts[leaver] = impatient
			var ends []func() outcome
			for _, ctx := range contexts {
				ends = append(ends, f.begin(ctx, search.Request{}))
			}
			leave()
			for i, end := range ends {
				if got := end(); i == leaver && !errors.Is(got.err, context.Canceled) || i != leaver && got.err != nil {
					t.Errorf("when %d leaves, %d gets %v", leaver, i, got.err)
				}
			}
			if got := int(l.executions.Load()); got != 2-leaver {
				t.Errorf("when %d leaves, there are %d executions", leaver, got)
			}
		})
	}
}

func TestAFailureIsSharedToo(t *testing.T) {
	withLag(t, 1, func(t *testing.T, f *fixture, l *lagging) {
		f.spy.noSearch = map[int]bool{0: true}
		first, second := f.begin(t.Context(), search.Request{}), f.begin(t.Context(), search.Request{})
		a, b := first(), second()
		if !errors.Is(a.err, errDown) || !errors.Is(b.err, errDown) || classify(a.err) == classify(b.err) || l.executions.Load() != 1 || !a.timing.Shards[0].Failed {
			t.Errorf("%d executions gave %+v and %+v", l.executions.Load(), a, b)
		}
	})
}

func TestExcessIsRefusedAndEachPhaseTimed(t *testing.T) {
	withLag(t, 3, func(t *testing.T, f *fixture, _ *lagging) {
		f.queue = admission.New(1)
		running := f.begin(t.Context(), search.Request{})
		twin, excess := f.begin(t.Context(), search.Request{}), f.begin(t.Context(), search.Request{Query: "a"})
		if got := excess(); got.err == nil || classify(got.err).Code != search.Overloaded {
			t.Errorf("without a turn: %v", got.err)
		}
		queued := f.begin(t.Context(), search.Request{Query: "n"})
		if err := errors.Join(running().err, twin().err); err != nil {
			t.Errorf("a twin needs no turn, but: %v", err)
		}
		var want tally.Timing
		want.Phases[tally.Queue], want.Phases[tally.Shards] = lag, 3*lag
		for number := range 3 {
			want.Shards = append(want.Shards, tally.Shard{Number: number, Segments: 1, Took: lag * time.Duration(1+number)})
		}
		if got := queued(); got.err != nil || !reflect.DeepEqual(*got.timing, want) {
			t.Errorf("got %v and %+v, want %+v", got.err, got.timing, want)
		}
	})
}

func TestARefusalIsNotShared(t *testing.T) {
	withLag(t, 1, func(t *testing.T, f *fixture, _ *lagging) {
		f.queue = admission.New(8)
		greedy := admission.WithCredential(t.Context(), "greedy")
		var flood sync.WaitGroup
		defer flood.Wait()
		slowTurn := func() { _ = f.queue.Do(greedy, "", func() error { time.Sleep(time.Second); return nil }) }
		slowTurn()
		for range 100 {
			flood.Go(slowTurn)
		}
		synctest.Wait()

		// Another caller joins in the instant before the greedy one is refused.
		c := must(f.newCall(greedy, "people", &search.Request{}))
		key := flightKey{generationID: c.head.id()}
		flight, _ := f.flights.join(key, c.request)
		other := f.begin(t.Context(), search.Request{})
		if _, err := f.flights.execute(greedy, key, flight, c); !errors.Is(err, admission.ErrFull) || !flight.joined {
			t.Errorf("the greedy caller got %v", err)
		}
		if got := other(); got.err != nil {
			t.Errorf("a caller for whom there is room got %v", got.err)
		}
	})
}

func TestLookupsOfTheGraphTakeTurnsToo(t *testing.T) {
	withLag(t, 1, func(t *testing.T, f *fixture, _ *lagging) {
		f.queue = admission.New(1)
		lookUp := func() []error {
			_, ofNodes := f.Nodes(t.Context(), "people", &search.NodesRequest{IDs: []string{"000"}})
			_, ofFriends := f.Friends(t.Context(), "people", &search.FriendsRequest{Nodes: []uint32{0}})
			return []error{ofNodes, ofFriends}
		}
		_ = f.queue.Do(t.Context(), "", func() error {
			for _, err := range lookUp() {
				if err == nil || classify(err).Code != search.Overloaded {
					t.Errorf("without a turn: %v", err)
				}
			}
			return nil
		})
		if err := errors.Join(lookUp()...); err != nil {
			t.Error(err)
		}
	})
}

func TestEachNameGetsItsOwnCursor(t *testing.T) {
	withLag(t, 1, func(t *testing.T, f *fixture, _ *lagging) {
		f.point("live", "people")
		direct := f.begin(t.Context(), search.Request{})
		next := must(f.Search(t.Context(), "live", &search.Request{})).Next
		if _, err := f.Search(t.Context(), "live", &search.Request{Cursor: next}); err != nil {
			t.Error(err)
		}
		f.search(search.Request{Cursor: direct().result.Next})
	})
}

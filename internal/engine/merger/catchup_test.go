package merger

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

// publishUnnoticed builds a generation while the clock stands still.
func (f *fixture) publishUnnoticed(docs string) {
	now := f.now
	f.publish(1, docs, "")
	f.now = now
}

func (f *fixture) wantGeneration(r search.Request, want string) {
	f.t.Helper()
	if got := f.search(r).Generation; got != want {
		f.t.Errorf("%+v: got generation %s, want %s", r, got, want)
	}
}

func TestMinGenerationFindsWhatWasJustPublished(t *testing.T) {
	f := newFixture(t, 1, people(3), "")
	page := f.search(search.Request{Limit: new(1)})
	f.publishUnnoticed(people(4))
	f.wantGeneration(search.Request{}, "1")
	f.wantGeneration(search.Request{MinGeneration: "1"}, "1")
	f.wantGeneration(search.Request{MinGeneration: "2"}, "2")
	f.wantGeneration(search.Request{}, "2")

	f.publishUnnoticed(people(5)) // after this period's read
	f.wantGeneration(search.Request{MinGeneration: "3"}, "3")
	f.wantGeneration(search.Request{MinGeneration: "2"}, "3")

	f.wantGeneration(search.Request{Cursor: page.Next, MinGeneration: "1"}, "1")
	f.refuse(search.Request{Cursor: page.Next, MinGeneration: "2"}, search.CursorExpired, "min_generation")
	for _, text := range []string{"latest", "-1", "1.5"} {
		f.refuse(search.Request{MinGeneration: text}, search.BadRequest, "min_generation must be")
	}
}

func TestAFutureGenerationCausesFewReads(t *testing.T) {
	f := newFixture(t, 1, people(3), "")
	f.search(search.Request{})
	var reads atomic.Int32
	f.config.Store = storetest.Hooked{Store: f.folder, Hook: func(call func() error) error {
		reads.Add(1)
		return call()
	}}
	for range 3 {
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() {
				f.refuse(search.Request{MinGeneration: "9"}, search.BadRequest, `is 9, but the newest generation of "people" is 1`)
			})
		}
		callers.Wait()
	}
	if reads.Load() != 2 {
		t.Errorf("two periods took %d reads", reads.Load())
	}
}

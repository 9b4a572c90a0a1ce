package merger

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"
	"weak"

	"github.com/tsute-search/tsute/internal/engine/search"
)

func TestAFilterOfTooMuchWorkIsRefusedBeforeAnyIsDone(t *testing.T) {
	f := newFixture(t, 2, people(20_000), "")
	for _, clause := range []string{"tags > %d AND ", "(tags = a OR id = %d) AND ", "NOT (tags = %d AND tags = a) AND "} {
		f.spy.requests = nil
		f.refuse(search.Request{Filter: repeat(6000, clause) + "id EXISTS"}, search.LimitExceeded, "work of one search")
		if len(f.spy.requests) > 0 {
			t.Errorf("%s: a searcher was asked", clause)
		}
	}
	// Lists are one pass, however they are written.
	for filter, total := range map[string]int{
		repeat(12_000, "tags = %d OR ") + "tags = a":     20_000,
		repeat(12_000, "tags != %d AND ") + "tags != a":  0,
		repeat(12_000, "id != %03d AND ") + "id EXISTS":  8000,
		"id IN [" + repeat(19_000, "%03d, ") + "nobody]": 19_000,
		repeat(1000, "tags > %d AND ") + "tags EXISTS":   20_000,
	} {
		if got := f.search(search.Request{Filter: filter}).Total; got != total {
			t.Errorf("%.30s…: got %d, want %d", filter, got, total)
		}
	}
}

// impatient is the context of a caller who leaves once it has been looked at so often.
type impatient struct {
	context.Context
	looks atomic.Int64
}

func (c *impatient) Err() error {
	if c.looks.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestAScanStopsBetweenComparisonsWhenItsCallerHasGone(t *testing.T) {
	f := newFixture(t, 1, people(100), "")
	for _, filter := range []string{repeat(2000, "tags > %d AND ") + "id EXISTS", repeat(2000, "(tags > %d AND id = x) OR ") + "id EXISTS"} {
		ctx := &impatient{Context: t.Context()}
		ctx.looks.Store(500)
		if _, err := f.Search(ctx, "people", &search.Request{Filter: filter}); !errors.Is(err, context.Canceled) || ctx.looks.Load() < -20 {
			t.Errorf("got %v, %d looks after the caller had gone", err, -ctx.looks.Load())
		}
	}
}

func TestCachesKeepNoPartOfARequest(t *testing.T) {
	f := newFixture(t, 2, people(30), "000,001\n")
	f.apply(`{"op":"block","from":"000","to":"002"}`)
	for _, viewer := range []string{"000", "nobody", strings.Repeat("x", 300)} {
		f.now = f.now.Add(refreshPeriod)
		url := "people" + viewer + strings.Repeat(" ", 1<<20)
		kept := weak.Make(unsafe.StringData(url))
		must(f.Search(t.Context(), url[:6], &search.Request{Viewer: url[6 : 6+len(viewer)]}))
		f.spy.requests = nil
		runtime.GC()
		if kept.Value() != nil {
			t.Errorf("the URL of a search by %.10s is still in memory", viewer)
		}
	}
}

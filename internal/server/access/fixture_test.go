package access

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fixture is a gate with a clock that stands still, on a store whose reads are
// counted and can be made to fail.
type fixture struct {
	*Gate
	t      *testing.T
	folder *folder.Store
	clock  time.Time
	reads  int
	outage error
}

func newFixture(t *testing.T, c Config) *fixture {
	f := &fixture{t: t, folder: must(folder.Open(t.TempDir())), clock: time.Now()}
	f.Gate = must(New(t.Context(), storetest.Hooked{Store: f.folder, Hook: func(call func() error) error {
		if f.reads++; f.outage != nil {
			return f.outage
		}
		return call()
	}}, c))
	f.now = func() time.Time { return f.clock }
	return f
}

func (f *fixture) wait(d time.Duration) { f.clock = f.clock.Add(d) }

func (f *fixture) accept(token string) Caller {
	f.t.Helper()
	c, err := f.Identify(f.t.Context(), token)
	if err != nil {
		f.t.Fatal(err)
	}
	return c
}

func (f *fixture) refuse(token string, code search.Code, says string) {
	f.t.Helper()
	_, err := f.Identify(f.t.Context(), token)
	if e, ok := errors.AsType[*search.Error](err); !ok || e.Code != code || !strings.Contains(e.Message, says) || strings.Contains(e.Message, token) {
		f.t.Errorf("got %v, want %s that says %q and not the token", err, code, says)
	}
}

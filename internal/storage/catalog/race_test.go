package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

// operation changes an index whose generations are "3:c 2:b 1:a".
type operation struct {
	name    string
	content string // what it publishes, if anything
	run     func(context.Context, *Index) error
}

var operations = []operation{
	{"build", "d", func(ctx context.Context, x *Index) error { return build(ctx, x, "d") }},
	{"rollback", "a", func(ctx context.Context, x *Index) error { return rollback(ctx, x, 1) }},
	{"collect", "", collectAll},
}

func collectAll(ctx context.Context, x *Index) error {
	_, err := x.Collect(ctx, CollectOptions{})
	return err
}

// atEachCall runs op once for each call that it makes to the store, each time
// on a new index, with that call handed to disturb.
func atEachCall(t *testing.T, op operation, disturb func(x *Index, call func() error) error, check func(t *testing.T, x *Index, err error)) {
	for at, reached := 0, true; reached; at++ {
		reached = false
		t.Run(fmt.Sprint("call ", at), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				x, calls := newIndex(t, "a", "b", "c"), new(atomic.Int64)
				time.Sleep(time.Hour)
				hooked := storetest.Hooked{Store: x.store, Hook: func(call func() error) error {
					if calls.Add(1)-1 != int64(at) {
						return call()
					}
					reached = true
					return disturb(x, call)
				}}
				if err := op.run(t.Context(), &Index{hooked, x.name}); reached {
					check(t, x, err)
				}
			})
		})
	}
}

func TestFailureAtEachCall(t *testing.T) {
	errInjected := errors.New("injected")
	faults := map[string]func(*Index, func() error) error{
		"request lost": func(*Index, func() error) error { return errInjected },
		"reply lost":   func(_ *Index, call func() error) error { return errors.Join(call(), errInjected) },
	}
	for _, op := range operations {
		for name, fault := range faults {
			t.Run(op.name+"/"+name, func(t *testing.T) {
				atEachCall(t, op, fault, func(t *testing.T, x *Index, err error) {
					want := "3:c"
					if err == nil {
						want = "4:" + op.content
					} else if !errors.Is(err, errInjected) {
						t.Errorf("the error hides its cause: %v", err)
					}
					if got := history(t, x); !strings.HasPrefix(got, want) {
						t.Errorf("after %v the generations are %q, want %q first", err, got, want)
					}

					succeed(t, build(t.Context(), x, "e"))
					time.Sleep(time.Hour)
					succeed(t, collectAll(t.Context(), x))
					if objects, err := x.store.List(t.Context(), ""); len(objects) != 2 {
						t.Errorf("left %v, %v; want a manifest and a blob", objects, err)
					}
				})
			})
		}
	}
}

func TestRivalAtEachCall(t *testing.T) {
	rivals := []operation{
		{"build", "e", func(ctx context.Context, x *Index) error { return build(ctx, x, "e") }},
		{"collect", "", collectAll},
		{"rollback and collect", "b", func(ctx context.Context, x *Index) error {
			if err := rollback(ctx, x, 2); err != nil {
				return err
			}
			return collectAll(ctx, x)
		}},
	}
	for _, op := range operations {
		for _, rival := range rivals {
			t.Run(op.name+"/"+rival.name, func(t *testing.T) {
				var rivalErr error
				atEachCall(t, op, func(x *Index, call func() error) error {
					rivalErr = rival.run(context.Background(), x)
					return call()
				}, func(t *testing.T, x *Index, err error) {
					// The rival ends first, so its generation comes first.
					generation, content := 3, "c"
					if rivalErr == nil && rival.content != "" {
						generation, content = generation+1, rival.content
					}
					if err == nil && op.content != "" {
						generation, content = generation+1, op.content
					}
					if got, want := history(t, x), fmt.Sprintf("%d:%s", generation, content); !strings.HasPrefix(got, want) {
						t.Errorf("after %v and %v the generations are %q, want %q first", err, rivalErr, got, want)
					}
					mayFail := op.name == "rollback" || op.name == "build" && rival.content != "" && errors.Is(err, ErrLostRace)
					if err != nil && !mayFail {
						t.Errorf("failed: %v", err)
					}
					if rivalErr != nil && !errors.Is(rivalErr, ErrGone) {
						t.Errorf("the rival failed: %v", rivalErr)
					}
				})
			})
		}
	}
}

func TestOneOfRacingDraftsWins(t *testing.T) {
	x := newIndex(t)
	results := make(chan error)
	var publishers []func()
	for i := range 8 {
		d, err := x.Begin(t.Context())
		succeed(t, err)
		m, err := fill(t.Context(), d, fmt.Sprint(i))
		succeed(t, err)
		publishers = append(publishers, func() { results <- d.Publish(t.Context(), m) })
	}
	for _, publish := range publishers {
		go publish()
	}
	winners := 0
	for range publishers {
		if err := <-results; err == nil {
			winners++
		} else if !errors.Is(err, ErrLostRace) {
			t.Error(err)
		}
	}
	if got := history(t, x); winners != 1 || !strings.HasPrefix(got, "1:") {
		t.Errorf("%d drafts won, and the generations are %q", winners, got)
	}
}

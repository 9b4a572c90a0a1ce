package catalog

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

// twoIndexes returns a store with v1 and v2.
func twoIndexes(t *testing.T) store.Store {
	s := newIndex(t).store
	for _, name := range []string{"v1", "v2"} {
		succeed(t, build(t.Context(), &Index{store: s, name: name}, name))
	}
	return s
}

func only(index string) shardfmt.Shares { return shardfmt.Shares{{Index: index, Percent: 100}} }

func wantRefusal(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want an error that says %q", err, says)
	}
}

func TestAliasesAndIndexesShareNoName(t *testing.T) {
	s, ctx := twoIndexes(t), t.Context()
	live := &Index{store: s, name: "live"}
	set := func(name, index string) error { _, err := SetAlias(ctx, s, name, only(index), nil); return err }
	remove := func(name string) error { _, err := RemoveAlias(ctx, s, name); return err }
	wantListing := func(want string) {
		t.Helper()
		if l, err := List(ctx, s); err != nil || fmt.Sprint(l) != want {
			t.Errorf("listed %v (%v), want %s", l, err, want)
		}
	}

	begun, err := live.Begin(ctx)
	succeed(t, err)
	succeed(t, set("live", "v1"))
	m, err := fill(ctx, begun, "late")
	succeed(t, err)
	wantRefusal(t, begun.Publish(ctx, m), "live is an alias")
	wantRefusal(t, build(ctx, live, "x"), "live is an alias")
	wantRefusal(t, set("v2", "v1"), "v2 is an index")
	wantRefusal(t, remove("v2"), "v2 is an index")
	wantRefusal(t, set("chain", "live"), "live is an alias")
	wantRefusal(t, set("live", "v3"), `no index "v3"`)
	wantRefusal(t, set("../live", "v1"), "not an index name")
	wantListing("{[v1 v2] [live]}")

	succeed(t, remove("live"))
	wantRefusal(t, remove("live"), `no alias "live"`)
	wantListing("{[v1 v2] []}")
	succeed(t, build(ctx, live, "x"))
	wantListing("{[live v1 v2] []}")
}

func TestRacingSwitchesFormOneHistory(t *testing.T) {
	s := twoIndexes(t)
	replaced := make([]string, 12)
	var switches sync.WaitGroup
	for i := range replaced {
		switches.Go(func() {
			before, err := SetAlias(t.Context(), s, "live", shardfmt.Shares{{Index: "v1", Percent: i}, {Index: "v2", Percent: 100 - i}}, nil)
			if replaced[i] = before.String(); err != nil {
				t.Error(err)
			}
		})
	}
	switches.Wait()
	// From the last switch, what each replaced leads through all the others.
	last, err := ReadAlias(t.Context(), s, "live")
	succeed(t, err)
	var order []int
	for state := last.String(); state != "" && len(order) <= len(replaced); {
		var i int
		_, err := fmt.Sscanf(state, "v1=%d", &i)
		succeed(t, err)
		order, state = append(order, i), replaced[i]
	}
	if len(order) != len(replaced) {
		t.Errorf("the history is %v, from %q", order, replaced)
	}
}

func TestDamagedAliasIsNamed(t *testing.T) {
	s := twoIndexes(t)
	_, err := SetAlias(t.Context(), s, "live", only("v1"), nil)
	succeed(t, err)
	path := s.(*folder.Store).Path("live/manifest.json")
	data, err := os.ReadFile(path)
	succeed(t, err)
	for _, c := range []struct {
		old, edited string
		want        error
	}{{"\n", "\r\n", nil}, {`"v1"`, `"v2"`, shardfmt.ErrCorrupt}, {`"version": `, `"version": 9`, shardfmt.ErrTooNew}} {
		succeed(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(data), c.old, c.edited)), 0o600))
		if shares, err := ReadAlias(t.Context(), s, "live"); !errors.Is(err, c.want) || err == nil && !slices.Equal(shares, only("v1")) {
			t.Errorf("with %q: got %v and %v, want %v", c.edited, shares, err, c.want)
		}
	}
}

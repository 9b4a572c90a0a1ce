package builder

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

// watchedSwaps asks before each manifest is replaced.
type watchedSwaps struct {
	store.Store
	before func(key string) error
}

func (s *watchedSwaps) Swap(ctx context.Context, key string, data []byte, expect store.Version) error {
	if s.before != nil {
		if err := s.before(key); err != nil {
			return err
		}
	}
	return s.Store.Swap(ctx, key, data, expect)
}

var both = shardfmt.Shares{{Index: "v1", Percent: 100}, {Index: "v2"}}

// openAliased has the alias live, over v1 where age is a keyword and v2 where it is an int.
func openAliased(t *testing.T) (*writer.Writers, *watchedSwaps) {
	s := openWriters(t, t.TempDir())
	for name, age := range map[string]string{"v1": "keyword", "v2": "int"} {
		path := filepath.Join(t.TempDir(), "schema.yaml")
		if err := os.WriteFile(path, []byte("name: "+name+"\nid: id\nfields:\n  name: {type: text}\n  age: {type: "+age+"}\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		must(Build(t.Context(), Options{Store: s.Store().String(), Schema: path, Docs: []string{os.DevNull}}))
	}
	must(catalog.SetAlias(t.Context(), s.Store(), "live", both, nil))
	swaps := &watchedSwaps{Store: s.Store()}
	return writersOn(t, swaps), swaps
}

const putAnn = `{"op":"put","doc":{"id":"1","name":"Ann","age":"31"}}` + "\n"

func wantApplied(t *testing.T, s *writer.Writers, changes string, want Applied) {
	t.Helper()
	if got, err := s.Apply(t.Context(), "live", strings.NewReader(changes)); err != nil || *got != want {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func wantFailure(t *testing.T, s *writer.Writers, changes string, code search.Code, says ...string) {
	t.Helper()
	_, err := s.Apply(t.Context(), "live", strings.NewReader(changes))
	for _, part := range says {
		if e, ok := errors.AsType[*search.Error](err); !ok || e.Code != code || !strings.Contains(e.Message, part) {
			t.Errorf("got %v, want %s that says %q", err, code, part)
		}
	}
}

func TestBatchMustFitEveryIndexOfAnAlias(t *testing.T) {
	s, _ := openAliased(t)
	wantFailure(t, s, putAnn+`{"op":"put","doc":{"id":"2","age":"old"}}`, search.BadChange, `changes:2: field "age"`, "(in v2)")
	wantApplied(t, s, "", Applied{Index: "live", Generation: "v1:1,v2:1", Unchanged: true})
	wantApplied(t, s, putAnn+`{"op":"link","from":"1","to":"2"}`, Applied{Index: "live", Generation: "v1:2,v2:2", Changes: 2})
}

func TestFailingIndexOfAnAliasIsNamed(t *testing.T) {
	s, swaps := openAliased(t)
	swaps.before = func(key string) error {
		if strings.HasPrefix(key, "v1/") {
			return errors.New("the disk is full")
		}
		return nil
	}
	wantFailure(t, s, putAnn, search.Unavailable, "v2 took the batch", "v1 failed: the disk is full")
	swaps.before = nil
	wantApplied(t, s, putAnn, Applied{Index: "live", Generation: "v1:2,v2:2", Changes: 1})

	if err := s.Store().Delete(t.Context(), "v2/manifest.json"); err != nil {
		t.Fatal(err)
	}
	wantFailure(t, s, deleteOne, search.NotFound, "no index of live took the batch", "v2 failed")
}

func TestBatchUnderWayDuringASwitchIsNotAcknowledged(t *testing.T) {
	s, swaps := openAliased(t)
	must(catalog.SetAlias(t.Context(), swaps.Store, "live", both[:1], nil))
	swaps.before = func(string) error {
		_, err := catalog.SetAlias(t.Context(), swaps.Store, "live", both, nil)
		return err
	}
	wantFailure(t, s, putAnn, search.Unavailable, "v1 took the batch", "v2 did not")
	wantApplied(t, s, putAnn, Applied{Index: "live", Generation: "v1:2,v2:2", Changes: 1})
}

package backup

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/internal/testkit/storetest"
	"github.com/tsute-search/tsute/shardfmt"
)

const accessKey = "_access.json"

// tally is a Meter that keeps the last stage's figures.
type tally struct {
	total int64
	done  atomic.Int64
}

func (m *tally) Start(_ string, total int64, _ string) {
	m.total = total
	m.done.Store(0)
}

func (m *tally) Add(n int64) { m.done.Add(n) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func newStore(t *testing.T) *folder.Store { return must(folder.Open(t.TempDir())) }

func put(t *testing.T, s store.Store, key, data string) {
	t.Helper()
	succeed(t, s.Put(t.Context(), key, strings.NewReader(data), int64(len(data))))
}

// build publishes a generation of the index of people, whose one blob holds content.
func build(t *testing.T, s store.Store, content []byte) {
	t.Helper()
	draft := must(must(catalog.Open(s, "people")).Begin(t.Context()))
	ref := must(draft.PutBlob(t.Context(), "graph", content, shardfmt.BlobRef{Size: int64(len(content))}))
	graph := &shardfmt.GraphRef{Pieces: []shardfmt.BlobRef{ref}}
	succeed(t, draft.Publish(t.Context(), &shardfmt.Manifest{Schema: &schema.Schema{}, Shards: make([]shardfmt.Shard, 1), Graph: graph}))
}

// usedStore has two generations, a key and an alias.
func usedStore(t *testing.T) *folder.Store {
	t.Helper()
	s := newStore(t)
	build(t, s, []byte("first"))
	build(t, s, []byte("second"))
	put(t, s, accessKey, "keys")
	must(catalog.SetAlias(t.Context(), s, "live", shardfmt.Shares{{Index: "people", Percent: 100}}, nil))
	return s
}

func contents(t *testing.T, s *folder.Store) map[string]string {
	files := map[string]string{}
	for _, object := range must(s.List(t.Context(), "")) {
		files[object.Key] = string(must(os.ReadFile(s.Path(object.Key))))
	}
	return files
}

// disturbance comes before one call to a store, counted from 0.
type disturbance struct {
	at, calls int
	mu        sync.Mutex
}

// of returns a store that runs disturb before the call, which fails if disturb does.
func (d *disturbance) of(s store.Store, disturb func() error) store.Store {
	return storetest.Hooked{Store: s, Hook: func(call func() error) error {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.calls++
		if d.calls-1 == d.at {
			if err := disturb(); err != nil {
				return err
			}
		}
		return call()
	}}
}

// atEachCall runs test once for each call that it makes to a disturbed store, and once undisturbed.
func atEachCall(t *testing.T, test func(*testing.T, *disturbance)) {
	for at := 0; ; at++ {
		d := &disturbance{at: at}
		t.Run(fmt.Sprint("call ", at), func(t *testing.T) { test(t, d) })
		if d.calls <= at {
			return
		}
	}
}

func TestACollectionAtEachCallLeavesTheCopyWhole(t *testing.T) {
	atEachCall(t, func(t *testing.T, d *disturbance) {
		from, to := usedStore(t), newStore(t)
		before := contents(t, from)
		replaceAndCollect := func() error {
			build(t, from, []byte("third"))
			_, err := must(catalog.Open(from, "people")).Collect(t.Context(), catalog.CollectOptions{ExpireCursors: true})
			return err
		}
		succeed(t, Copy(t.Context(), d.of(from, replaceAndCollect), to, accessKey, &tally{}))
		if got, after := contents(t, to), contents(t, from); !maps.Equal(got, before) && !maps.Equal(got, after) {
			t.Errorf("the copy is neither the store before nor after: %q", got)
		}
	})
}

func TestAnInterruptedCopyHasNoBrokenIndex(t *testing.T) {
	from, errInjected := usedStore(t), errors.New("injected")
	atEachCall(t, func(t *testing.T, d *disturbance) {
		to := newStore(t)
		err := Copy(t.Context(), from, d.of(to, func() error { return errInjected }), accessKey, &tally{})
		got, want := contents(t, to), contents(t, from)
		if err != nil {
			if got["people/manifest.json"] == "" && got["live/manifest.json"] == "" {
				return
			}
			delete(want, "live/manifest.json")
		}
		if !maps.Equal(got, want) {
			t.Errorf("after %v the copy has %q", err, got)
		}
	})
}

func TestLargeFilesAreCopied(t *testing.T) {
	from, large := newStore(t), make([]byte, chunkSize+1000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	build(t, from, large)
	remote := struct{ store.Store }{from}
	for _, source := range []store.Store{from, remote} {
		to, meter := newStore(t), &tally{}
		succeed(t, Copy(t.Context(), source, to, accessKey, meter))
		if done := meter.done.Load(); done != meter.total || done < int64(len(large)) {
			t.Errorf("progress ended at %d of %d bytes", done, meter.total)
		}
		ref := must(catalog.HeadIfAny(t.Context(), to, "people")).Blobs()[0]
		if !bytes.Equal(must(os.ReadFile(to.Path(catalog.BlobKey("people", ref)))), large) {
			t.Errorf("the copy from a %T differs", source)
		}
	}
}

func TestRemovedAliasesAreCopiedAndJobsAreNot(t *testing.T) {
	from, to := usedStore(t), newStore(t)
	must(catalog.RemoveAlias(t.Context(), from, "live"))
	want := contents(t, from)
	put(t, from, "people/jobs/1/job.json", "a job")
	put(t, from, "people/blobs/3-graph"+store.PartialSuffix, "half a blob")
	put(t, from, "_deployment.json", "of this deployment alone")
	succeed(t, Copy(t.Context(), from, to, accessKey, &tally{}))
	if got := contents(t, to); !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyAPlaceWithoutAStoreIsWritten(t *testing.T) {
	from := usedStore(t)
	for key, isRefused := range map[string]bool{
		"other/manifest.json": true, "people/blobs/1-graph": true, accessKey: true, "_deployment.json": false, "lost+found/1": false,
	} {
		to := newStore(t)
		put(t, to, key, "was here")
		err := Copy(t.Context(), from, to, accessKey, &tally{})
		if got := contents(t, to); (err != nil) != isRefused || (len(got) == 1) != isRefused || got[key] != "was here" {
			t.Errorf("beside %s: %v, and %d files", key, err, len(got))
		}
	}
	if err := Copy(t.Context(), newStore(t), newStore(t), accessKey, &tally{}); !errors.Is(err, catalog.ErrNoIndex) {
		t.Errorf("a mistyped source gave %v", err)
	}
}

func TestACopyIsNotMadeInsideItsSource(t *testing.T) {
	from, link := usedStore(t), filepath.Join(t.TempDir(), "link")
	succeed(t, os.Symlink(from.Path("people"), link))
	want := contents(t, from)
	for _, inside := range []string{from.String(), from.Path("backups/monday"), filepath.Join(link, "blobs", "monday")} {
		err := Copy(t.Context(), from, must(folder.Open(inside)), accessKey, &tally{})
		if err == nil || !strings.Contains(err.Error(), "outside it") || !maps.Equal(contents(t, from), want) {
			t.Errorf("a copy to %s gave %v", inside, err)
		}
	}
	// A bucket's prefixes have no links, and are compared as text.
	type remote struct{ store.Store }
	if err := Copy(t.Context(), remote{from}, remote{must(folder.Open(from.Path("monday")))}, accessKey, &tally{}); err == nil {
		t.Error("a copy to a prefix inside the source was made")
	}
	succeed(t, Copy(t.Context(), from, must(folder.Open(from.String()+"-monday")), accessKey, &tally{}))
}

func TestOnlyANewFolderIsMadePrivate(t *testing.T) {
	from, shared := usedStore(t), t.TempDir()
	succeed(t, os.Chmod(shared, 0o750))
	for dir, want := range map[string]os.FileMode{filepath.Join(t.TempDir(), "backups", "monday"): 0o700, shared: 0o750} {
		succeed(t, Copy(t.Context(), from, must(folder.Open(dir)), accessKey, &tally{}))
		if got := must(os.Stat(dir)).Mode().Perm(); got != want {
			t.Errorf("%s has the mode %o, want %o", dir, got, want)
		}
	}
}

package blobs

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/shardfmt"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fixture is a cache over a store with one graph, too large to be checked whole
// when it is opened.
type fixture struct {
	*Cache
	t       *testing.T
	ref     *shardfmt.GraphRef
	data    []byte
	friends []uint32
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{Cache: NewCache(must(folder.Open(t.TempDir())), Options{}), t: t, friends: slices.Repeat([]uint32{7}, 100_000)}
	t.Cleanup(func() { _ = f.Close() })
	var out bytes.Buffer
	w := shardfmt.NewGraphWriter(&out, 1, func(int) string { return "a" })
	w.Add(shardfmt.Adjacency{Nodes: f.friends})
	f.ref = &shardfmt.GraphRef{Pieces: []shardfmt.BlobRef{must(w.Close())}}
	f.ref.Pieces[0].Name, f.data = "graph", out.Bytes()
	f.put(f.data)
	return f
}

func (f *fixture) put(data []byte) {
	if err := f.store.Put(f.t.Context(), catalog.BlobKey("people", f.ref.Pieces[0]), bytes.NewReader(data), int64(len(data))); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) read(g *shardfmt.Graph) error {
	return shardfmt.Read(f.t.Context(), func(r *shardfmt.Reader) {
		if got := g.Friends(r, 0); !r.Incomplete() && !slices.Equal(got, f.friends) {
			f.t.Error("the friends differ")
		}
	})
}

func (f *fixture) use() error { return f.WithGraph(f.t.Context(), "people", f.ref, f.read) }

// useOthers keeps the cache busy for longer than a blob may idle.
func (f *fixture) useOthers() {
	for range maxIdle/sweepInterval + 2 {
		time.Sleep(sweepInterval)
		f.unpin(nil, nil)
	}
}

func TestBlobIsUnmappedOnlyAfterItsLastPin(t *testing.T) {
	for name, event := range map[string]func(*fixture){
		"close": func(f *fixture) { _ = f.Close() },
		"idle":  (*fixture).useOthers,
		"suspected": func(f *fixture) {
			_ = f.WithGraph(f.t.Context(), "people", f.ref, func(*shardfmt.Graph) error { return shardfmt.ErrCorrupt })
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			var e *entry
			err := f.WithGraph(t.Context(), "people", f.ref, func(g *shardfmt.Graph) error {
				e = f.entries[entryKey{"people", f.ref.Pieces[0]}]
				event(f)
				return f.read(g)
			})
			if err != nil {
				t.Errorf("%s, while pinned: %v", name, err)
			}
			if f.useOthers(); e.mapping.data != nil {
				t.Errorf("%s: the blob is still mapped", name)
			}
		})
	}
}

func TestRestoringAFileMendsIt(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"empty":      func([]byte) []byte { return nil },
		"cut":        func(b []byte) []byte { return b[:len(b)/2] },
		"bad block":  func(b []byte) []byte { b[1000]++; return b },
		"bad footer": func(b []byte) []byte { b[len(b)-1]++; return b },
	} {
		f := newFixture(t)
		f.put(damage(slices.Clone(f.data)))
		for _, err := range []error{f.use(), f.Verify(t.Context(), "people", f.ref.Pieces[0])} {
			if !errors.Is(err, shardfmt.ErrCorrupt) {
				t.Errorf("%s: %v", name, err)
			}
		}
		f.put(f.data)
		if err := f.use(); err != nil {
			t.Errorf("%s, restored: %v", name, err)
		}
	}
}

func TestMissingFileIsLookedForAgain(t *testing.T) {
	f := newFixture(t)
	f.ref.Pieces[0].Name = "late"
	if err := f.use(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing: %v", err)
	}
	f.put(f.data)
	if err := f.use(); err != nil {
		t.Errorf("arrived: %v", err)
	}
}

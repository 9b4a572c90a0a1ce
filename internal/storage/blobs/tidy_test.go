package blobs

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// useSmall stores and reads a blob like those of a batch of changes.
func useSmall(t *testing.T, c *Cache, n int) entryKey {
	var out bytes.Buffer
	w := shardfmt.NewGraphWriter(&out, 1, func(int) string { return fmt.Sprint(n) })
	w.Add(shardfmt.Adjacency{})
	ref := &shardfmt.GraphRef{Pieces: []shardfmt.BlobRef{must(w.Close())}}
	ref.Pieces[0].Name = fmt.Sprint("small", n)
	if err := c.store.Put(t.Context(), catalog.BlobKey("people", ref.Pieces[0]), bytes.NewReader(out.Bytes()), ref.Pieces[0].Size); err != nil {
		t.Fatal(err)
	}
	if err := c.WithGraph(t.Context(), "people", ref, func(*shardfmt.Graph) error { return nil }); err != nil {
		t.Fatal(err)
	}
	return entryKey{"people", ref.Pieces[0]}
}

func (c *Cache) descriptors() (n int) {
	for _, e := range c.entries {
		if e.mapping.file != nil {
			n++
		}
	}
	return n
}

func TestBlobsThatComeAndGoLeaveLittleBehind(t *testing.T) {
	far := newFaraway(t)
	for name, c := range map[string]*Cache{"folder": newFixture(t).Cache, "S3": far.cache(0)} {
		c.limits = limits{mappings: 6, openCopies: 2, closedCopies: 8}
		base := far.publish(1)
		if c.InPlace() {
			base = (&faraway{Store: c.store, t: t}).publish(1)
		}
		far.mustRead(c, base, 0)
		opened := c.entries[entryKey{"people", base.Pieces[0]}]
		for n := range 40 {
			useSmall(t, c, n)
			far.mustRead(c, base, 0)
			if files := len(must(os.ReadDir(far.dir))); len(c.entries) > 6 || c.descriptors() > 1 || files > 6+8+4 {
				t.Fatalf("%s, after %d: %d mappings, %d descriptors, %d files", name, n, len(c.entries), c.descriptors(), files)
			}
		}
		if opened.dropped {
			t.Errorf("%s: the blob in steady use was unmapped", name)
		}
	}
}

func TestDescriptorsAreBounded(t *testing.T) {
	f := newFaraway(t)
	c := f.cache(0)
	c.limits.openCopies = 2
	small := useSmall(t, c, 0)
	for version := range 4 {
		f.mustRead(c, f.publish(version), 0)
	}
	if c.descriptors() != 2 || c.entries[small] == nil {
		t.Errorf("%d descriptors; the blob that needs none is %v", c.descriptors(), c.entries[small])
	}
}

func TestOldCopiesGoThoughThereIsRoom(t *testing.T) {
	f := newFaraway(t)
	earlier := f.cache(0)
	old, recent := f.publish(0), f.publish(1)
	pathOf := func(ref *shardfmt.GraphRef) string {
		return filepath.Join(f.dir, copyName(entryKey{"people", ref.Pieces[0]}))
	}
	f.mustRead(earlier, old, 0)
	f.mustRead(earlier, recent, 0)
	if err := errors.Join(earlier.Close(), os.Chtimes(pathOf(old), time.Time{}, time.Now().Add(-maxCopyAge))); err != nil {
		t.Fatal(err)
	}
	useSmall(t, f.cache(0), 0)
	_, oldErr := os.Stat(pathOf(old))
	_, recentErr := os.Stat(pathOf(recent))
	if !errors.Is(oldErr, fs.ErrNotExist) || recentErr != nil {
		t.Errorf("looking for the old copy gives %v, and for the recent one %v", oldErr, recentErr)
	}
}

func TestADeletedBlobIsUnmappedThoughNobodySearches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newFixture(t).Cache
		kept, deleted := useSmall(t, c, 0), useSmall(t, c, 1)
		c.mu.Lock()
		e := c.entries[deleted]
		c.mu.Unlock()
		time.Sleep(time.Hour + time.Second)
		if err := c.store.Delete(t.Context(), deleted.String()); err != nil {
			t.Fatal(err)
		}
		time.Sleep(deletionCheckInterval)
		c.mu.Lock()
		defer c.mu.Unlock()
		if e.mapping.data != nil || c.entries[kept] == nil {
			t.Errorf("%d bytes of the deleted blob are mapped, and the other is %v", len(e.mapping.data), c.entries[kept])
		}
	})
}

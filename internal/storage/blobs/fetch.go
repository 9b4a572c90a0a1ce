package blobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/edsrzf/mmap-go"
	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/shardfmt"
)

const (
	// Spans this close are read together: a request costs more than the bytes between.
	maxGap = 2 * shardfmt.BlockSize
	// Reads in flight are bounded by their memory and, as each counts for at
	// least leastRead, by their connections: 384.
	readBytesAtOnce = 96 << 20
	leastRead       = 256 << 10
)

// fetch reads spans of a blob in parallel, and hands each to accept.
func (c *Cache) fetch(ctx context.Context, key entryKey, spans []shardfmt.Span, accept func(offset int64, p []byte) error) error {
	counts := tally.From(ctx)
	g, readCtx := errgroup.WithContext(ctx)
	for len(spans) > 0 {
		group := spans[:together(spans)]
		spans = spans[len(group):]
		start, size := group[0].Offset, group[len(group)-1].End()-group[0].Offset
		weight := min(max(size, leastRead), readBytesAtOnce)
		if err := c.reads.Acquire(readCtx, weight); err != nil {
			return cmp.Or(g.Wait(), err)
		}
		g.Go(func() error {
			defer c.reads.Release(weight)
			counts.Reads.Add(1)
			counts.BytesFetched.Add(size)
			p := make([]byte, size)
			if err := c.store.ReadAt(readCtx, key.String(), p, start); errors.Is(err, io.ErrUnexpectedEOF) {
				return fmt.Errorf("%s is %w: it ends before byte %d", key, shardfmt.ErrCorrupt, start+size)
			} else if err != nil {
				return fmt.Errorf("reading %s: %w", key, err)
			}
			for _, s := range group {
				if err := accept(s.Offset, p[s.Offset-start:s.End()-start]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return g.Wait()
}

// together returns how many of the first spans make one read.
func together(spans []shardfmt.Span) int {
	n := 1
	for n < len(spans) && spans[n].Offset-spans[n-1].End() <= maxGap && spans[n].End()-spans[0].Offset <= shardfmt.MaxSpan {
		n++
	}
	return n
}

// localCopy is the source of a blob that is fetched into a sparse file.
type localCopy struct {
	cache     *Cache
	entry     *entry
	prefilled bool
}

func (c *Cache) copyOf(e *entry) (_ shardfmt.Source, err error) {
	local := &localCopy{cache: c, entry: e}
	path, err := c.copyPath(e.key)
	if err != nil {
		return nil, err
	}
	e.mapping, local.prefilled, err = mapCopy(path, e.key.ref.Size)
	_ = os.Chtimes(path, time.Time{}, time.Now()) // only orders evictions
	return local, asFull(err)
}

func (l *localCopy) Prefilled() bool { return l.prefilled }

func (l *localCopy) Fetch(ctx context.Context, spans []shardfmt.Span, check shardfmt.Check) error {
	l.entry.fetches.Add(1)
	var size int64
	for _, s := range spans {
		size += s.Length
	}
	if err := l.cache.reserveDisk(size); err != nil {
		return err
	}
	defer l.cache.settleDisk(l.entry, size)
	return l.cache.fetch(ctx, l.entry.key, spans, func(offset int64, p []byte) error {
		if err := check(offset, p); err != nil {
			return err
		}
		_, err := l.cache.writeAt(l.entry.mapping.file, p, offset)
		return asFull(err)
	})
}

func asFull(err error) error {
	if outOfSpace(err) {
		return fmt.Errorf("%w: %w", errDiskFull, err)
	}
	return err
}

// Verify reads the whole of a blob from the store and checks it.
func (c *Cache) Verify(ctx context.Context, index string, ref shardfmt.BlobRef) error {
	e := &entry{key: entryKey{index, ref}}
	defer e.mapping.close()
	err := c.open(ctx, e, func(e *entry) (_ shardfmt.Source, err error) {
		e.mapping.data, err = mmap.MapRegion(nil, int(ref.Size), mmap.RDWR, mmap.ANON, 0)
		return passingThrough{c, e}, err
	})
	if err != nil {
		return err
	}
	return e.blob.Load(ctx)
}

// passingThrough is a source that keeps only the tail, for checking the rest.
type passingThrough struct {
	cache *Cache
	entry *entry
}

func (passingThrough) Prefilled() bool { return false }

func (t passingThrough) Fetch(ctx context.Context, spans []shardfmt.Span, check shardfmt.Check) error {
	return t.cache.fetch(ctx, t.entry.key, spans, func(offset int64, p []byte) error {
		if ref := t.entry.key.ref; offset == ref.Size-ref.Tail {
			copy(t.entry.mapping.data[offset:], p)
		}
		return check(offset, p)
	})
}

package shardfmt

import (
	"context"
	"io"

	"github.com/tsute-search/tsute/internal/engine/docset"
)

// A deletions blob says which documents of a segment are gone or replaced:
//
//	windows  a table. Per 65,536 documents, the deleted ones as a bitmap or, if
//	         that is shorter, as ascending u16.

// Deletions holds a set per window. Nil, for a window or for all, means none.
// The sets are shared, and never changed.
type Deletions []*docset.Set

// Window returns the deleted documents of a window, or nil.
func (d Deletions) Window(window int) *docset.Set {
	if window >= len(d) {
		return nil
	}
	return d[window]
}

// Has reports whether a document is deleted.
func (d Deletions) Has(doc uint32) bool {
	set := d.Window(int(doc >> docset.Shift))
	return set != nil && set.Has(uint16(doc))
}

// With returns the deletions with some more.
func (d Deletions) With(docs []uint32) Deletions {
	more := append(Deletions{}, d...)
	for _, doc := range docs {
		window := int(doc >> docset.Shift)
		more = append(more, make(Deletions, max(0, window+1-len(more)))...)
		if old := d.Window(window); more[window] == old {
			if more[window] = new(docset.Set); old != nil {
				*more[window] = *old
			}
		}
		more[window].Add(uint16(doc))
	}
	return more
}

// WriteDeletions writes a deletions blob.
func WriteDeletions(out io.Writer, d Deletions) (BlobRef, error) {
	w := newBlobWriter(out, deletionsKind)
	t, list := newTableWriter(w, "windows"), new(docset.List)
	for _, set := range d {
		switch {
		case set == nil:
			t.add(nil)
		case 2*set.Count() < bitmapBytes:
			t.add(raw(set.List(list)))
		default:
			t.add(raw(set[:]))
		}
	}
	t.close()
	return w.close()
}

// OpenDeletions copies a blob's deletions into memory.
func OpenDeletions(ctx context.Context, b *Blob) (*Deletions, error) {
	return open(ctx, b, deletionsKind, func(r *Reader) *Deletions {
		t := openTable(r, b, "windows")
		if t.count > 1<<(32-docset.Shift) {
			r.fail(b, "it has too many windows")
			return nil
		}
		d := make(Deletions, t.count)
		for window := range d {
			record := t.record(r, window)
			if len(record) == 0 {
				continue
			}
			if d[window] = new(docset.Set); len(record) == bitmapBytes {
				copy(raw(d[window][:]), record)
				continue
			}
			for _, doc := range view[uint16](record) {
				d[window].Add(doc)
			}
		}
		return &d
	})
}

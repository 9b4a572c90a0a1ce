package catalog

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsute-search/tsute/shardfmt"
)

// A batch's name gives its place in the chain, so that a listing alone tells
// the published ones from those that lost a race.
const batchName = "%d-%016x-%016x"

// Entry is a batch in the journal.
type Entry struct {
	Mark    shardfmt.JournalMark
	Size    int64
	before  shardfmt.JournalMark
	key     string
	written time.Time
}

// PutBatch stores the batch that follows the base's, and returns the mark for
// the manifest that includes it.
func (d *Draft) PutBatch(ctx context.Context, b shardfmt.Batch) (shardfmt.JournalMark, error) {
	before := d.base.Journal
	data, mark, err := shardfmt.EncodeBatch(before, b)
	if err != nil {
		return mark, err
	}
	key := d.index.journalPrefix() + fmt.Sprintf(batchName, mark.Sequence, before.Sum, mark.Sum)
	return mark, d.index.store.Put(ctx, key, bytes.NewReader(data), int64(len(data)))
}

// Journal lists the batches after one mark, up to and including another.
func (x *Index) Journal(ctx context.Context, after, last shardfmt.JournalMark) ([]Entry, error) {
	if after == last {
		return nil, nil
	}
	stored, err := x.entries(ctx)
	if err != nil {
		return nil, err
	}
	chain, whole := stored.chain(after, last)
	if !whole {
		return nil, fmt.Errorf("some changes to %s after batch %d are %w", x.name, after.Sequence, ErrGone)
	}
	return chain, nil
}

// MarkAt returns where the journal of a generation stood at a time. It gives ErrGone
// if a batch that may be later than that has been collected.
func (x *Index) MarkAt(ctx context.Context, m *shardfmt.Manifest, t time.Time) (shardfmt.JournalMark, error) {
	stored, err := x.entries(ctx)
	if err != nil {
		return shardfmt.JournalMark{}, err
	}
	isBefore := func(written time.Time) bool {
		if written.Nanosecond() == 0 {
			written = written.Add(time.Second) // S3 rounds down
		}
		return written.Before(t)
	}
	// A batch that is gone was written no later than this.
	latest := m.Created
	for mark := m.Journal; ; {
		e, kept := stored[mark]
		switch {
		case mark.Sequence == 0, kept && isBefore(e.written):
			return mark, nil
		case kept:
			mark, latest = e.before, e.written
		case isBefore(cmp.Or(m.Upkeep.Trimmed, latest)):
			return mark, nil
		default:
			return mark, fmt.Errorf("some changes to %s since %s are %w", x.name, t.Format(time.RFC3339), ErrGone)
		}
	}
}

type entries map[shardfmt.JournalMark]Entry

func (x *Index) entries(ctx context.Context) (entries, error) {
	objects, err := x.store.List(ctx, x.journalPrefix())
	stored := entries{}
	for _, object := range objects {
		e := Entry{Size: object.Size, key: object.Key, written: object.Modified}
		_, err := fmt.Sscanf(strings.TrimPrefix(object.Key, x.journalPrefix()), batchName, &e.Mark.Sequence, &e.before.Sum, &e.Mark.Sum)
		if e.before.Sequence = e.Mark.Sequence - 1; err == nil && !object.Partial {
			stored[e.Mark] = e
		}
	}
	return stored, err
}

func (stored entries) chain(after, last shardfmt.JournalMark) (chain []Entry, whole bool) {
	for last.Sequence > after.Sequence {
		e, ok := stored[last]
		if !ok {
			return nil, false
		}
		chain, last = append(chain, e), e.before
	}
	slices.Reverse(chain)
	return chain, last == after
}

// lastAfter finds the end of the journal where no manifest names it.
func (x *Index) lastAfter(ctx context.Context, after shardfmt.JournalMark) (shardfmt.JournalMark, error) {
	stored, err := x.entries(ctx)
	last := after
	for mark := range stored {
		if mark.Sequence > last.Sequence {
			if _, whole := stored.chain(after, mark); whole {
				last = mark
			}
		}
	}
	return last, err
}

// ReadBatches yields the batches of some entries in order, as many together as
// fit in a number of bytes, but at least one.
func (x *Index) ReadBatches(ctx context.Context, chain []Entry, bytes int64) iter.Seq2[[]shardfmt.Batch, error] {
	return func(yield func([]shardfmt.Batch, error) bool) {
		for len(chain) > 0 {
			n := 1
			for size := chain[0].Size; n < len(chain) && size+chain[n].Size <= bytes; n++ {
				size += chain[n].Size
			}
			batches := make([]shardfmt.Batch, n)
			g, ctx := errgroup.WithContext(ctx)
			g.SetLimit(readsAtOnce)
			for i, e := range chain[:n] {
				g.Go(func() (err error) {
					data := make([]byte, e.Size)
					if err = x.store.ReadAt(ctx, e.key, data, 0); err == nil {
						batches[i], err = shardfmt.DecodeBatch(e.key, data, e.Mark)
					}
					return err
				})
			}
			if chain = chain[n:]; !yield(batches, g.Wait()) {
				return
			}
		}
	}
}

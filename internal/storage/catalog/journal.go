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

// The journal
//
// Every batch of changes is stored twice: applied, in the blobs of a generation, and as
// it came, in a file of the journal. Searches never read the journal. It lets a build,
// a compaction or a rollback replay the batches that its own blobs lack.
//
// The batches form a chain. Each file holds the checksum of the one before, so a mark,
// which is a sequence number and a checksum, identifies a batch and all that led to it.
// The manifest has the mark of the last batch that it includes. It follows that:
//
//   - A batch is committed exactly when it is on the chain that leads back from the
//     manifest's mark. PutBatch comes before the swap that publishes the mark, so every
//     acknowledged batch has its file.
//   - Journal gives exactly the committed batches between two marks, in order, or else
//     ErrGone. It never skips one. It relies on a listing showing every finished Put,
//     and on a lease to keep those files from being collected.
//
// A writer that crashes or loses the race after PutBatch leaves a file that no committed
// batch points to. It is never replayed, and is collected with the batch that took its number.
// Only when manifest.json is damaged is there no mark to go by: see lastAfter.
//
// Naming a file by its sequence number alone would fail, since rival writers use the same
// number, and the loser could overwrite the winner's file. Writing the file after the swap
// would lose the batch in a crash between the two.

// batchName has the sequence number, the checksum of the batch before, and the batch's
// own. The chain can thus be followed in a listing, without reading any file.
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
	// Walk back from the newest batch. One that has been collected was written no later
	// than Trimmed or, in a manifest without that, than the batch after it.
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

// entries are the files of a journal by their marks, whether committed or not.
type entries map[shardfmt.JournalMark]Entry

func (x *Index) entries(ctx context.Context) (entries, error) {
	objects, err := x.store.List(ctx, x.journalPrefix())
	stored := entries{}
	for _, object := range objects {
		e := Entry{Size: object.Size, key: object.Key, written: object.Modified}
		_, err := fmt.Sscanf(strings.TrimPrefix(object.Key, x.journalPrefix()), batchName, &e.Mark.Sequence, &e.before.Sum, &e.Mark.Sum)
		if err == nil && !object.Partial {
			e.before.Sequence = e.Mark.Sequence - 1
			stored[e.Mark] = e
		}
	}
	return stored, err
}

// chain follows the batches back from last, and reports whether they lead to after.
func (stored entries) chain(after, last shardfmt.JournalMark) (chain []Entry, whole bool) {
	for last.Sequence > after.Sequence {
		e, ok := stored[last]
		if !ok {
			return nil, false
		}
		chain = append(chain, e)
		last = e.before
	}
	slices.Reverse(chain)
	return chain, last == after
}

// lastAfter finds the end of the journal when no manifest can say: it is the end of the
// longest chain from a committed mark. A batch that another follows was committed, so only
// the last is in doubt. If it has no rival it is taken, since a batch that was reported as
// failed may yet have been applied. Between rivals nothing tells which was acknowledged,
// and the wrong choice could undo a delete, so that is left to the operator.
func (x *Index) lastAfter(ctx context.Context, after shardfmt.JournalMark) (shardfmt.JournalMark, error) {
	stored, err := x.entries(ctx)
	last := after
	keys := map[uint64][]string{} // of the chains' ends, by sequence number
	for mark, e := range stored {
		if mark.Sequence < last.Sequence {
			continue
		}
		if _, whole := stored.chain(after, mark); whole {
			last = mark
			keys[mark.Sequence] = append(keys[mark.Sequence], e.key)
		}
	}
	if rivals := keys[last.Sequence]; len(rivals) > 1 {
		slices.Sort(rivals)
		return after, fmt.Errorf("%s is damaged, and only it could tell which of these rival batches of changes was applied: %s; "+
			"move the others out of the store and roll back again, or if in doubt move them all, roll back, and send the latest changes again",
			x.headKey(), strings.Join(rivals, ", "))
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
			if !yield(batches, g.Wait()) {
				return
			}
			chain = chain[n:]
		}
	}
}

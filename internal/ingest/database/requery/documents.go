package requery

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/shardfmt"
)

// readDocuments puts each touched document that the query gives, and removes the others.
func (f *refresher) readDocuments(ctx context.Context, round *touched) error {
	batches, err := newSpool[[]cdc.Value]()
	if err != nil {
		return err
	}
	defer batches.close()
	if err := f.listTouched(ctx, round, &idList{batches: batches, seen: map[string]bool{}}); err != nil {
		return err
	}
	for {
		ids, err := batches.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := f.readBatch(ctx, ids); err != nil {
			return err
		}
	}
}

// listTouched lists the ids of the documents that a round's rows touch.
func (f *refresher) listTouched(ctx context.Context, round *touched, ids *idList) error {
	for i, w := range f.plan.Watches {
		switch {
		case w.Part != cdc.Documents:
		case w.Query == "":
			for _, row := range round.rows[i].sorted() {
				ids.add(row[0])
			}
		default:
			for rows := range slices.Chunk(round.rows[i].sorted(), batchSize) {
				if err := f.view.Touched(ctx, w, rows, ids.add); err != nil {
					return err
				}
			}
		}
	}
	ids.flush()
	return nil
}

func (f *refresher) readBatch(ctx context.Context, ids []cdc.Value) error {
	isPresent := make(map[string]bool, len(ids))
	err := f.view.Documents(ctx, ids, func(id string, object []byte) {
		isPresent[id] = true
		f.addLine(lineOf(shardfmt.Put, []byte(`,"doc":`), object))
	})
	if err != nil {
		return err
	}
	for _, id := range ids {
		if !isPresent[id.Text] && isID(id.Text) {
			f.remove(id.Text)
		}
	}
	return nil
}

// remove takes a document out of the index. Its edges follow their own table, and stay. But if the
// row of a whole table has gone and no edges are followed, nothing else would ever erase them.
func (f *refresher) remove(id string) {
	if f.plan.Docs.Table != "" && !f.plan.Edges.Given() {
		f.addLine(deleteLine(id))
	} else {
		f.addRemoved(id)
	}
}

// idList cuts ids into batches, and leaves out NULL and most repeats.
type idList struct {
	batches *spool[[]cdc.Value]
	batch   []cdc.Value
	// seen is emptied when it is full, since a repeat only costs time.
	seen map[string]bool
}

func (l *idList) add(id cdc.Value) {
	if id.IsNull() || l.seen[id.Bound] {
		return
	}
	if len(l.seen) == maxRoundKeys {
		clear(l.seen)
	}
	l.seen[id.Bound] = true
	l.batch = append(l.batch, id)
	if len(l.batch) == batchSize {
		l.flush()
	}
}

func (l *idList) flush() {
	if len(l.batch) > 0 {
		l.batches.add(l.batch)
	}
	l.batch = l.batch[:0]
}

package requery

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/shardfmt"
)

// readDocuments puts each touched document that the query gives, and removes the others. Those
// that the rows name come first, and reach the index together. Those that a watch's query finds
// are bulk, and may reach it in parts.
func (f *refresher) readDocuments(ctx context.Context, round *touched) error {
	batches, err := newSpool[idBatch]()
	if err != nil {
		return err
	}
	defer batches.close()
	ids := &idList{batches: batches, seen: map[string]bool{}}
	f.listNamed(round, ids)
	if err := f.listFound(ctx, round, ids); err != nil {
		return err
	}
	ids.flush()
	batches.finish(nil)
	for {
		batch, err := batches.next()
		if errors.Is(err, errDrained) {
			return nil
		} else if err != nil {
			return err
		}
		if batch.Bulk && !f.bulk {
			f.flush()
			f.bulk = true
		}
		if err := f.readBatch(ctx, batch.IDs); err != nil {
			return err
		}
	}
}

// listNamed lists the ids in the watched columns of a round's rows.
func (f *refresher) listNamed(round *touched, ids *idList) {
	for i, w := range f.plan.Watches {
		if w.Part == cdc.Documents && w.Query == "" {
			for _, row := range round.rows[i].sorted() {
				ids.add(row[0])
			}
		}
	}
}

// listFound lists the ids that the watches' queries find for a round's rows.
func (f *refresher) listFound(ctx context.Context, round *touched, ids *idList) error {
	// The batch that is being filled may have named ids, so only the next is bulk.
	ids.nextIsBulk = true
	for i, w := range f.plan.Watches {
		if w.Query == "" {
			continue
		}
		for rows := range slices.Chunk(round.rows[i].sorted(), batchSize) {
			if err := f.view.Touched(ctx, w, rows, ids.add); err != nil {
				return fmt.Errorf("the query that watches %s: %w", w.Table, err)
			}
		}
	}
	return nil
}

func (f *refresher) readBatch(ctx context.Context, ids []cdc.Value) error {
	isPresent := make(map[string]bool, len(ids))
	err := f.view.Documents(ctx, ids, func(id string, object []byte) {
		isPresent[id] = true
		f.addLine(lineOf(shardfmt.Put, []byte(`,"doc":`), object))
	})
	if err != nil {
		return fmt.Errorf("the query of the documents: %w", err)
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

type idBatch struct {
	IDs  []cdc.Value
	Bulk bool
}

// idList cuts ids into batches, and leaves out NULL and most repeats.
type idList struct {
	batches    *spool[idBatch]
	batch      idBatch
	nextIsBulk bool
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
	l.batch.IDs = append(l.batch.IDs, id)
	if len(l.batch.IDs) == batchSize {
		l.flush()
	}
}

func (l *idList) flush() {
	if len(l.batch.IDs) > 0 {
		l.batches.add(l.batch)
	}
	l.batch = idBatch{Bulk: l.nextIsBulk}
}

package indexer

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// Reconcile applies those of a log's changes that hide someone whom a build from files
// shows. Each is the last for its subject, and may be older or newer than the files.
// It returns how many others the index disagrees with.
func (w *Writer) Reconcile(ctx context.Context, b Batch) (disputed int, err error) {
	work, err := begin(ctx, w.index, w.cache)
	if err != nil {
		return 0, err
	}
	m := work.draft.Base()
	if !schema.SameValues(b.Schema, m.Schema) {
		return 0, errors.New("the index has got another schema meanwhile")
	}
	log := m.Logs[b.Source]
	hiding, disputed, err := work.reconcileDocuments(ctx, m, log, ofKind(source.Documents, b.Changes))
	if err != nil {
		return 0, err
	}
	for _, graph := range []struct {
		kind source.Kind
		rel  relation
		ref  *shardfmt.GraphRef
	}{{source.Edges, friendships(m.Schema), m.Graph}, {source.Blocks, blocking, m.Blocks}} {
		if !slices.Contains(log.Stale, graph.kind.String()) {
			continue
		}
		var showing []shardfmt.Change
		for _, c := range ofKind(graph.kind, b.Changes) {
			if c.MayShow() {
				showing = append(showing, c)
			} else {
				hiding = append(hiding, c)
			}
		}
		n, err := countEffective(ctx, w.cache, w.index.Name(), graph.rel, graph.ref, showing)
		if err != nil {
			return 0, err
		}
		disputed += n
	}
	return disputed, w.commitHiding(ctx, b.Schema, hiding)
}

// commitHiding withholds the people instead, should their puts need more partitions
// than there is room for.
func (w *Writer) commitHiding(ctx context.Context, s *schema.Schema, hiding []shardfmt.Change) error {
	if len(hiding) == 0 {
		return nil
	}
	_, err := w.Commit(ctx, Batch{Schema: s, Changes: hiding})
	if !search.HasCode(err, search.LimitExceeded) {
		return err
	}
	for i, c := range hiding {
		if c.Op == shardfmt.Put {
			hiding[i] = shardfmt.Change{Op: shardfmt.Withhold, ID: c.ID}
		}
	}
	_, err = w.Commit(ctx, Batch{Schema: s, Changes: hiding})
	return err
}

// kindOf returns the kind of row that a change is about.
func kindOf(c shardfmt.Change) source.Kind {
	switch c.Subject().Pair {
	case shardfmt.Link:
		return source.Edges
	case shardfmt.Block:
		return source.Blocks
	}
	return source.Documents
}

func ofKind(kind source.Kind, changes []shardfmt.Change) []shardfmt.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c shardfmt.Change) bool { return kindOf(c) != kind })
}

// reconcileDocuments returns the changes that hide someone, and counts the puts that
// the index still disagrees with after them.
func (w *work) reconcileDocuments(ctx context.Context, m *shardfmt.Manifest, log shardfmt.Log, changes []shardfmt.Change) (hiding []shardfmt.Change, disputed int, err error) {
	built, err := w.storedRecords(ctx, m, changes)
	if err != nil {
		return nil, 0, err
	}
	isUntouched, err := w.untouchedSince(ctx, m, log, changes, built)
	if err != nil {
		return nil, 0, err
	}
	judge := newJudge(m.Schema)
	for _, c := range changes {
		rec := built[c.ID]
		switch {
		case c.Op == shardfmt.Delete && rec == nil:
			if slices.Contains(log.Stale, source.Edges.String()) {
				hiding = append(hiding, c)
			}
		case isUntouched(c.ID) || bytes.Equal(rec, c.Record):
		case c.Op != shardfmt.Put:
			hiding = append(hiding, c)
		case rec == nil:
			disputed++
		default:
			switch judge.between(rec, c.Record) {
			case putHidesMore:
				hiding = append(hiding, c)
			case eachHidesFromSome:
				hiding = append(hiding, shardfmt.Change{Op: shardfmt.Withhold, ID: c.ID})
				disputed++
			case rowHidesMore, bothHideAlike:
				disputed++
			}
		}
	}
	return hiding, disputed, nil
}

// untouchedSince returns what tells whether a document is as it was before the build.
// If so, any difference from the log comes from a later change by another writer.
func (w *work) untouchedSince(ctx context.Context, m *shardfmt.Manifest, log shardfmt.Log, changes []shardfmt.Change, built map[string]shardfmt.Record) (func(id string) bool, error) {
	if !slices.Contains(log.Stale, source.Documents.String()) {
		return func(string) bool { return true }, nil
	}
	agreed, err := w.index.Generation(ctx, log.Agreed)
	if log.Agreed == 0 || errors.Is(err, catalog.ErrGone) {
		return func(string) bool { return false }, nil
	} else if err != nil {
		return nil, err
	}
	before, err := w.storedRecords(ctx, agreed, changes)
	sameFields := schema.SameValues(agreed.Schema, m.Schema)
	return func(id string) bool { return (sameFields || built[id] == nil) && bytes.Equal(before[id], built[id]) }, err
}

package writer

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/tsute-search/tsute/builder/graph"
	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/builder/journal"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// Reconcile compares an index that was built from files with the change log that it follows.
// The batch has the log's last change to each of some subjects, with any later patches merged in.
// Nobody knows whether that or the files are newer. So Reconcile applies only the changes that
// hide someone or something. It returns how many of the others the index disagrees with.
func (w *Writer) Reconcile(ctx context.Context, b Batch) (disputed int, err error) {
	m, err := w.Head(ctx)
	if err != nil {
		return 0, err
	}
	if !schema.SameValues(b.Schema, m.Schema) {
		return 0, errors.New("the index has got another schema meanwhile")
	}
	log := m.Logs[b.Source]
	hiding, disputed, err := w.reconcileDocuments(ctx, m, log, journal.OfKind(source.Documents, b.Changes))
	if err != nil {
		return 0, err
	}
	for _, g := range []struct {
		kind source.Kind
		rel  graph.Relation
		ref  *shardfmt.GraphRef
	}{{source.Edges, graph.Friendships(m.Schema), m.Graph}, {source.Blocks, graph.Blocks, m.Blocks}} {
		if !slices.Contains(log.Stale, g.kind.String()) {
			continue
		}
		var showing []shardfmt.Change
		for _, c := range journal.OfKind(g.kind, b.Changes) {
			if c.MayShow() {
				showing = append(showing, c)
			} else {
				hiding = append(hiding, c)
			}
		}
		n, err := graph.CountEffective(ctx, w.Blobs(), g.rel, g.ref, showing)
		if err != nil {
			return 0, err
		}
		disputed += n
	}
	return disputed, w.commitHiding(ctx, b.Schema, hiding)
}

// commitHiding commits changes that hide people. If their documents pass a limit of the
// index, such as that on partitions, it withholds those people instead.
func (w *Writer) commitHiding(ctx context.Context, s *schema.Schema, hiding []shardfmt.Change) error {
	if len(hiding) == 0 {
		return nil
	}
	_, err := w.Commit(ctx, Batch{Schema: s, Changes: hiding})
	if !search.HasCode(err, search.LimitExceeded) {
		return err
	}
	for i, c := range hiding {
		if c.HasRecord() {
			hiding[i] = shardfmt.Change{Op: shardfmt.Withhold, ID: c.ID}
		}
	}
	_, err = w.Commit(ctx, Batch{Schema: s, Changes: hiding})
	return err
}

// reconcileDocuments returns the changes that hide someone, and counts the puts and patches that
// the index still disagrees with after them.
func (w *Writer) reconcileDocuments(ctx context.Context, m *shardfmt.Manifest, log shardfmt.Log, changes []shardfmt.Change) (hiding []shardfmt.Change, disputed int, err error) {
	built, err := w.Blobs().Records(ctx, m, changes)
	if err != nil {
		return nil, 0, err
	}
	isUntouched, err := w.untouchedByBuild(ctx, m, log, changes, built)
	if err != nil {
		return nil, 0, err
	}
	judge := guard.Judge(m.Schema)
	for _, c := range changes {
		row := built[c.ID]
		logged := c.Record
		if c.Op == shardfmt.Patch {
			if logged, err = row.Patched(m.Schema.Fields, c.Record); err != nil {
				return nil, 0, err
			}
		}
		switch {
		case c.Op == shardfmt.Delete && row == nil:
			// They have no document, but stale edges may have brought back their friendships.
			if slices.Contains(log.Stale, source.Edges.String()) {
				hiding = append(hiding, c)
			}
		case isUntouched(c.ID) || bytes.Equal(row, logged):
		case !c.HasRecord():
			hiding = append(hiding, c)
		case row == nil:
			disputed++
		default:
			switch judge(row, logged) {
			case guard.PutHidesMore:
				if c.Op == shardfmt.Put && c.Line == nil {
					// It was merged from several lines, so it cannot be read again for a build that adds fields.
					c = shardfmt.Change{Op: shardfmt.Patch, ID: c.ID, Record: c.Record.AsPatch(m.Schema.Fields)}
				}
				hiding = append(hiding, c)
			case guard.EachHidesFromSome:
				hiding = append(hiding, shardfmt.Change{Op: shardfmt.Withhold, ID: c.ID})
				disputed++
			case guard.RowHidesMore, guard.BothHideAlike:
				disputed++
			}
		}
	}
	return hiding, disputed, nil
}

// untouchedByBuild returns what tells whether a document is the same as in the last generation
// that agreed with the log. If it is and yet differs from the log, another writer has changed
// it since, and that change stands.
func (w *Writer) untouchedByBuild(ctx context.Context, m *shardfmt.Manifest, log shardfmt.Log, changes []shardfmt.Change, built map[string]shardfmt.Record) (func(id string) bool, error) {
	if !slices.Contains(log.Stale, source.Documents.String()) {
		return func(string) bool { return true }, nil
	}
	agreed, err := w.index.Generation(ctx, log.Agreed)
	if log.Agreed == 0 || errors.Is(err, catalog.ErrGone) {
		return func(string) bool { return false }, nil
	} else if err != nil {
		return nil, err
	}
	before, err := w.Blobs().Records(ctx, agreed, changes)
	// Records of different fields cannot be compared, but having no record can.
	sameFields := schema.SameValues(agreed.Schema, m.Schema)
	return func(id string) bool { return (sameFields || built[id] == nil) && bytes.Equal(before[id], built[id]) }, err
}

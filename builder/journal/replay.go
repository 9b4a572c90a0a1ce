package journal

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/builder/guard"
	"github.com/tsute-search/tsute/builder/progress"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// Replayer applies batches from the journal to a generation that was made without them.
//
// Every batch goes into the journal before it is acknowledged, and a manifest's Journal
// marks the last batch that it includes. Replay relies on three things:
//
//   - Batches are replayed in order, and none is skipped. The draft's lease keeps them
//     from garbage collection.
//   - A change states a result, not a difference. So replaying one that the generation
//     already has is harmless, and in doubt replay starts too early rather than too late.
//   - A put may have been parsed by another schema, or be older than a row of the build.
//     Whenever that leaves it unclear whether a person is hidden, they are withheld: they
//     have no document until their next put, and the user is told.
type Replayer struct {
	*workspace.Workspace
	// withheld has the ids whose last replayed change has withheld them.
	withheld map[string]bool
}

// NewReplayer returns a replayer for the generation that a workspace is writing.
func NewReplayer(w *workspace.Workspace) *Replayer { return &Replayer{w, map[string]bool{}} }

// Replay applies a backlog of batches to some kinds of row of m.
func (r *Replayer) Replay(ctx context.Context, m *shardfmt.Manifest, backlog []catalog.Entry, kinds ...source.Kind) error {
	return r.replay(ctx, m, backlog, nil, kinds)
}

// ReplayDisputed is Replay for batches that may be older than some of the rows that m was
// built from. A put then wins only if it hides its person at least as much as their row does.
func (r *Replayer) ReplayDisputed(ctx context.Context, m *shardfmt.Manifest, backlog []catalog.Entry, kinds ...source.Kind) error {
	return r.replay(ctx, m, backlog, m.Clone(), kinds)
}

// replay takes a few batches at a time, to bound its memory. Unless built is nil, it settles each
// put against its row there. A put that does not fit the schema is an error, unless a later change
// in the backlog replaces it.
func (r *Replayer) replay(ctx context.Context, m *shardfmt.Manifest, backlog []catalog.Entry, built *shardfmt.Manifest, kinds []source.Kind) error {
	if len(backlog) == 0 {
		return nil
	}
	r.Meter.Start("catching up", int64(len(backlog)), "batches of changes")
	// Apply counts documents, which do not belong on a meter of batches.
	unmetered := *r.Workspace
	unmetered.Meter = new(progress.Meter)
	withDocuments := slices.Contains(kinds, source.Documents)
	misfits := map[string]error{}
	for batches, err := range r.Index.ReadBatches(ctx, backlog, MaxBatchBytes/4) {
		if err != nil {
			return fmt.Errorf("reading the journal: %w", err)
		}
		changes := r.join(batches, withDocuments, misfits)
		if built != nil {
			if err := r.settle(ctx, built, changes); err != nil {
				return err
			}
		}
		for _, c := range changes {
			if withDocuments && KindOf(c) == source.Documents {
				delete(r.withheld, c.ID)
				if c.Op == shardfmt.Withhold {
					r.withheld[c.ID] = true
				}
			}
		}
		if _, err := Apply(ctx, &unmetered, m, changes, kinds...); err != nil {
			return err
		}
		r.Meter.Add(int64(len(batches)))
	}
	if len(misfits) > 0 {
		firstID := slices.Min(slices.Collect(maps.Keys(misfits)))
		return guard.Refuse("a change that arrived meanwhile does not fit the schema: %w", misfits[firstID])
	}
	return nil
}

// join returns the changes of some batches as one list, with records that follow the workspace's
// schema. It leaves out a put that does not fit that schema, and keeps its error in misfits by id.
func (r *Replayer) join(batches []shardfmt.Batch, withPuts bool, misfits map[string]error) (changes []shardfmt.Change) {
	for _, b := range batches {
		convert := r.putConverter(b)
		changes = slices.Grow(changes, len(b.Changes))
		for _, c := range b.Changes {
			if c.Op == shardfmt.Put && !withPuts {
				continue
			}
			if KindOf(c) == source.Documents {
				delete(misfits, c.ID)
			}
			if c.Op == shardfmt.Put {
				var err error
				if c, err = convert(c); err != nil {
					misfits[c.ID] = err
					continue
				}
			}
			changes = append(changes, c)
		}
	}
	return changes
}

// putConverter returns what takes a put of a batch to the workspace's schema. It prefers the
// record that was parsed for that schema when the batch was committed. Failing that, it
// converts the record, or withholds the person if the record lacks a field that may hide them.
func (r *Replayer) putConverter(b shardfmt.Batch) func(shardfmt.Change) (shardfmt.Change, error) {
	upcoming := map[string]shardfmt.Change{}
	if b.Upcoming != nil && schema.ReadAlike(b.Upcoming.Schema, r.Schema) {
		for _, put := range b.Upcoming.Changes {
			upcoming[put.ID] = put
		}
	}
	convert, _ := Converter(b.Schema, r.Schema)
	mayBeHidden := len(LackingHidingFields(b.Schema, r.Schema)) > 0
	return func(put shardfmt.Change) (_ shardfmt.Change, err error) {
		if parsed, ok := upcoming[put.ID]; ok {
			return parsed, nil
		}
		if mayBeHidden {
			return shardfmt.Change{Op: shardfmt.Withhold, ID: put.ID}, nil
		}
		put.Record, err = convert(put.Record)
		return put, err
	}
}

// settle replaces each put that could show someone whom their row in built hides.
func (r *Replayer) settle(ctx context.Context, built *shardfmt.Manifest, changes []shardfmt.Change) error {
	rows, err := r.Records(ctx, built, OfKind(source.Documents, changes))
	if err != nil {
		return err
	}
	judge := guard.Judge(built.Schema)
	for i, c := range changes {
		if c.Op != shardfmt.Put || rows[c.ID] == nil {
			continue
		}
		switch judge(rows[c.ID], c.Record) {
		case guard.RowHidesMore:
			changes[i].Record = rows[c.ID]
		case guard.EachHidesFromSome:
			changes[i] = shardfmt.Change{Op: shardfmt.Withhold, ID: c.ID}
		}
	}
	return nil
}

func (r *Replayer) noticeWithheld() {
	const mostNamed = 20
	if len(r.withheld) == 0 {
		return
	}
	ids := slices.Sorted(maps.Keys(r.withheld))
	r.Noticef("warning: %s out of search until put again, for their last put does not fit, lacks a field that the visibility rule reads, or disagrees with newer input about one; the first ids are %q",
		english.Plural(len(ids), "person is", "people are"), ids[:min(len(ids), mostNamed)])
}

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
//   - A put or a patch may have been parsed by another schema, or be older than a row of the build.
//     Whenever that leaves it unclear whether a person is hidden, they are withheld: they
//     have no document until their next put, and the user is told.
type Replayer struct {
	*workspace.Workspace
	// KeepsDocuments says that the work has the index's own documents, less any that have expired.
	KeepsDocuments bool
	// withheld has the ids whose last replayed change has withheld them.
	withheld map[string]bool
}

// NewReplayer returns a replayer for the generation that a workspace is writing.
func NewReplayer(w *workspace.Workspace) *Replayer {
	return &Replayer{Workspace: w, withheld: map[string]bool{}}
}

// Replay applies a backlog of batches to some kinds of row of m.
func (r *Replayer) Replay(ctx context.Context, m *shardfmt.Manifest, backlog []catalog.Entry, kinds ...source.Kind) error {
	return r.replay(ctx, m, backlog, nil, kinds)
}

// replay takes a few batches at a time, to bound its memory. Unless built is nil, it settles each
// document against its row there. A put or a patch that does not fit the schema is an error, unless
// a later change in the backlog replaces the whole document.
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
		if changes, err = r.restoreExpired(ctx, m, changes); err != nil {
			return fmt.Errorf("looking for expired documents that were patched: %w", err)
		}
		if built != nil {
			if changes, err = r.settle(ctx, built, m, changes); err != nil {
				return err
			}
		}
		applied, err := Apply(ctx, &unmetered, m, changes, kinds...)
		if err != nil {
			return err
		}
		if withDocuments {
			r.noteWithheld(changes, applied.Oversize)
		}
		r.Meter.Add(int64(len(batches)))
	}
	if len(misfits) > 0 {
		firstID := slices.Min(slices.Collect(maps.Keys(misfits)))
		return guard.Refuse("a change that arrived meanwhile does not fit the schema: %w", misfits[firstID])
	}
	return nil
}

// replacesDocument reports whether a change makes all earlier ones to its document irrelevant.
func replacesDocument(c shardfmt.Change) bool {
	return KindOf(c) == source.Documents && c.Op != shardfmt.Patch
}

// join returns the changes of some batches as one list, with records that follow the workspace's
// schema. It leaves out a change that does not fit that schema, and keeps its error in misfits by id.
func (r *Replayer) join(batches []shardfmt.Batch, withRecords bool, misfits map[string]error) (changes []shardfmt.Change) {
	for _, b := range batches {
		convert := r.batchConverter(b)
		changes = slices.Grow(changes, len(b.Changes))
		for _, c := range b.Changes {
			if c.HasRecord() && !withRecords {
				continue
			}
			if replacesDocument(c) {
				delete(misfits, c.ID)
			}
			if c.HasRecord() {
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

// batchConverter returns what takes each put and patch of a batch, in order, to the workspace's schema.
// It prefers the record that was parsed for that schema when the batch was committed. Failing that,
// it converts the record, or withholds the person if the record may have lost a field that hides them.
func (r *Replayer) batchConverter(b shardfmt.Batch) func(shardfmt.Change) (shardfmt.Change, error) {
	puts := map[string]shardfmt.Change{}
	var patches []shardfmt.Change
	if b.Upcoming != nil && schema.ReadAlike(b.Upcoming.Schema, r.Schema) {
		for _, put := range withOp(shardfmt.Put, b.Upcoming.Changes) {
			puts[put.ID] = put
		}
		patches = withOp(shardfmt.Patch, b.Upcoming.Changes)
	}
	convert := changeConverter(b.Schema, r.Schema)
	lacksHidingField := len(LackingHidingFields(b.Schema, r.Schema)) > 0
	return func(c shardfmt.Change) (shardfmt.Change, error) {
		var parsed shardfmt.Change
		if c.Op == shardfmt.Put {
			parsed = puts[c.ID]
		} else if len(patches) > 0 {
			parsed = patches[0]
			patches = patches[1:]
		}
		switch {
		case len(parsed.Record) > 0:
			return parsed, nil
		case lacksHidingField && mayHaveLostColumns(b.Schema, c):
			return shardfmt.Change{Op: shardfmt.Withhold, ID: c.ID}, nil
		}
		return convert(c)
	}
}

func (r *Replayer) noteWithheld(changes []shardfmt.Change, oversize []string) {
	for _, c := range changes {
		if c.Op == shardfmt.Withhold {
			r.withheld[c.ID] = true
		} else if replacesDocument(c) {
			delete(r.withheld, c.ID)
		}
	}
	for _, id := range oversize {
		r.withheld[id] = true
	}
}

func (r *Replayer) noticeWithheld() {
	const mostNamed = 20
	if len(r.withheld) == 0 {
		return
	}
	ids := slices.Sorted(maps.Keys(r.withheld))
	r.Noticef("warning: %s out of search until put again, for a put or a patch of theirs does not fit, lacks a field that the visibility rule reads, or disagrees with newer input about one; the first ids are %q",
		english.Plural(len(ids), "person is", "people are"), ids[:min(len(ids), mostNamed)])
}

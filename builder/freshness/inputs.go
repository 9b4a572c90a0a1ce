package freshness

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/builder/journal"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// Inputs has an Input for each kind of row that a build replaces, by the kind's name.
type Inputs map[string]Input

// Has reports whether the build replaces a kind of row.
func (inputs Inputs) Has(kind source.Kind) bool {
	_, ok := inputs[kind.String()]
	return ok
}

// KeepJournal extends the draft's lease to the batches that the input lacks.
func (inputs Inputs) KeepJournal(ctx context.Context, draft *catalog.Draft) error {
	for _, in := range inputs {
		if in.LastIncluded == nil || *in.LastIncluded == draft.Base().Journal {
			continue
		}
		if err := draft.KeepJournal(ctx, *in.LastIncluded); err != nil {
			return err
		}
	}
	return nil
}

// CatchUp gives each kind of row in m the changes that the index took after its input was
// made and before the build began.
func (inputs Inputs) CatchUp(ctx context.Context, r *journal.Replayer, m *shardfmt.Manifest) error {
	for _, kind := range source.Kinds {
		if err := inputs[kind.String()].catchUp(ctx, r, m, kind); err != nil {
			return fmt.Errorf("applying the changes that are newer than the input: %w", err)
		}
	}
	return nil
}

func (in Input) catchUp(ctx context.Context, r *journal.Replayer, m *shardfmt.Manifest, kind source.Kind) error {
	if in.LastIncluded == nil {
		return nil
	}
	backlog, err := r.Index.Journal(ctx, *in.LastIncluded, m.Journal)
	if err != nil || len(backlog) == 0 {
		return err
	}
	disputed := sort.Search(len(backlog), func(i int) bool { return backlog[i].Mark.Sequence > in.LastDisputed })
	if err := r.ReplayDisputed(ctx, m, backlog[:disputed], kind); err != nil {
		return err
	}
	if err := r.Replay(ctx, m, backlog[disputed:], kind); err != nil {
		return err
	}
	r.Noticef("the %s got the %s of changes applied since the input was made", kind, english.Plural(len(backlog), "batch", "batches"))
	return nil
}

// Record notes in a build's manifest when its rows were loaded, and tells each follower which
// parts of the index may now disagree with its log. The base may be nil. hasUnfilledFields
// says that the build has added a hiding field without reading values for it.
func (inputs Inputs) Record(m, base *shardfmt.Manifest, hasUnfilledFields bool) {
	loaded := map[string]time.Time{}
	maps.Copy(loaded, m.Loaded)
	var stale, fresh []string
	for kind, in := range inputs {
		loaded[kind] = in.Loaded
		if in.Stale {
			stale = append(stale, kind)
		} else if !in.Own {
			fresh = append(fresh, kind)
		}
	}
	m.Loaded = loaded
	if base == nil {
		return
	}
	if slices.Contains(fresh, source.Documents.String()) {
		fresh = append(fresh, shardfmt.NewFields)
	}
	if hasUnfilledFields {
		stale = append(stale, shardfmt.NewFields)
	}
	journal.UpdateLogs(m, func(_ string, log *shardfmt.Log) {
		if !slices.Contains(log.Stale, source.Documents.String()) {
			log.Agreed = base.Generation
		}
		parts := slices.DeleteFunc(slices.Concat(log.Stale, stale), func(part string) bool { return slices.Contains(fresh, part) })
		slices.Sort(parts)
		log.Stale = slices.Compact(parts)
	})
}

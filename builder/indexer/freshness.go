package indexer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// freshness is what a build knows of the age of one kind of input.
//
// A database is read after the build has begun, so it has every earlier change. An
// export says when it was made, and gets the changes since from the journal. So do
// other files from when they were last written, if the index follows a log. Their rows
// may be older still, so the follower has to check them.
type freshness struct {
	// Loaded goes into the manifest.
	Loaded time.Time `json:"loaded"`
	// Since, unless nil, is the last batch that the input is sure to include.
	Since *shardfmt.JournalMark `json:"since,omitempty"`
	// Until numbers the last batch that any part of it may include.
	Until uint64 `json:"until,omitempty"`
	// Stale says that it may lack changes all the same.
	Stale bool `json:"stale,omitempty"`
	// Own says that it is an export of the index itself, and so lacks whatever that does.
	Own bool `json:"own,omitempty"`
}

// inputs has the freshness of each kind of row that a build replaces, by its name.
type inputs map[string]freshness

func (in inputs) has(kind source.Kind) bool {
	_, ok := in[kind.String()]
	return ok
}

const discardAdvice = "use newer input or, if deleted people and old privacy settings may come back, add the option DiscardChanges"

// dateInputs works out the freshness of the input against the draft's base. It
// refuses an export that cannot be brought up to date.
func (b *build) dateInputs(ctx context.Context) (inputs, error) {
	all := inputs{}
	for _, kind := range source.Kinds {
		locations, _ := b.rowsOf(kind, b.input)
		if len(locations) == 0 {
			continue
		}
		ages, err := b.input.Ages(ctx, kind, locations)
		if err != nil {
			return nil, err
		}
		f := freshness{Loaded: time.Now().UTC(), Stale: !ages.OldestFile.IsZero()}
		for _, export := range ages.Exports {
			if err := b.dateExport(ctx, kind, export, &f); err != nil {
				return nil, err
			}
		}
		if err := b.dateOthers(ctx, kind, ages, &f); err != nil {
			return nil, err
		}
		all[kind.String()] = f
	}
	return all, nil
}

func (b *build) dateExport(ctx context.Context, kind source.Kind, export *manifest.Origin, f *freshness) error {
	base := b.draft.Base()
	if b.DiscardChanges || export.OfFiles {
		f.Stale = true
	}
	if b.DiscardChanges {
		return nil
	}
	own := export.IsFrom(base)
	loaded := export.Started
	if own {
		loaded = export.Index.Loaded
		f.Own = true
	}
	if own || loaded.Before(f.Loaded) {
		f.Loaded = loaded
	}
	if base == nil {
		return nil
	}
	// The journal has no trace of whom a build left out. Files may be of any age anyway.
	today := base.Loaded[kind.String()]
	if own && !today.Equal(loaded) || !own && !export.OfFiles && today.After(loaded) && !catalog.IsAhead(today) {
		return fmt.Errorf("a build has replaced the index's %s since this export began, at %s; %s", kind, export.Started.Format(time.RFC3339), discardAdvice)
	}
	since, err := b.markOf(ctx, export, own)
	if errors.Is(err, catalog.ErrGone) {
		return fmt.Errorf("the index has taken changes since this export began, at %s, and no longer keeps them all; %s", export.Started.Format(time.RFC3339), discardAdvice)
	} else if err != nil {
		return err
	}
	f.include(since)
	return nil
}

// dateOthers dates what is no export.
func (b *build) dateOthers(ctx context.Context, kind source.Kind, ages source.Ages, f *freshness) error {
	base := b.draft.Base()
	if base == nil || b.DiscardChanges {
		return nil
	}
	// A batch from the same tick of the clock may have come before a file.
	if !ages.OldestFile.IsZero() && len(base.Positions) > 0 {
		since, err := b.index.MarkAt(ctx, base, ages.OldestFile.Add(time.Nanosecond))
		if errors.Is(err, catalog.ErrGone) {
			return fmt.Errorf("the index follows a log, has taken changes since a file of %s was written, at %s, and no longer keeps them all; %s",
				kind, ages.OldestFile.UTC().Format(time.RFC3339), discardAdvice)
		} else if err != nil {
			return err
		}
		f.include(since)
	}
	if f.Since == nil || ages.Newest.IsZero() {
		return nil
	}
	until, err := b.index.MarkAt(ctx, base, ages.Newest.Add(time.Nanosecond))
	if errors.Is(err, catalog.ErrGone) {
		return nil // it is older than the rest
	}
	f.Until = max(f.Until, until.Sequence)
	return err
}

// include notes a part of the input, which has the batches up to a mark.
func (f *freshness) include(mark shardfmt.JournalMark) {
	if f.Since == nil || mark.Sequence < f.Since.Sequence {
		f.Since = &mark
	}
	f.Until = max(f.Until, mark.Sequence)
}

// markOf returns the last batch that an export includes, if the later ones are all kept.
func (b *build) markOf(ctx context.Context, export *manifest.Origin, own bool) (shardfmt.JournalMark, error) {
	base := b.draft.Base()
	if !own {
		return b.index.MarkAt(ctx, base, export.Started)
	}
	_, err := b.index.Journal(ctx, export.Index.Journal, base.Journal)
	return export.Index.Journal, err
}

// keepJournal holds the batches that the input lacks.
func (in inputs) keepJournal(ctx context.Context, draft *catalog.Draft) error {
	for _, f := range in {
		if f.Since == nil || *f.Since == draft.Base().Journal {
			continue
		}
		if err := draft.KeepJournal(ctx, *f.Since); err != nil {
			return err
		}
	}
	return nil
}

// catchUp gives each kind of row the changes that the index took between the making of
// its input and the build.
func (w *work) catchUp(ctx context.Context, m *shardfmt.Manifest, in inputs) error {
	for _, kind := range source.Kinds {
		f := in[kind.String()]
		if f.Since == nil {
			continue
		}
		backlog, err := w.index.Journal(ctx, *f.Since, m.Journal)
		if err != nil {
			return err
		}
		if err := w.replayOnInput(ctx, m, backlog, f.Until, kind); err != nil {
			return fmt.Errorf("applying the changes that are newer than the input: %w", err)
		}
		if len(backlog) > 0 {
			w.notice(fmt.Sprintf("the %s got the %s of changes applied since the input was made", kind, english.Plural(len(backlog), "batch", "batches")))
		}
	}
	return nil
}

// replayOnInput replays a backlog, of which the batches up to a number may be older
// than some of the input.
func (w *work) replayOnInput(ctx context.Context, m *shardfmt.Manifest, backlog []catalog.Entry, until uint64, kind source.Kind) error {
	n := 0
	for n < len(backlog) && backlog[n].Mark.Sequence <= until {
		n++
	}
	built := m.Clone()
	err := w.replay(ctx, m, backlog[:n], func(changes []shardfmt.Change) ([]shardfmt.Change, error) {
		return w.settleDisputes(ctx, built, changes)
	}, kind)
	if err != nil {
		return err
	}
	return w.replay(ctx, m, backlog[n:], nil, kind)
}

// record notes in a manifest what its build has replaced in the base, which may be nil.
func (in inputs) record(m, base *shardfmt.Manifest, hasUnfilledFields bool) {
	loaded := map[string]time.Time{}
	maps.Copy(loaded, m.Loaded)
	var stale, fresh []string
	for kind, f := range in {
		loaded[kind] = f.Loaded
		switch {
		case f.Stale:
			stale = append(stale, kind)
		case !f.Own:
			fresh = append(fresh, kind)
		}
	}
	m.Loaded = loaded
	if slices.Contains(fresh, source.Documents.String()) {
		fresh = append(fresh, shardfmt.NewFields)
	}
	if hasUnfilledFields {
		stale = append(stale, shardfmt.NewFields)
	}
	if base != nil {
		m.Logs = markStale(m, base.Generation, stale, fresh)
	}
}

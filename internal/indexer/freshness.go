package indexer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/internal/catalog"
	"github.com/tsute-search/tsute/internal/export/manifest"
	"github.com/tsute-search/tsute/internal/shardfmt"
	"github.com/tsute-search/tsute/internal/source"
)

// freshness is what a build knows of the age of one kind of input.
//
// A database is read after the build has begun, so it has every earlier change. An
// export says when it was made, and gets the changes since from the journal. Other
// files may be of any age, so whoever follows a log into the index has to begin again.
type freshness struct {
	// Loaded goes into the manifest.
	Loaded time.Time `json:"loaded"`
	// Since, unless nil, is the last batch that the input is sure to include.
	Since *shardfmt.JournalMark `json:"since,omitempty"`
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

const discardAdvice = "export again or, if deleted people and old privacy settings may come back, add --discard-changes"

// dateInputs works out the freshness of the input against the draft's base. It
// refuses an export that cannot be brought up to date.
func (b *build) dateInputs(ctx context.Context) (inputs, error) {
	all := inputs{}
	for _, kind := range source.Kinds {
		locations, _ := b.rowsOf(kind, b.input)
		if len(locations) == 0 {
			continue
		}
		exports, hasFiles, err := b.input.Exports(ctx, kind, locations)
		if err != nil {
			return nil, err
		}
		f := freshness{Loaded: time.Now().UTC(), Stale: hasFiles}
		for _, export := range exports {
			if err := b.dateExport(ctx, kind, export, &f); err != nil {
				return nil, err
			}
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
	if f.Since == nil || since.Sequence < f.Since.Sequence {
		f.Since = &since
	}
	return nil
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

// catchUpExports gives each kind of row that came from an export the changes that
// the index took between the export and the build.
func (w *work) catchUpExports(ctx context.Context, m *shardfmt.Manifest, in inputs) error {
	for _, kind := range source.Kinds {
		since := in[kind.String()].Since
		if since == nil {
			continue
		}
		backlog, err := w.index.Journal(ctx, *since, m.Journal)
		if err == nil {
			err = w.replay(ctx, m, backlog, kind)
		}
		if err != nil {
			return fmt.Errorf("applying the changes since the export: %w", err)
		}
		if len(backlog) > 0 {
			w.notice(fmt.Sprintf("the %s of the export got the %s of changes applied since it began", kind, english.Plural(len(backlog), "batch", "batches")))
		}
	}
	return nil
}

// record notes in a manifest what its build has replaced.
func (in inputs) record(m *shardfmt.Manifest) {
	loaded := map[string]time.Time{}
	maps.Copy(loaded, m.Loaded)
	for kind, f := range in {
		loaded[kind] = f.Loaded
	}
	m.Loaded = loaded
	m.Logs = updateLogs(m, func(_ string, log *shardfmt.Log) {
		log.Stale = slices.DeleteFunc(slices.Clone(log.Stale), func(kind string) bool {
			f, replaced := in[kind]
			return replaced && (f.Stale || !f.Own)
		})
		for _, kind := range slices.Sorted(maps.Keys(in)) {
			if in[kind].Stale {
				log.Stale = append(log.Stale, kind)
			}
		}
	})
}

// Package freshness keeps a build from undoing the changes that are newer than its input.
//
// A database is read after the build has begun, so it has every earlier change. An export
// says when it was made, and gets the changes since then from the journal. If the index
// follows a change log, other files get those since they were last written. Their rows may
// be older than the files, so the follower is told to check them against its log.
package freshness

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// Input is what a build knows of the age of its input for one kind of row.
type Input struct {
	// Loaded is when the rows left their source. It goes into the manifest.
	Loaded time.Time `json:"loaded"`
	// LastIncluded is the last batch that all of the input is sure to include. It is nil if there is nothing to replay.
	LastIncluded *shardfmt.JournalMark `json:"since,omitempty"`
	// LastDisputed numbers the last batch that some part of the input may include.
	LastDisputed uint64 `json:"until,omitempty"`
	// Stale says that the input may lack changes even after the replay.
	Stale bool `json:"stale,omitempty"`
	// Own says that the input is an export of the index itself, and so lacks whatever that does.
	Own bool `json:"own,omitempty"`
}

const discardAdvice = "use newer input or, if deleted people and old privacy settings may come back, add the option DiscardChanges"

// Date compares the ages of some input with the journal of the draft's base. It refuses input
// that cannot be brought up to date, unless the changes that it lacks are to be discarded.
func Date(ctx context.Context, w *workspace.Workspace, kind source.Kind, ages source.Ages, discardChanges bool) (Input, error) {
	in := Input{Loaded: time.Now().UTC(), Stale: !ages.OldestFile.IsZero()}
	if discardChanges {
		in.Stale = in.Stale || len(ages.Exports) > 0
		return in, nil
	}
	for _, origin := range ages.Exports {
		if err := in.dateExport(ctx, w, kind, origin); err != nil {
			return in, err
		}
	}
	err := in.dateFiles(ctx, w, kind, ages)
	return in, err
}

func (in *Input) dateExport(ctx context.Context, w *workspace.Workspace, kind source.Kind, origin *manifest.Origin) (err error) {
	base := w.Draft.Base()
	own := origin.IsFrom(base)
	in.Own = in.Own || own
	in.Stale = in.Stale || origin.OfFiles
	if own {
		in.Loaded = origin.Index.Loaded
	} else if origin.Started.Before(in.Loaded) {
		in.Loaded = origin.Started
	}
	if base == nil {
		return nil
	}
	began := origin.Started.Format(time.RFC3339)
	if builtSince(origin, own, base.Loaded[kind.String()]) {
		return fmt.Errorf("a build has replaced the index's %s since this export began, at %s; %s", kind, began, discardAdvice)
	}
	var last shardfmt.JournalMark
	if own {
		last = origin.Index.Journal
		_, err = w.Index.Journal(ctx, last, base.Journal)
	} else {
		last, err = w.Index.MarkAt(ctx, base, origin.Started)
	}
	if errors.Is(err, catalog.ErrGone) {
		return fmt.Errorf("the index has taken changes since this export began, at %s, and no longer keeps them all; %s", began, discardAdvice)
	}
	in.include(last)
	return err
}

// builtSince reports whether the index has loaded rows that are newer than an export. No replay
// makes up for that, because the journal does not say whom a build has left out.
func builtSince(origin *manifest.Origin, own bool, loaded time.Time) bool {
	if own {
		return !loaded.Equal(origin.Index.Loaded)
	}
	// An export of files is of unknown age anyway, and a time in the future is a wrong clock's.
	return !origin.OfFiles && loaded.After(origin.Started) && !catalog.IsAhead(loaded)
}

// dateFiles dates the input that is not an export.
func (in *Input) dateFiles(ctx context.Context, w *workspace.Workspace, kind source.Kind, ages source.Ages) error {
	base := w.Draft.Base()
	if base == nil {
		return nil
	}
	// A batch from the same tick of the clock as a file counts as earlier.
	markAt := func(written time.Time) (shardfmt.JournalMark, error) {
		return w.Index.MarkAt(ctx, base, written.Add(time.Nanosecond))
	}
	if followsLog := len(base.Positions) > 0; followsLog && !ages.OldestFile.IsZero() {
		last, err := markAt(ages.OldestFile)
		if errors.Is(err, catalog.ErrGone) {
			return fmt.Errorf("the index follows a log, has taken changes since a file of %s was written, at %s, and no longer keeps them all; %s",
				kind, ages.OldestFile.UTC().Format(time.RFC3339), discardAdvice)
		} else if err != nil {
			return err
		}
		in.include(last)
	}
	if in.LastIncluded == nil || ages.Newest.IsZero() {
		return nil
	}
	last, err := markAt(ages.Newest)
	if errors.Is(err, catalog.ErrGone) {
		return nil // Even the newest file is older than every batch that will be replayed.
	}
	in.LastDisputed = max(in.LastDisputed, last.Sequence)
	return err
}

// include notes a part of the input that has the batches up to a mark.
func (in *Input) include(last shardfmt.JournalMark) {
	if in.LastIncluded == nil || last.Sequence < in.LastIncluded.Sequence {
		in.LastIncluded = &last
	}
	in.LastDisputed = max(in.LastDisputed, last.Sequence)
}

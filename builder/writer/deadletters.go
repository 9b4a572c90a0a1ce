package writer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tsute-search/tsute/builder/journal"
	"github.com/tsute-search/tsute/builder/workspace"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// letterSlack is how much earlier than a dead letter's time the journal is searched. The
// letter's time is by the follower's clock, and the journal's by the store's.
const letterSlack = time.Minute

// checkDeadLetters refuses corrected dead letters that could undo what has happened
// since they were set aside, such as a delete. A letter that only hides someone is safe.
func checkDeadLetters(ctx context.Context, w *workspace.Workspace, m *shardfmt.Manifest, letters []shardfmt.Change, setAside time.Time) error {
	const advice = "send what is true of them now instead"
	last, err := lastChanges(ctx, w.Index, m, letters, setAside.Add(-letterSlack))
	if errors.Is(err, catalog.ErrGone) {
		return search.Errorf(search.BadChange, "the dead letters are too old to tell whether they would undo a later change to the same people; %s", advice)
	} else if err != nil {
		return fmt.Errorf("reading the changes since the dead letters: %w", err)
	}
	isDeleted := func(id string) bool {
		return last[shardfmt.Subject{ID: id}].Op == shardfmt.Delete || last[shardfmt.Subject{Pair: shardfmt.Link, ID: id}].Op == shardfmt.UnlinkAll
	}
	for _, letter := range letters {
		later, changed := last[letter.Subject()]
		isRepeat := later.Op == letter.Op && bytes.Equal(later.Record, letter.Record) && later.EdgeWeight() == letter.EdgeWeight()
		// The person of a dead letter is withheld until it is corrected, so that is no later change.
		overtaken := changed && later.Op != shardfmt.Withhold && !isRepeat
		// A letter's time is in whole seconds.
		rebuilt := m.Loaded[journal.KindOf(letter).String()].Sub(setAside) > time.Second && !isRepeat
		if letter.MayShow() && (overtaken || rebuilt || isDeleted(letter.ID) || isDeleted(letter.To)) {
			return search.Errorf(search.BadChange, "the dead letter with a %s for %q would undo a later change or build; %s", letter.Op, letter.ID, advice)
		}
	}
	return checkPatchesApply(ctx, w, m, letters)
}

// checkPatchesApply refuses a corrected patch whose person is withheld. It would seem to
// bring them back, and do nothing.
func checkPatchesApply(ctx context.Context, w *workspace.Workspace, m *shardfmt.Manifest, letters []shardfmt.Change) error {
	patches := slices.DeleteFunc(slices.Clone(letters), func(c shardfmt.Change) bool { return c.Op != shardfmt.Patch })
	stored, err := w.Records(ctx, m, patches)
	if err != nil {
		return err
	}
	for _, patch := range patches {
		if stored[patch.ID] == nil {
			return search.Errorf(search.BadChange, "the dead letter with a patch for %q cannot bring that person back, since the index has no document of theirs to patch; make it a put of their whole document", patch.ID)
		}
	}
	return nil
}

// lastChanges returns the last change after a time to each document, edge and block
// of the people whom some letters are about.
func lastChanges(ctx context.Context, index *catalog.Index, m *shardfmt.Manifest, letters []shardfmt.Change, after time.Time) (map[shardfmt.Subject]shardfmt.Change, error) {
	mark, err := index.MarkAt(ctx, m, after)
	if err != nil {
		return nil, err
	}
	backlog, err := index.Journal(ctx, mark, m.Journal)
	if err != nil {
		return nil, err
	}
	people := map[string]bool{}
	for _, letter := range letters {
		people[letter.ID] = true
		people[letter.To] = true
	}
	last := map[shardfmt.Subject]shardfmt.Change{}
	for batches, err := range index.ReadBatches(ctx, backlog, journal.MaxBatchBytes/4) {
		if err != nil {
			return nil, err
		}
		for _, b := range batches {
			for _, c := range b.Changes {
				if !people[c.ID] {
					continue
				}
				last[c.Subject()] = c
				if c.Subject().Pair == shardfmt.Link && !m.Schema.Graph.Directed {
					c.ID, c.To = c.To, c.ID
					last[c.Subject()] = c
				}
			}
		}
	}
	return last, nil
}

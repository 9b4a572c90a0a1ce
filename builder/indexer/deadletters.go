package indexer

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

// letterSlack reaches back past the batch of a dead letter, although the follower's
// clock and the store's may differ.
const letterSlack = time.Minute

// checkDeadLetters refuses corrected dead letters that could undo what has happened
// since they were set aside, such as a delete.
func (w *work) checkDeadLetters(ctx context.Context, m *shardfmt.Manifest, letters []shardfmt.Change, setAside time.Time) error {
	const advice = "send what is true of them now instead"
	last, err := w.lastChanges(ctx, m, letters, setAside.Add(-letterSlack))
	if errors.Is(err, catalog.ErrGone) {
		return search.Errorf(search.BadChange, "the dead letters are too old to tell whether they would undo a later change to the same people; %s", advice)
	} else if err != nil {
		return err
	}
	isDeleted := func(id string) bool { return last[shardfmt.Subject{ID: id}].Op == shardfmt.Delete }
	for _, letter := range letters {
		later, changed := last[letter.Subject()]
		isRepeat := later.Op == letter.Op && bytes.Equal(later.Record, letter.Record)
		overtaken := changed && later.Op != shardfmt.Withhold && !isRepeat
		// A letter's time is in whole seconds.
		rebuilt := m.Loaded[kindOf(letter).String()].Sub(setAside) > time.Second && !isRepeat
		if letter.MayShow() && (overtaken || rebuilt || isDeleted(letter.ID) || isDeleted(letter.To)) {
			return search.Errorf(search.BadChange, "the dead letter with a %s for %q would undo a later change or build; %s", letter.Op, letter.ID, advice)
		}
	}
	return nil
}

// lastChanges returns the last change since a time to each document, edge and block
// of the people whom some letters are about.
func (w *work) lastChanges(ctx context.Context, m *shardfmt.Manifest, letters []shardfmt.Change, since time.Time) (map[shardfmt.Subject]shardfmt.Change, error) {
	mark, err := w.index.MarkAt(ctx, m, since)
	if err != nil {
		return nil, err
	}
	backlog, err := w.index.Journal(ctx, mark, m.Journal)
	if err != nil {
		return nil, err
	}
	people := map[string]bool{}
	for _, letter := range letters {
		people[letter.ID], people[letter.To] = true, true
	}
	last := map[shardfmt.Subject]shardfmt.Change{}
	for batches, err := range w.index.ReadBatches(ctx, backlog, MaxBatchBytes/4) {
		if err != nil {
			return nil, err
		}
		for _, b := range batches {
			for _, c := range b.Changes {
				if !people[c.ID] {
					continue
				}
				last[c.Subject()] = c
				if c.Op == shardfmt.Unlink && !m.Schema.Graph.Directed {
					c.ID, c.To = c.To, c.ID
					last[c.Subject()] = c
				}
			}
		}
	}
	return last, nil
}

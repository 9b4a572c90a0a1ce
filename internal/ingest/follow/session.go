package follow

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/tsute-search/tsute/builder/indexer"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
)

const (
	// gathering is how long a batch may grow while the log has more to give.
	gathering = time.Second
	// idleInterval spaces the commits that would only move the position. They let
	// a source drop what it wrote for other tables.
	idleInterval = 5 * time.Minute
)

// session is one opening of the log. One goroutine reads entries, a second parses
// them into a batch, and a third commits the batch before.
type session struct {
	*Follower
	log    changelog.Log
	schema *schema.Schema
	// lastCommit is when the last one started.
	lastCommit time.Time
	// opened and advanced tell a new fault from one that lasts.
	opened, advanced bool
}

// run returns nil only when it was to stop once caught up.
func (s *session) run(ctx context.Context) (err error) {
	head, err := s.Index.Head(ctx)
	if err != nil {
		return err
	}
	if s.isStale(head) {
		return errStale
	}
	position := head.Positions[s.Source.Name()]
	s.schema = head.Schema
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	source, err := s.Source.For(s.schema)
	if err != nil {
		return changelog.Fatal(err)
	}
	if s.log, err = source.Open(ctx, position); err != nil {
		return err
	}
	s.opened = true
	defer s.log.Close()
	if err := deadLetters(s.DeadLetters).takeBack(s.tag(position)); err != nil {
		return err
	}

	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	entries := make(chan reading)
	workers.Go(func() { s.read(ctx, entries) })
	return s.gather(ctx, &batch{from: position, to: position}, entries, &workers)
}

func (s *session) tag(position string) string {
	return batchTag(s.schema.Name, s.Source.Name(), position)
}

type reading struct {
	changelog.Entry
	err error
}

func (s *session) read(ctx context.Context, entries chan<- reading) {
	for {
		e, err := s.log.Next(ctx)
		select {
		case entries <- reading{e, err}:
		case <-ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

// gather fills batches and starts their commits. When reading ends, the whole
// transactions that have been read are committed first.
func (s *session) gather(ctx context.Context, b *batch, entries <-chan reading, workers *sync.WaitGroup) error {
	parser := newLineParser(s.schema, s.Source.Name(), s.commitLimit())
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	staleCheck := time.NewTicker(staleCheckPeriod)
	defer staleCheck.Stop()
	var committing chan error
	var ended bool
	var readErr error
	for {
		if committing == nil {
			if b.empty() {
				s.update(func(status *Status) { status.CaughtUp, status.Behind = b.caughtUp, b.behind })
			}
			switch wait, ok := s.due(b, ended); {
			case ok && wait <= 0:
				full, done := b, make(chan error, 1)
				b, committing, s.lastCommit = b.cut(), done, time.Now()
				workers.Go(func() { done <- s.commit(ctx, full) })
			case ended:
				return readErr
			case ok:
				alarm.Reset(wait)
			}
		}
		incoming := entries
		if ended || s.full(b) {
			incoming = nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-alarm.C:
		case <-staleCheck.C:
			// A commit looks for itself, and reports any fault of the store.
			if committing != nil {
				continue
			}
			if head, err := s.Index.Head(ctx); err == nil && s.isStale(head) {
				return errStale
			}
		case err := <-committing:
			if committing = nil; err != nil {
				return err
			}
		case r := <-incoming:
			if readErr = r.err; readErr == nil {
				b.add(r.Entry, parser.steps(r.Entry))
				parser.changes.NoticeIgnored(s.Source.Name(), s.Notice)
			}
			ended = readErr != nil || s.UntilCaughtUp && b.caughtUp
		}
	}
}

func (s *session) full(b *batch) bool { return b.bytes >= cmp.Or(s.batchBytes, defaultBatchBytes) }

func (s *session) commitLimit() int { return cmp.Or(s.commitBytes, indexer.MaxBatchBytes) }

// due says how long it is until a batch should be committed, if it has anything to commit.
func (s *session) due(b *batch, ended bool) (wait time.Duration, ok bool) {
	switch {
	case s.full(b):
		return 0, true
	case ended || !b.moves():
		return 0, b.moves()
	case b.whole == 0:
		return time.Until(s.lastCommit.Add(idleInterval)), true
	}
	wait = time.Until(s.lastCommit.Add(s.Interval))
	if !b.caughtUp {
		wait = max(wait, time.Until(b.began.Add(gathering)))
	}
	return wait, true
}

package follow

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/rowfmt"
	"github.com/tsute-search/tsute/shardfmt"
)

var (
	errSchemaChanged = errors.New("the index has a new schema, so reading on with that")
	errDeadLetters   = errors.New("writing dead letters")
	errMoved         = changelog.Fatalf("%w: is another tsute follow applying this log to this index?", writer.ErrPositionMoved)
)

// commit makes a batch durable, retrying faults of the store, and then acknowledges it to the log.
func (s *session) commit(ctx context.Context, b *batch) error {
	c := committer{session: s, batch: b}
	// These three call for a new session, not for another attempt.
	if err := s.retry(ctx, func() error { return c.try(ctx) }, errSchemaChanged, errStale, errDeadLetters); err != nil {
		return err
	}
	misfits := misfitsOf(b.steps)
	if len(misfits) > 0 && s.Status().Misfits == 0 {
		s.Notice(fmt.Sprintf("warning: lines that do not fit go to %s, and whoever they are about is out of search until a put fits; the first is %v", s.DeadLetters, misfits[0]))
	}
	s.update(func(status *Status) {
		status.Changes += int64(len(b.steps) - len(misfits))
		status.Misfits += int64(len(misfits))
		status.Generation = c.generation
		b.reportProgress(status)
		if !b.at.IsZero() {
			status.Lag = max(0, time.Since(b.at))
		}
	})
	if b.to == b.from {
		return nil
	}
	s.advanced = true
	return s.log.Acknowledge(ctx, b.to)
}

// committer remembers what earlier attempts at committing one batch have done.
type committer struct {
	*session
	*batch
	// sent is set once the dead letters are written and the index has been given the batch.
	sent       bool
	generation string
}

func (c *committer) try(ctx context.Context) error {
	head, err := c.Index.Head(ctx)
	if err != nil {
		return err
	}
	name := c.Source.Name()
	switch position := head.Positions[name]; {
	case c.sent && position == c.to && c.to != c.from:
		// An earlier attempt succeeded, and only its reply was lost.
		c.generation = fmt.Sprint(head.Generation)
		return nil
	case position != c.from:
		return errMoved
	case c.isStale(head):
		return errStale
	case !reflect.DeepEqual(head.Schema, c.schema):
		return errSchemaChanged
	}
	if !c.sent {
		if err := c.writeLetters(misfitsOf(c.steps)); err != nil {
			return err
		}
	}
	c.sent = true
	for {
		err := c.send(ctx)
		if !search.HasCode(err, search.LimitExceeded) {
			return err
		}
		// One document too many or too large must not hold up the log, so find those at fault and send the rest.
		misfits, findErr := refusePastLimit(head, c.steps, err)
		if findErr != nil {
			return findErr
		}
		if len(misfits) == 0 {
			return err
		}
		if err := c.writeLetters(misfits); err != nil {
			return err
		}
	}
}

func (c *committer) writeLetters(misfits []*rowfmt.Error) error {
	if len(misfits) == 0 {
		return nil
	}
	if err := deadLetters(c.DeadLetters).add(c.tag(c.from), misfits); err != nil {
		return fmt.Errorf("%w: %w", errDeadLetters, err)
	}
	return nil
}

// send gives the index the batch, in parts if it is more than the index takes at
// once. The position moves with the last part.
func (c *committer) send(ctx context.Context) error {
	parts := split(changesOf(c.steps), c.commitLimit())
	for i, changes := range parts {
		part := writer.Batch{Schema: c.schema, Changes: changes, Source: c.Source.Name(), From: c.from, To: c.from}
		if i == len(parts)-1 {
			part.To = c.to
		}
		applied, err := c.Index.Commit(ctx, part)
		if errors.Is(err, writer.ErrPositionMoved) {
			return errMoved
		} else if err != nil {
			return err
		}
		c.generation = applied.Generation
	}
	return nil
}

// split returns one or more runs of changes, each of at most limit bytes.
func split(changes []shardfmt.Change, limit int) [][]shardfmt.Change {
	var parts [][]shardfmt.Change
	start, size := 0, 0
	for i := range changes {
		if size+changes[i].Size() > limit {
			parts = append(parts, changes[start:i])
			start = i
			size = 0
		}
		size += changes[i].Size()
	}
	return append(parts, changes[start:])
}

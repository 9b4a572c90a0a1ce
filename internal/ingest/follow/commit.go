package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/tsute-search/tsute/builder/indexer"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/shardfmt"
)

var (
	errSchemaChanged = errors.New("the index has a new schema, so reading on with that")
	errMoved         = changelog.Fatal(fmt.Errorf("%w: is another tsute follow applying this log to this index?", indexer.ErrPositionMoved))
)

// commit makes a batch durable, through faults of the store, and then tells the log.
func (s *session) commit(ctx context.Context, b *batch) error {
	c := attempts{session: s, batch: b}
	for failures := 0; ; failures++ {
		err := c.try(ctx)
		if err == nil {
			break
		}
		if errors.Is(err, errSchemaChanged) || errors.Is(err, errStale) || errors.Is(err, errDeadLetters) {
			return err
		}
		if err := s.pause(ctx, failures, err); err != nil {
			return err
		}
	}
	misfits := misfitsOf(b.steps)
	if len(misfits) > 0 && s.Status().Misfits == 0 {
		s.Notice(fmt.Sprintf("warning: lines that do not fit go to %s, and whoever they are about is out of search until a put fits; the first is %v", s.DeadLetters, misfits[0]))
	}
	s.update(func(status *Status) {
		status.Changes += int64(len(b.steps) - len(misfits))
		status.Misfits += int64(len(misfits))
		status.Generation, status.CaughtUp, status.Behind = c.generation, b.caughtUp, b.behind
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

var errDeadLetters = errors.New("writing dead letters")

// attempts are those at committing one batch.
type attempts struct {
	*session
	*batch
	// sent is set once the index has been given the batch.
	sent       bool
	generation string
}

func (c *attempts) try(ctx context.Context) error {
	head, err := c.Index.Head(ctx)
	if err != nil {
		return err
	}
	name := c.Source.Name()
	switch position := head.Positions[name]; {
	case c.sent && position == c.to && c.to != c.from:
		// Only the reply was lost.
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
	err = c.send(ctx)
	if !search.HasCode(err, search.LimitExceeded) {
		return err
	}
	misfits, findErr := refuseNewPartitions(head, c.steps)
	if findErr != nil || len(misfits) == 0 {
		return cmp.Or(findErr, err)
	}
	if err := c.writeLetters(misfits); err != nil {
		return err
	}
	return c.send(ctx)
}

func (c *attempts) writeLetters(misfits []*source.RowError) error {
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
func (c *attempts) send(ctx context.Context) error {
	parts := split(changesOf(c.steps), c.commitLimit())
	for i, changes := range parts {
		part := indexer.Batch{Schema: c.schema, Changes: changes, Source: c.Source.Name(), From: c.from, To: c.from}
		if i == len(parts)-1 {
			part.To = c.to
		}
		applied, err := c.Index.Commit(ctx, part)
		if errors.Is(err, indexer.ErrPositionMoved) {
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

func (f *Follower) update(change func(*Status)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.status)
}

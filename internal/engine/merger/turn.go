package merger

import (
	"context"
	"errors"
	"time"

	"github.com/tsute-search/tsute/internal/base/admission"
	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
)

// answerInTurn answers the call when its turn comes.
func (c *call) answerInTurn(ctx context.Context) (result *search.Result, err error) {
	defer c.begin(tally.Documents) // ends the last phase, whichever that was
	c.begin(tally.Queue)
	err = c.merger.inTurn(ctx, c.viewerID, func() (err error) {
		result, err = c.answer(ctx)
		return err
	})
	return result, err
}

// inTurn is the way into the queue, for whatever reads an index on a caller's behalf.
func (m *Merger) inTurn(ctx context.Context, viewer string, work func() error) error {
	err := m.queue.Do(ctx, viewer, work)
	if errors.Is(err, admission.ErrFull) {
		return &search.Error{Code: search.Overloaded, Message: "the server has more searches than it can answer; try again in a second"}
	}
	return err
}

// begin ends the phase that the call is in.
func (c *call) begin(next tally.Phase) {
	elapsed := time.Since(c.start)
	c.timing.Phases[c.phase] = elapsed - c.phaseBegan
	c.phase, c.phaseBegan = next, elapsed
}

// searchShard asks one shard, and notes how that went.
func (c *call) searchShard(ctx context.Context, shard searcher.Shard, r *searcher.Request, note *tally.Shard) (*searcher.Reply, error) {
	began := time.Since(c.start)
	reply, err := c.merger.config.Searchers.Search(ctx, shard, r)
	*note = tally.Shard{Number: shard.Number, Segments: len(shard.Segments), Took: time.Since(c.start) - began, Failed: err != nil}
	return reply, err
}

package merger

import (
	"context"
	"errors"
	"time"

	"github.com/tsute-search/tsute/internal/base/admission"
	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// answerInTurn waits in the queue, and then answers the call.
func (c *call) answerInTurn(ctx context.Context) (result *search.Result, err error) {
	defer c.begin(tally.Documents) // ends the last phase, whichever that was
	c.begin(tally.Queue)
	err = c.merger.inTurn(ctx, c.viewerID, func() (err error) {
		result, err = c.answer(ctx)
		return err
	})
	return result, err
}

// inTurn runs work when the queue admits it. Whatever reads an index on a caller's
// behalf goes through here, so that Config.MaxSearches bounds all of it.
func (m *Merger) inTurn(ctx context.Context, viewer string, work func() error) error {
	err := m.queue.Do(ctx, viewer, work)
	if errors.Is(err, admission.ErrFull) {
		return &search.Error{Code: search.Overloaded, Message: "the server has more searches than it can answer; try again in a second"}
	}
	return err
}

// begin records the time of the phase that the call is in, and starts the next.
func (c *call) begin(next tally.Phase) {
	elapsed := time.Since(c.start)
	c.timing.Phases[c.phase] = elapsed - c.phaseBegan
	c.phase = next
	c.phaseBegan = elapsed
}

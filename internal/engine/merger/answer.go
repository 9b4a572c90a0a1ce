package merger

import (
	"context"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// answerInTurn waits in the queue, and then answers the call.
func (c *call) answerInTurn(ctx context.Context) (result *search.Result, err error) {
	err = c.inTurn(ctx, func() (err error) {
		result, err = c.answer(ctx)
		return err
	})
	return result, err
}

// inTurn runs a call's phases when the queue admits it, and times the wait as a phase too.
func (c *call) inTurn(ctx context.Context, phases func() error) error {
	defer c.begin(tally.Documents) // ends the last phase, whichever that was
	c.begin(tally.Queue)
	return c.merger.inTurn(ctx, c.viewerID, phases)
}

// answer runs the phases of a search.
func (c *call) answer(ctx context.Context) (*search.Result, error) {
	c.begin(tally.Viewer)
	viewer, err := c.viewer(ctx)
	if err != nil {
		return nil, err
	}
	if c.current, err = c.viewCurrent(ctx); err != nil {
		return nil, err
	}
	if viewer.SecondDegree, err = c.secondDegree(ctx, viewer); err != nil {
		return nil, err
	}
	c.begin(tally.Shards)
	reply, more, err := c.askShards(ctx, viewer.Viewer)
	if err != nil {
		return nil, err
	}
	result := &search.Result{Total: reply.Total}
	if result.Facets, err = c.facets(reply); err != nil {
		return nil, err
	}
	if c.request.Explain {
		result.Explain = &search.Effort{ShardsAsked: len(c.timing.Shards), Shards: len(c.shards)}
	}
	c.begin(tally.Mutual)
	connections, err := c.connect(ctx, viewer, reply)
	if err != nil {
		return nil, err
	}
	c.begin(tally.Documents)
	shown, err := c.fillPage(ctx, result, reply.Hits, connections)
	if err != nil {
		return nil, err
	}
	slices.Sort(c.missing)
	result.Missing = slices.Compact(c.missing)
	c.next.Passed += int64(shown)
	// A partial answer gets no cursor, since the next page would skip the missing hits.
	if (more || shown < len(reply.Hits)) && len(result.Missing) == 0 && c.room() > 0 {
		result.Next, err = c.sealCursor(reply.Hits[shown-1].Key)
	}
	return result, err
}

// begin records the time of the phase that the call is in, and starts the next.
func (c *call) begin(next tally.Phase) {
	elapsed := time.Since(c.start)
	c.timing.Phases[c.phase] = elapsed - c.phaseBegan
	c.phase = next
	c.phaseBegan = elapsed
}

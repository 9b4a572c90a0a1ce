package merger

import (
	"context"
	"slices"
	"time"

	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/engine/searcher"
)

// answerInTurn waits in the queue, and then answers the call.
func (c *call) answerInTurn(ctx context.Context) (result *search.Result, err error) {
	err = c.inTurn(ctx, func() (err error) {
		result, err = c.answer(ctx)
		return err
	})
	return result, err
}

// inTurn checks a call and runs its phases when the queue admits it. It times the wait as a phase too.
func (c *call) inTurn(ctx context.Context, phases func() error) error {
	defer c.begin(tally.Documents) // ends the last phase, whichever that was
	c.begin(tally.Queue)
	return c.merger.inTurn(ctx, c.viewerID, func() error {
		c.begin(tally.Prepare)
		if err := c.check(ctx); err != nil {
			return err
		}
		return phases()
	})
}

// findings are what the phases of a search hand on to the next.
type findings struct {
	viewer viewer
	reply  *searcher.Reply
	// more says that other hits follow those of the reply.
	more        bool
	connections []*search.Connection
}

// answer runs the phases of a search.
func (c *call) answer(ctx context.Context) (_ *search.Result, err error) {
	var f findings
	c.begin(tally.Viewer)
	if f.viewer, err = c.meetViewer(ctx); err != nil {
		return nil, err
	}
	c.begin(tally.Shards)
	if f.reply, f.more, err = c.askShards(ctx, f.viewer.Viewer); err != nil {
		return nil, err
	}
	c.begin(tally.Mutual)
	if f.connections, err = c.connect(ctx, f.viewer, f.reply); err != nil {
		return nil, err
	}
	c.begin(tally.Documents)
	return c.compose(ctx, &f)
}

// meetViewer works out all that the shards have to be told of the viewer.
func (c *call) meetViewer(ctx context.Context) (v viewer, err error) {
	if v, err = c.viewer(ctx); err != nil {
		return v, err
	}
	if c.current, err = c.viewCurrent(ctx); err != nil {
		return v, err
	}
	v.SecondDegree, err = c.secondDegree(ctx, v)
	return v, err
}

// compose makes the result of what was found.
func (c *call) compose(ctx context.Context, f *findings) (result *search.Result, err error) {
	result = &search.Result{Total: f.reply.Total, Index: c.index, Generation: c.nameUnder(c.name)}
	if result.Facets, err = c.facets(f.reply); err != nil {
		return nil, err
	}
	if result.Stats, err = c.stats(f.reply); err != nil {
		return nil, err
	}
	if c.request.Explain {
		result.Explain = &search.Effort{ShardsAsked: len(c.timing.Shards), Shards: len(c.shards)}
	}
	shown, err := c.fillPage(ctx, result, f.reply.Hits, f.connections)
	if err != nil {
		return nil, err
	}
	slices.Sort(c.missing)
	result.Missing = slices.Compact(c.missing)
	c.next.Passed += int64(shown)
	// A partial answer gets no cursor, since the next page would skip the missing hits.
	if (f.more || shown < len(f.reply.Hits)) && len(result.Missing) == 0 && c.room() > 0 {
		result.Next, err = c.sealCursor(f.reply.Hits[shown-1].Key)
	}
	return result, err
}

// stopwatch times the phases of a request.
type stopwatch struct {
	start      time.Time
	phase      tally.Phase
	phaseBegan time.Duration // since start
	timing     tally.Timing
}

// begin records the time of the phase that the request is in, and starts the next.
func (s *stopwatch) begin(next tally.Phase) {
	elapsed := time.Since(s.start)
	s.timing.Phases[s.phase] += elapsed - s.phaseBegan
	s.phase = next
	s.phaseBegan = elapsed
}

// tookMS is the time so far.
func (s *stopwatch) tookMS() float64 { return tally.Milliseconds(time.Since(s.start)) }

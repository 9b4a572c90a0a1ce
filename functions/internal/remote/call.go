package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/tsute-search/tsute/internal/base/pause"
	"github.com/tsute-search/tsute/internal/base/tally"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// Each failure counts some strikes against a slot, and a call leaves a slot that
// is out. A throttle of the whole account counts none, as the replica shares it.
const (
	reservedStrikes = 1
	errorStrikes    = 2
	hangStrikes     = 4
	strikesToBeOut  = 4

	firstBackoff = 40 * time.Millisecond
	maxBackoff   = time.Second
)

// call is one question on its way to an answer.
type call struct {
	*Client
	question    []byte
	places      [2]*slot // home and replica
	attemptTime time.Duration
	// brief is set while the answer is expected as soon as most are. Only then
	// is slowness a reason to hedge.
	brief bool
}

// page tries the home and the replica until one answers, both are out, or time is.
func (k *call) page(ctx context.Context, offset int) (*response, error) {
	var strikes [2]int
	var failure error
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		at, err := k.enter(ctx, strikes)
		if err != nil {
			return nil, cmp.Or(failure, fmt.Errorf("waiting to call a searcher: %w", err))
		}
		if failure != nil {
			tally.From(ctx).Retries.Add(1)
		}
		out, err := k.attempt(ctx, k.places[at], k.places[1-at], offset)
		over := isFinal(err) || ctx.Err() != nil
		if !over {
			if strikes[at] += strikesFor(err); strikes[at] >= strikesToBeOut {
				k.places[at].bench() // before the next in line can enter
			}
		}
		k.places[at].turn.Release(1)
		if over || min(strikes[0], strikes[1]) >= strikesToBeOut {
			return out, err
		}
		failure = err
		if pause.For(ctx, rand.N(backoff)) != nil {
			return nil, failure
		}
	}
}

// enter waits for a turn at the best place, which may change meanwhile.
func (k *call) enter(ctx context.Context, strikes [2]int) (at int, err error) {
	for {
		at = k.pick(strikes)
		turn := k.places[at].turn
		if err := turn.Acquire(ctx, 1); err != nil {
			return 0, err
		}
		if k.pick(strikes) == at {
			return at, nil
		}
		turn.Release(1)
	}
}

// pick prefers the home, whose cache is the warmer.
func (k *call) pick(strikes [2]int) int {
	switch {
	case strikes[0] >= strikesToBeOut:
		return 1
	case strikes[1] < strikesToBeOut && k.places[0].isBenched() && !k.places[1].isBenched():
		return 1
	default:
		return 0
	}
}

// isFinal reports whether an outcome would be the same from any searcher.
func isFinal(err error) bool {
	known, ok := errors.AsType[*search.Error](err)
	return err == nil || ok && known.Code != search.Unavailable
}

func strikesFor(err error) int {
	switch {
	case errors.Is(err, errThrottled):
		return 0
	case errors.Is(err, errReserved):
		return reservedStrikes
	case errors.Is(err, context.DeadlineExceeded):
		return hangStrikes
	default:
		return errorStrikes
	}
}

// attempt invokes a slot and, if that is slow, the spare too. The first answer wins.
func (k *call) attempt(ctx context.Context, s, spare *slot, offset int) (*response, error) {
	ctx, cancel := context.WithTimeout(ctx, k.attemptTime)
	defer cancel()

	var hedging sync.WaitGroup
	var hedged *response
	if patience, warm := s.patience(); warm && k.brief {
		hedging.Go(func() {
			if hedged = k.hedge(ctx, patience, spare, offset); hedged != nil {
				cancel()
			}
		})
	}
	out, err := k.timed(ctx, s, offset)
	cancel()
	if hedging.Wait(); err != nil && hedged != nil {
		return hedged, nil
	}
	return out, err
}

// hedge returns nil if it was not needed, could not be afforded, or failed. It
// waits in no line, or it would come too late: only its budget bounds it.
func (k *call) hedge(ctx context.Context, after time.Duration, s *slot, offset int) *response {
	select {
	case <-time.After(after):
	case <-ctx.Done():
		return nil
	}
	if !k.hedges.spend() {
		return nil
	}
	tally.From(ctx).Hedges.Add(1)
	out, _ := k.timed(ctx, s, offset)
	return out
}

// timed invokes a slot, and learns from an answer how long one takes.
func (k *call) timed(ctx context.Context, s *slot, offset int) (*response, error) {
	start := time.Now()
	out, err := invoke(ctx, k.lambda, s.function, request{Question: k.question, Offset: offset})
	if err == nil && k.brief {
		s.answered(time.Since(start))
		k.hedges.earn()
	}
	return out, err
}

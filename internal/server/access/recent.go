package access

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const readTimeout = 5 * time.Second

// recent is a copy of something kept elsewhere, renewed by whichever request
// finds it too old.
type recent[T any] struct {
	read func(context.Context) (T, error)
	// pause is the least time between two reads, whatever callers ask for.
	pause time.Duration

	latest atomic.Pointer[reading[T]]

	// turn is held while reading, and guards tried and err. Unlike a mutex, it
	// lets a waiting request leave when its caller does.
	turn  *semaphore.Weighted
	tried time.Time
	err   error
}

func newRecent[T any](pause time.Duration, read func(context.Context) (T, error)) *recent[T] {
	return &recent[T]{read: read, pause: pause, turn: semaphore.NewWeighted(1)}
}

type reading[T any] struct {
	value T
	at    time.Time
}

// get returns a copy younger than maxAge, or else the outcome of a new read.
// During a pause the last read stands in for that.
func (r *recent[T]) get(ctx context.Context, now func() time.Time, maxAge time.Duration) (value T, err error) {
	if latest := r.latest.Load(); latest != nil && within(latest.at, now(), maxAge) {
		return latest.value, nil
	}
	if err := r.turn.Acquire(ctx, 1); err != nil {
		return value, err
	}
	defer r.turn.Release(1)
	if start := now(); !within(r.tried, start, r.pause) {
		// Others share the outcome, so this caller's leaving must not decide it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
		defer cancel()
		if value, r.err = r.read(ctx); r.err == nil {
			r.latest.Store(&reading[T]{value, start})
		}
		r.tried = now()
	}
	if r.err != nil {
		return value, r.err
	}
	return r.latest.Load().value, nil
}

// within goes by the wall clock, as the monotonic one may stop while a machine
// is suspended.
func within(then, now time.Time, d time.Duration) bool {
	age := now.Round(0).Sub(then)
	return 0 <= age && age < d
}

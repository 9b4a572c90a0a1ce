package retry

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestWaitsDoubleUpToTheirBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waits []time.Duration
		p := Policy{FirstWait: time.Second, MaxWait: 8 * time.Second, Attempts: 7}
		p.Notify = func(_ error, wait time.Duration) { waits = append(waits, wait) }
		if err := p.Do(t.Context(), func() error { return io.EOF }); !errors.Is(err, io.EOF) || len(waits) != 6 {
			t.Fatalf("got %v after %d waits", err, len(waits))
		}
		for i, seconds := range []time.Duration{1, 2, 4, 8, 8, 8} {
			if mean := seconds * time.Second; waits[i] < mean/2 || waits[i] > mean*3/2 {
				t.Errorf("wait %d is %v, want about %v", i, waits[i], mean)
			}
		}
	})
}

func TestStopsAtSuccessOrAFinalError(t *testing.T) {
	p := Policy{If: func(err error) bool { return errors.Is(err, io.EOF) }}
	for _, last := range []error{nil, io.ErrClosedPipe} {
		script, calls := []error{io.EOF, io.EOF, last}, 0
		err := p.Do(t.Context(), func() error {
			calls++
			return script[calls-1]
		})
		if !errors.Is(err, last) || calls != len(script) {
			t.Errorf("got %v after %d calls, want %v", err, calls, last)
		}
	}
}

func TestOnlyTheContextEndsUnboundedAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
		defer cancel()
		err := Policy{FirstWait: time.Second, MaxWait: time.Minute}.Do(ctx, func() error { return io.EOF })
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

package access

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestWaitingForAReadEndsWithTheCaller(t *testing.T) {
	reading := make(chan struct{})
	r := newCached(time.Hour, func(ctx context.Context) (int, error) {
		close(reading)
		<-ctx.Done()
		return 0, ctx.Err()
	})
	go func() { _, _ = r.get(t.Context(), time.Now, 0) }()
	<-reading
	ctx, leave := context.WithCancel(t.Context())
	leave()
	if _, err := r.get(ctx, time.Now, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

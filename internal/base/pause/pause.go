// Package pause is a sleep that a context can cut short. It is for polling: a loop that
// tries failed work again uses package retry.
package pause

import (
	"context"
	"time"
)

// For waits for d, or gives ctx's error if that ends first.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

package forge

import (
	"context"
	"time"
)

// Clock is the time by which requests are paced.
type Clock interface {
	Now() time.Time
	// SleepUntil returns early, with the context's error, if the context ends.
	SleepUntil(ctx context.Context, t time.Time) error
}

// SystemClock is the real time.
type SystemClock struct{}

// Now implements Clock.
func (SystemClock) Now() time.Time { return time.Now() }

// SleepUntil implements Clock.
func (SystemClock) SleepUntil(ctx context.Context, t time.Time) error {
	select {
	case <-time.After(time.Until(t)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

package objstore

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second
)

// throttled is the error of a server that answers, but asks to be tried later. It matches [ErrUnavailable].
type throttled struct{ unavailable }

// patiently makes a request, and makes it again for as long as the server is throttling, up to the service's patience.
// Once that has run out, calls fail without waiting until the server relents, so that a long outage is soon reported.
func (b *bucket) patiently(ctx context.Context, request func() error) error {
	var deadline time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := b.explain(ctx, request())
		if _, busy := errors.AsType[throttled](err); !busy {
			b.overloaded.Store(false)
			return err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(b.patience)
		}
		if b.overloaded.Load() || time.Now().After(deadline) {
			b.overloaded.Store(true)
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(pause/2 + rand.N(pause)):
		}
	}
}

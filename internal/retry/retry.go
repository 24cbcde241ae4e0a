// Package retry tries users' functions again, and tells the errors that may pass from those that will not.
package retry

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

// Passing marks an error that says nothing about the record, and so must never make it a bad one.
type Passing struct{ Err error }

func (e Passing) Error() string { return e.Err.Error() }
func (e Passing) Unwrap() error { return e.Err }

// IsPassing reports whether err is, or wraps, a [Passing].
func IsPassing(err error) bool { return errors.As(err, new(Passing)) }

// Policy says how often to try again, and after which pauses.
type Policy struct {
	Retries int
	// First is the pause before the first retry. Each later one is twice as long, up to Longest.
	First, Longest time.Duration
}

// Decoding is the policy for decoders. Its pauses add up to about half a minute.
var Decoding = Policy{Retries: 9, First: 100 * time.Millisecond, Longest: 10 * time.Second}

// Pause waits before the retry with this number, which starts at 0. It returns false if ctx ends first.
// An error with the method RetryAfter() time.Duration can lengthen the pause, up to Longest.
func (p Policy) Pause(ctx context.Context, retry int, cause error) bool {
	timer := time.NewTimer(p.pause(retry, cause))
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

func (p Policy) pause(retry int, cause error) time.Duration {
	pause := p.Longest
	if p.First <= p.Longest>>retry {
		pause = p.First << retry
	}
	// Calls that failed together should not come back together.
	pause -= rand.N(pause/4 + 1)
	var asking interface{ RetryAfter() time.Duration }
	if errors.As(cause, &asking) {
		pause = max(pause, min(asking.RetryAfter(), p.Longest))
	}
	return pause
}

// WhilePassing takes the error that try has returned, and calls try again for as long as that is a [Passing] one.
// It returns the last error, which is still Passing if the retries have run out or ctx has ended.
func (p Policy) WhilePassing(ctx context.Context, err error, try func() error) error {
	for retry := 0; retry < p.Retries && IsPassing(err) && p.Pause(ctx, retry, err); retry++ {
		err = try()
	}
	return err
}

package objstore

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second
)

// Unavailable is a message that matches [ErrUnavailable].
type Unavailable string

func (u Unavailable) Error() string      { return string(u) }
func (Unavailable) Is(target error) bool { return target == ErrUnavailable }

// Throttled is the error of a server that answers, but asks to be tried later. It matches [ErrUnavailable].
type Throttled string

func (t Throttled) Error() string      { return string(t) }
func (Throttled) Is(target error) bool { return target == ErrUnavailable }

// A Pacer waits for one server while it throttles.
type Pacer struct {
	patience time.Duration
	// overloaded means that the server has been throttling for longer than the patience.
	overloaded atomic.Bool
}

// NewPacer returns one for a server that has not throttled yet.
func NewPacer() *Pacer { return &Pacer{patience: patience} }

// Patiently makes a request, and makes it again for as long as it is [Throttled], up to the pacer's patience.
// Once that has run out, calls fail without waiting until the server relents, so that a long outage is soon reported.
func (p *Pacer) Patiently(ctx context.Context, request func() error) error {
	var deadline time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := request()
		if _, busy := errors.AsType[Throttled](err); !busy {
			p.overloaded.Store(false)
			return err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(p.patience)
		}
		if p.overloaded.Load() || time.Now().After(deadline) {
			p.overloaded.Store(true)
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(pause/2 + rand.N(pause)):
		}
	}
}

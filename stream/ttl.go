package stream

import (
	"fmt"
	"time"

	"github.com/weirstream/weir/statebackend"
)

// A StateOption adjusts a keyed state.
type StateOption struct {
	apply func(*statebackend.Spec) error
}

// A TTLOption says how [TTL] measures and enforces age.
type TTLOption int

// The options of [TTL], in pairs. The first of each pair is the default.
const (
	// OnCreateAndWrite starts a value's life anew when it is written.
	OnCreateAndWrite TTLOption = iota + 1
	// OnReadAndWrite starts it anew when it is read too, which makes each read cost a write.
	OnReadAndWrite

	// NeverReturnExpired hides a value from the moment that it expires.
	NeverReturnExpired
	// ReturnExpiredIfNotCleanedUp shows it until it is removed, which suits a cache.
	ReturnExpiredIfNotCleanedUp

	// OnProcessingTime measures age by the clock.
	OnProcessingTime
	// OnEventTime measures age by event time, so that a backfill agrees with a live run.
	OnEventTime
)

// TTL lets a keyed state expire d after it was last written: a value as a whole, a list or map by element.
// Expired state is removed even if its key never returns. TTL may be added, changed or removed between
// runs. By default state is kept until it is cleared.
func TTL(d time.Duration, options ...TTLOption) StateOption {
	return StateOption{func(spec *statebackend.Spec) error {
		if d <= 0 {
			return fmt.Errorf("its TTL is %v, and must be positive", d)
		}
		spec.TTL = statebackend.TTL{Duration: d}
		for _, option := range options {
			switch option {
			case OnCreateAndWrite, OnReadAndWrite:
				spec.TTL.RefreshOnRead = option == OnReadAndWrite
			case NeverReturnExpired, ReturnExpiredIfNotCleanedUp:
				spec.TTL.ReturnExpired = option == ReturnExpiredIfNotCleanedUp
			case OnProcessingTime, OnEventTime:
				spec.TTL.EventTime = option == OnEventTime
			default:
				return fmt.Errorf("%d is not an option of TTL", option)
			}
		}
		return nil
	}}
}

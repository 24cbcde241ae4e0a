// Package eventtime holds the engine's notion of time: nanoseconds since the Unix epoch.
//
// A watermark W promises that no record at or before W follows. A timer at T is due once W >= T.
package eventtime

import (
	"math"
	"time"
)

const (
	// None is the time of a record that has none, and the watermark before any promise.
	None int64 = math.MinInt64
	// End is the watermark after the last record. As a deadline it means never.
	End int64 = math.MaxInt64
)

var earliest, latest = time.Unix(0, None+1), time.Unix(0, End-1)

// InRange reports whether t is representable, which holds for the years 1678 to 2261.
func InRange(t time.Time) bool { return isWellInRange(t) || !t.Before(earliest) && !t.After(latest) }

// isWellInRange settles nearly all times with less work than comparing them takes.
func isWellInRange(t time.Time) bool {
	const seconds = End / int64(time.Second)
	return -seconds < t.Unix() && t.Unix() < seconds
}

// FromTime converts t, clamping it to the representable range.
func FromTime(t time.Time) int64 {
	switch {
	case isWellInRange(t):
	case t.Before(earliest):
		return None + 1
	case t.After(latest):
		return End - 1
	}
	return t.UnixNano()
}

// ToTime converts t to UTC. None becomes the zero time.
func ToTime(t int64) time.Time {
	if t == None {
		return time.Time{}
	}
	return time.Unix(0, t).UTC()
}

// Add moves t by d without overflowing. None and End stay what they are.
func Add(t int64, d time.Duration) int64 {
	sum := t + int64(d)
	switch {
	case t == None || t == End:
		return t
	case d > 0 && (sum < t || sum == End):
		return End - 1
	case d < 0 && sum > t:
		return None
	}
	return sum
}

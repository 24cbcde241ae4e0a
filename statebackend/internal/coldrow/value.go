package coldrow

import (
	"time"

	"github.com/weirstream/weir/internal/eventtime"
)

// Clock says which time a stamp is in.
type Clock uint8

// The clocks.
const (
	NoClock Clock = iota
	ProcessingClock
	EventClock
)

// Value is a parsed row value, or one element of a list segment.
//
// A segment's payload is a sequence of fields, each holding an element in this same form,
// and the segment's own stamp is the latest of theirs.
type Value struct {
	Clock   Clock
	Stamp   int64
	Payload []byte
}

// AppendHeader appends what precedes a payload.
func AppendHeader(dst []byte, clock Clock, stamp int64) []byte {
	if clock == NoClock || stamp == eventtime.None {
		return append(dst, byte(NoClock))
	}
	return AppendTime(append(dst, byte(clock)), stamp)
}

// ParseValue splits a row value.
func ParseValue(b []byte) (v Value, err error) {
	if len(b) == 0 || Clock(b[0]) > EventClock {
		return v, ErrMalformed
	}
	v = Value{Clock: Clock(b[0]), Stamp: eventtime.None, Payload: b[1:]}
	if v.Clock != NoClock {
		v.Stamp, v.Payload, err = cutTime(v.Payload)
	}
	return v, err
}

// CutElement takes the first element off the payload of a list segment.
func CutElement(payload []byte) (element Value, rest []byte, err error) {
	field, rest, err := CutField(payload)
	if err != nil {
		return element, nil, err
	}
	element, err = ParseValue(field)
	return element, rest, err
}

// Expiry is a state's time to live. Its zero value keeps everything.
type Expiry struct {
	TTL   time.Duration `json:"ttl"`
	Clock Clock         `json:"clock"`
	// Since is when the state began to expire by this clock, and stands in for the stamp of older values.
	Since int64 `json:"since"`
}

// StampOf returns v's stamp, or eventtime.None if it has none by this clock.
func (x *Expiry) StampOf(v Value) int64 {
	if v.Clock != x.Clock {
		return eventtime.None
	}
	return v.Stamp
}

// Effective returns the time from which the age of a value with this stamp counts.
func (x *Expiry) Effective(stamp int64) int64 {
	if stamp == eventtime.None {
		return x.Since
	}
	return stamp
}

// Expired reports whether a value with this stamp has expired at now.
func (x *Expiry) Expired(stamp, now int64) bool {
	stamp = x.Effective(stamp)
	return x.Clock != NoClock && stamp != eventtime.None && eventtime.Add(stamp, x.TTL) <= now
}

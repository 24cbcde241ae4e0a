// Package coldrow is the stored form of keyed state. It cannot change without a new checkpoint format.
//
//	key:   [group:2][state:2][id][tail]       a value, a map entry or a list segment
//	       [group:2][domain:2][time:8][id]    a timer
//	id:    [length][key][length][namespace]   lengths are uvarints
//	value: [clock:1][stamp:8 unless the clock is 0][payload]
//
// The tail is empty for a value, the canonical key of a map entry, or a list segment's number.
// All functions are pure, and parsers take any bytes.
package coldrow

import (
	"bytes"
	"encoding/binary"
	"errors"
)

const (
	// FirstState is the lowest state ID. The two below it hold event-time and processing-time timers.
	FirstState = 2
	// PrefixLen is the length of a key's group and state.
	PrefixLen = 4
)

// TimerNames holds the names by which people see the two IDs of timers.
var TimerNames = [FirstState]string{"(event-time timers)", "(processing-time timers)"}

// ErrMalformed is the error for bytes that are no row.
var ErrMalformed = errors.New("a stored row is malformed")

// GroupStart returns the key below all rows of a key group.
func GroupStart(group int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(group)) }

// Group returns the key group of a row key.
func Group(key []byte) int { return int(binary.BigEndian.Uint16(key)) }

// AppendPrefix appends what all rows of a state in a key group start with.
func AppendPrefix(dst []byte, group int, state uint16) []byte {
	return append(dst, byte(group>>8), byte(group), byte(state>>8), byte(state))
}

// AppendField appends b with its length. An id is two such fields.
func AppendField(dst, b []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
}

// CutField reverses [AppendField].
func CutField(b []byte) (field, rest []byte, err error) {
	length, n := binary.Uvarint(b)
	if n <= 0 || length > uint64(len(b)-n) {
		return nil, nil, ErrMalformed
	}
	return b[n : n+int(length)], b[n+int(length):], nil
}

// Fields splits a sequence of fields.
func Fields(b []byte) (fields [][]byte, err error) {
	for len(b) > 0 && err == nil {
		var field []byte
		field, b, err = CutField(b)
		fields = append(fields, field)
	}
	return fields, err
}

// AppendTime appends t so that earlier times sort first.
func AppendTime(dst []byte, t int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(t)^1<<63)
}

func cutTime(b []byte) (t int64, rest []byte, err error) {
	if len(b) < 8 {
		return 0, nil, ErrMalformed
	}
	return int64(binary.BigEndian.Uint64(b) ^ 1<<63), b[8:], nil
}

// After returns the first key beyond all that start with prefix, which starts with a key group.
func After(prefix []byte) []byte {
	end := len(prefix)
	for prefix[end-1] == 0xff {
		end--
	}
	after := bytes.Clone(prefix[:end])
	after[end-1]++
	return after
}

// Key is a parsed row key. Its slices point into the bytes that it was parsed from.
type Key struct {
	State uint16
	// Time is set for a timer.
	Time int64
	// ID is the encoded pair of Key and Namespace.
	ID, Key, Namespace, Tail []byte
}

// ParseKey splits a row key.
func ParseKey(b []byte) (k Key, err error) {
	if len(b) < PrefixLen {
		return k, ErrMalformed
	}
	k.State, b = binary.BigEndian.Uint16(b[2:]), b[PrefixLen:]
	if k.State < FirstState {
		k.Time, b, err = cutTime(b)
		if err != nil {
			return k, err
		}
	}
	k.Key, k.Tail, err = CutField(b)
	if err != nil {
		return k, err
	}
	k.Namespace, k.Tail, err = CutField(k.Tail)
	if err != nil {
		return k, err
	}
	k.ID = b[:len(b)-len(k.Tail)]
	return k, nil
}

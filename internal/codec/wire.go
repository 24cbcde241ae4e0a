package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"
)

// CBOR's major types, as they stand in an item's first byte.
const (
	majorUint byte = iota << 5
	majorNegative
	majorBytes
	majorText
	majorArray
	majorMap
	majorTag
	majorSimple

	majorMask = majorSimple
)

const (
	cborFalse     = 0xf4
	cborTrue      = 0xf5
	cborNull      = 0xf6
	cborUndefined = 0xf7 // stands for a pointer to something nil
	cborFloat32   = 0xfa
	cborFloat64   = 0xfb

	// tagTime is the extended time of RFC 9581: a map of seconds and, where needed, more.
	tagTime     = 1001
	timeSeconds = "\x01"
	timeNanos   = "\x28"       // -9
	timeOffset  = "\x66offset" // seconds east of UTC
)

// maxDepth bounds nesting, which turns a cycle or damaged data into an error rather than a crash.
const maxDepth = 10_000

var (
	errCut     = errors.New("the data is cut short")
	errTooDeep = fmt.Errorf("the value nests more than %d levels deep, or refers to itself", maxDepth)
)

// AppendHead appends the start of a CBOR item: its major type, in the first byte's top bits, and its number.
func AppendHead(dst []byte, major byte, n uint64) []byte {
	switch {
	case n < 24:
		return append(dst, major|byte(n))
	case n <= math.MaxUint8:
		return append(dst, major|24, byte(n))
	case n <= math.MaxUint16:
		return append(dst, major|25, byte(n>>8), byte(n))
	case n <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(dst, major|26), uint32(n))
	}
	return binary.BigEndian.AppendUint64(append(dst, major|27), n)
}

func appendInteger(dst []byte, n uint64, negative bool) []byte {
	if negative {
		return AppendHead(dst, majorNegative, n)
	}
	return AppendHead(dst, majorUint, n)
}

// AppendInt appends a CBOR integer.
func AppendInt(dst []byte, v int64) []byte {
	n, negative := splitSign(v)
	return appendInteger(dst, n, negative)
}

// appendString writes a string that is not UTF-8 as bytes, since CBOR's text must be.
func appendString(dst []byte, s string) []byte {
	major := majorText
	if !utf8.ValidString(s) {
		major = majorBytes
	}
	return append(AppendHead(dst, major, uint64(len(s))), s...)
}

func appendBytes(dst, b []byte) []byte {
	return append(AppendHead(dst, majorBytes, uint64(len(b))), b...)
}

func appendTime(dst []byte, t time.Time) []byte {
	dst = append(AppendHead(dst, majorTag, tagTime), majorMap|1)
	head := len(dst) - 1
	dst = AppendInt(append(dst, timeSeconds...), t.Unix())
	if nanos := t.Nanosecond(); nanos != 0 {
		dst[head]++
		dst = AppendInt(append(dst, timeNanos...), int64(nanos))
	}
	if t.Location() != time.UTC {
		_, offset := t.Zone()
		dst[head]++
		dst = AppendInt(append(dst, timeOffset...), int64(offset))
	}
	return dst
}

// inField says in which field an error arose. One about depth would name thousands, so it names none.
func inField(name string, err error) error {
	if errors.Is(err, errTooDeep) {
		return err
	}
	return fmt.Errorf("field %s: %w", name, err)
}

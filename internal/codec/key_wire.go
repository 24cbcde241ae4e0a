package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"strings"
	"time"
)

// The parts of a key are written one after the other:
//
//	bool        0 or 1
//	integer     0x80+n, or 0x7f-n if negative, then its n significant bytes; the same for every width
//	float       the eight bytes of a float64, with the sign flipped, or all bits if negative
//	string      its bytes, with 00 written as 00 ff, then 00 01
//	byte array  its bytes
//	time        Unix seconds and nanoseconds, as integers
const (
	keyZero    = 0x80
	keyEscaped = 0xff
	keyEnd     = 0x01
	signBit    = 1 << 63
	quietNaN   = 0x7ff8 << 48
)

var errDamagedKey = errors.New("the key's bytes are damaged")

func appendKeyInteger(dst []byte, n uint64, negative bool) []byte {
	size := (bits.Len64(n) + 7) / 8
	first := keyZero + byte(size)
	if negative {
		first, n = ^first, ^n
	}
	var b [9]byte
	binary.BigEndian.PutUint64(b[1:], n)
	b[8-size] = first
	return append(dst, b[8-size:]...)
}

func appendKeyInt(dst []byte, v int64) []byte {
	n, negative := splitSign(v)
	return appendKeyInteger(dst, n, negative)
}

func appendKeyFloat(dst []byte, f float64) []byte {
	n := math.Float64bits(f)
	switch {
	case f == 0:
		n = signBit
	case math.IsNaN(f):
		n = signBit | quietNaN
	case f < 0:
		n = ^n
	default:
		n |= signBit
	}
	return binary.BigEndian.AppendUint64(dst, n)
}

func appendKeyString(dst []byte, s string) []byte {
	for {
		i := strings.IndexByte(s, 0)
		if i < 0 {
			return append(append(dst, s...), 0, keyEnd)
		}
		dst, s = append(append(dst, s[:i]...), 0, keyEscaped), s[i+1:]
	}
}

func appendKeyTime(dst []byte, t time.Time) []byte {
	return appendKeyInt(appendKeyInt(dst, t.Unix()), int64(t.Nanosecond()))
}

// A keyReader takes the parts of a key from the front of rest.
type keyReader struct{ rest []byte }

func (r *keyReader) take(n int) ([]byte, error) {
	if n > len(r.rest) {
		return nil, errDamagedKey
	}
	b := r.rest[:n]
	r.rest = r.rest[n:]
	return b, nil
}

func (r *keyReader) bool() (bool, error) {
	b, err := r.take(1)
	if err != nil || b[0] > 1 {
		return false, errDamagedKey
	}
	return b[0] == 1, nil
}

func (r *keyReader) integer() (n uint64, negative bool, err error) {
	first, err := r.take(1)
	if err != nil {
		return 0, false, err
	}
	var flip byte
	negative = first[0] < keyZero
	if negative {
		flip = 0xff
	}
	digits, err := r.take(int(first[0] ^ flip - keyZero))
	hasLeadingZero := len(digits) > 0 && digits[0] == flip
	if err != nil || len(digits) > 8 || hasLeadingZero {
		return 0, false, errDamagedKey
	}
	for _, digit := range digits {
		n = n<<8 | uint64(digit^flip)
	}
	return n, negative, nil
}

func (r *keyReader) float() (float64, error) {
	b, err := r.take(8)
	if err != nil {
		return 0, err
	}
	n := binary.BigEndian.Uint64(b)
	if n&signBit == 0 {
		return math.Float64frombits(^n), nil
	}
	return math.Float64frombits(n &^ signBit), nil
}

// string may return a part of the key's own bytes.
func (r *keyReader) string() ([]byte, error) {
	var unescaped []byte
	for {
		i := bytes.IndexByte(r.rest, 0)
		if i < 0 || i+1 == len(r.rest) {
			return nil, errDamagedKey
		}
		part, mark := r.rest[:i], r.rest[i+1]
		r.rest = r.rest[i+2:]
		switch {
		case mark == keyEscaped:
			unescaped = append(append(unescaped, part...), 0)
		case mark != keyEnd:
			return nil, errDamagedKey
		case unescaped == nil:
			return part, nil
		default:
			return append(unescaped, part...), nil
		}
	}
}

func (r *keyReader) time() (time.Time, error) {
	seconds, before1970, err := r.integer()
	if err != nil {
		return time.Time{}, err
	}
	nanos, negative, err := r.integer()
	isTooLarge := nanos >= 1e9 || seconds > math.MaxInt64
	if err != nil || negative || isTooLarge {
		return time.Time{}, errDamagedKey
	}
	return time.Unix(joinSign(seconds, before1970), int64(nanos)).UTC(), nil
}

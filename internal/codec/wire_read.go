package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// library reads what has no plan. Its limits are lifted, since it reads only what was written here.
var library = func() cbor.DecMode {
	mode, err := cbor.DecOptions{MaxNestedLevels: 4 * maxDepth, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32}.DecMode()
	if err != nil {
		panic(err)
	}
	return mode
}()

// A reader takes CBOR items from src.
type reader struct {
	src []byte
	pos int
}

func (r *reader) left() int { return len(r.src) - r.pos }

// take consumes b if it comes next.
func (r *reader) take(b byte) bool {
	if r.pos < len(r.src) && r.src[r.pos] == b {
		r.pos++
		return true
	}
	return false
}

// takeAll consumes s if it comes next.
func (r *reader) takeAll(s string) bool {
	if end := r.pos + len(s); end <= len(r.src) && string(r.src[r.pos:end]) == s {
		r.pos = end
		return true
	}
	return false
}

// head reads an item's first byte and the number that goes with it.
func (r *reader) head() (first byte, n uint64, err error) {
	rest := r.src[r.pos:]
	if len(rest) == 0 {
		return 0, 0, errCut
	}
	first = rest[0]
	switch info := first &^ majorMask; {
	case info < 24:
		r.pos++
		return first, uint64(info), nil
	case info == 24 && len(rest) > 1:
		r.pos += 2
		return first, uint64(rest[1]), nil
	case info == 25 && len(rest) > 2:
		r.pos += 3
		return first, uint64(binary.BigEndian.Uint16(rest[1:])), nil
	case info == 26 && len(rest) > 4:
		r.pos += 5
		return first, uint64(binary.BigEndian.Uint32(rest[1:])), nil
	case info == 27 && len(rest) > 8:
		r.pos += 9
		return first, binary.BigEndian.Uint64(rest[1:]), nil
	case info > 27:
		return 0, 0, errors.New("the data is damaged")
	}
	return 0, 0, errCut
}

// mismatch is the error for an item, starting with first, that is not of the wanted type.
func mismatch(first byte, want string) error {
	found := [...]string{"an integer", "a negative integer", "bytes", "a string", "a list", "a struct or map", "a time or big number", "a float"}[first>>5]
	switch first {
	case cborFalse, cborTrue:
		found = "a bool"
	case cborNull, cborUndefined:
		found = "nil"
	}
	return fmt.Errorf("%s is stored where %s is expected; if an earlier version used this name for another type, choose a new name", found, want)
}

func (r *reader) bool() (bool, error) {
	first, _, err := r.head()
	if err == nil && first != cborTrue && first != cborFalse {
		err = mismatch(first, "a bool")
	}
	return first == cborTrue, err
}

func (r *reader) integer() (n uint64, negative bool, err error) {
	first, n, err := r.head()
	if err == nil && first >= majorBytes {
		err = mismatch(first, "an integer")
	}
	return n, first >= majorNegative, err
}

func (r *reader) int() (int64, error) {
	n, negative, err := r.integer()
	return joinSign(n, negative), err
}

// float also takes an integer, which a field held before it was widened.
func (r *reader) float() (float64, error) {
	first, n, err := r.head()
	switch {
	case err != nil:
		return 0, err
	case first == cborFloat64:
		return math.Float64frombits(n), nil
	case first == cborFloat32:
		return float64(math.Float32frombits(uint32(n))), nil
	case first < majorBytes && n < 1<<53:
		return float64(joinSign(n, first >= majorNegative)), nil
	}
	return 0, mismatch(first, "a float")
}

// bytes reads text or bytes, as a part of src.
func (r *reader) bytes() ([]byte, error) {
	first, n, err := r.head()
	switch major := first & majorMask; {
	case err != nil:
		return nil, err
	case major != majorText && major != majorBytes:
		return nil, mismatch(first, "a string or bytes")
	case n > uint64(r.left()):
		return nil, errCut
	}
	r.pos += int(n)
	return r.src[r.pos-int(n) : r.pos : r.pos], nil
}

// count reads the length of an array or map. Each entry takes a byte at least, which bounds it.
func (r *reader) count(major byte) (int, error) {
	first, n, err := r.head()
	switch {
	case err != nil:
		return 0, err
	case first&majorMask != major && major == majorMap:
		return 0, mismatch(first, "a struct or map")
	case first&majorMask != major:
		return 0, mismatch(first, "a list")
	case n > uint64(r.left()):
		return 0, errCut
	}
	return int(n), nil
}

func (r *reader) time() (time.Time, error) {
	first, tag, err := r.head()
	if err != nil {
		return time.Time{}, err
	}
	if first&majorMask != majorTag || tag != tagTime {
		return time.Time{}, mismatch(first, "a time")
	}
	var seconds, nanos, offset int64
	zoned := false
	n, err := r.count(majorMap)
	for ; n > 0 && err == nil; n-- {
		switch {
		case r.takeAll(timeSeconds):
			seconds, err = r.int()
		case r.takeAll(timeNanos):
			nanos, err = r.int()
		case r.takeAll(timeOffset):
			zoned = true
			offset, err = r.int()
		default:
			err = errors.New("the stored time is damaged")
		}
	}
	t := time.Unix(seconds, nanos)
	if !zoned {
		return t.UTC(), err
	}
	if _, local := t.Zone(); int64(local) != offset {
		t = t.In(time.FixedZone("", int(offset)))
	}
	return t, err
}

type ignored struct{}

func (*ignored) UnmarshalCBOR([]byte) error { return nil }

// item reads one whole item of any type, as a part of src.
func (r *reader) item() ([]byte, error) {
	start := r.pos
	rest, err := library.UnmarshalFirst(r.src[start:], new(ignored))
	if err != nil {
		return nil, fmt.Errorf("the data is damaged: %w", err)
	}
	r.pos = len(r.src) - len(rest)
	return r.src[start:r.pos:r.pos], nil
}

func (r *reader) end() error {
	if r.left() > 0 {
		return fmt.Errorf("%d stray bytes follow it", r.left())
	}
	return nil
}

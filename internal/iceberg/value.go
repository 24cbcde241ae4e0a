package iceberg

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
)

const (
	microsPerHour = int64(time.Hour / time.Microsecond)
	microsPerDay  = 24 * microsPerHour
)

// Value is the content of a column, which only the column's type gives a meaning. The zero Value is null.
type Value struct {
	Present bool
	// N is 0 or 1, an integer, the bits of a float64, days since 1970, or microseconds since midnight or 1970.
	N int64
	// Bytes is text, bytes, a UUID's 16, or a decimal's unscaled value in the fewest bytes of two's complement.
	Bytes string
	// Parts has a struct's fields, a list's elements, or a map's keys and values in turn.
	Parts []Value
}

// OfBool returns a boolean.
func OfBool(b bool) Value {
	if b {
		return OfInt(1)
	}
	return OfInt(0)
}

// OfInt returns a value that is held in N.
func OfInt(n int64) Value { return Value{Present: true, N: n} }

// OfFloat returns a float or a double.
func OfFloat(f float64) Value {
	if math.IsNaN(f) {
		f = math.NaN() // so that all are one partition
	}
	return OfInt(int64(math.Float64bits(f)))
}

// OfBytes returns a value that is held in Bytes.
func OfBytes(data string) Value { return Value{Present: true, Bytes: data} }

// OfParts returns a struct, a list or a map.
func OfParts(parts []Value) Value { return Value{Present: true, Parts: parts} }

// OfTime returns the instant t or, for the other kinds, what the calendar and the clock show in t's own zone.
func OfTime(t time.Time, kind Kind) Value {
	_, offset := t.Zone()
	shown := t.UnixMicro() + int64(offset)*1e6
	switch kind {
	case Date:
		return OfInt(floorDiv(shown, microsPerDay))
	case Time:
		return OfInt(floorMod(shown, microsPerDay))
	case Timestamp:
		return OfInt(shown)
	}
	return OfInt(t.UnixMicro())
}

// OfUUID reads the text of a UUID.
func OfUUID(text string) (Value, error) {
	id, err := uuid.Parse(text)
	if err != nil {
		return Value{}, fmt.Errorf("%.60q is no UUID", text)
	}
	return OfBytes(string(id[:])), nil
}

// OfUnscaled returns the decimal that has those digits.
func OfUnscaled(n *big.Int) Value {
	if n.Sign() >= 0 {
		return OfBytes(string(n.FillBytes(make([]byte, n.BitLen()/8+1))))
	}
	complement := new(big.Int).Not(n)
	data := complement.FillBytes(make([]byte, complement.BitLen()/8+1))
	for i := range data {
		data[i] = ^data[i]
	}
	return OfBytes(string(data))
}

// OfRounded returns the decimal with that scale that is nearest to n. A half goes away from zero.
func OfRounded(n *big.Rat, scale int) Value {
	unscaled, _ := new(big.Int).SetString(strings.Replace(n.FloatString(scale), ".", "", 1), 10)
	return OfUnscaled(unscaled)
}

func (v Value) unscaled() *big.Int {
	n := new(big.Int).SetBytes([]byte(v.Bytes))
	if v.Bytes != "" && v.Bytes[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v.Bytes))))
	}
	return n
}

// signedLength orders decimals, but for those of one sign and length.
func (v Value) signedLength() int {
	if v.Bytes[0] >= 0x80 {
		return -len(v.Bytes)
	}
	return len(v.Bytes)
}

// padded returns a decimal in size bytes.
func (v Value) padded(size int) []byte {
	sign := byte(int8(v.Bytes[0]) >> 7)
	return append(bytes.Repeat([]byte{sign}, max(0, size-len(v.Bytes))), v.Bytes...)
}

// decimalSize returns the bytes that any decimal of a precision fits in.
func decimalSize(precision int) int {
	return int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
}

func (v Value) float() float64 { return math.Float64frombits(uint64(v.N)) }

func floorMod(n, by int64) int64 { return (n%by + by) % by }

func floorDiv(n, by int64) int64 { return (n - floorMod(n, by)) / by }

// compare orders two values that are present and have no parts.
func compare(a, b Value, t *Type) int {
	switch {
	case t.Kind == Decimal:
		return cmp.Or(cmp.Compare(a.signedLength(), b.signedLength()), strings.Compare(a.Bytes, b.Bytes))
	case t.holdsBytes():
		return strings.Compare(a.Bytes, b.Bytes)
	case t.isFloating():
		return cmp.Or(cmp.Compare(a.float(), b.float()), cmp.Compare(a.N, b.N)) // -0 comes before 0
	}
	return cmp.Compare(a.N, b.N)
}

// bound returns a value as manifests have their lower and upper bounds.
func (v Value) bound(t Type) []byte {
	switch t.Kind {
	case Boolean:
		return []byte{byte(v.N)}
	case Int, Date:
		return binary.LittleEndian.AppendUint32(nil, uint32(v.N))
	case Float:
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(v.float())))
	case Long, Double, Time, Timestamp, TimestampTZ:
		return binary.LittleEndian.AppendUint64(nil, uint64(v.N))
	}
	return append([]byte{}, v.Bytes...)
}

// ofBound reverses [Value.bound], also where the type has been widened since.
func ofBound(data []byte, t *Type) Value {
	switch {
	case t.holdsBytes():
		return OfBytes(string(data))
	case len(data) == 1:
		return OfInt(int64(data[0]))
	case len(data) == 8:
		return OfInt(int64(binary.LittleEndian.Uint64(data)))
	case t.isFloating():
		return OfFloat(float64(math.Float32frombits(binary.LittleEndian.Uint32(data))))
	}
	return OfInt(int64(int32(binary.LittleEndian.Uint32(data))))
}

// at returns the part that a path leads to through structs. It is null if one of those is.
func (v Value) at(path []int) Value {
	for _, position := range path {
		if v.Present {
			v = v.Parts[position]
		}
	}
	return v
}

// check returns why a field cannot hold a value, if the value is all that can tell.
func check(v Value, f *Field) error {
	t := &f.Type
	switch {
	case !v.Present && f.Required:
		return errors.New("it is required, but the value is null or missing")
	case !v.Present:
	case (t.Kind == Int || t.Kind == Date) && v.N != int64(int32(v.N)):
		return fmt.Errorf("%d is too large for an int", v.N)
	case t.Kind == Float && math.IsInf(float64(float32(v.float())), 0) && !math.IsInf(v.float(), 0):
		return fmt.Errorf("%g is too large for a float", v.float())
	case t.Kind == String && !utf8.ValidString(v.Bytes):
		return errors.New("the text is not UTF-8")
	case t.Kind == Fixed && len(v.Bytes) != t.Length, t.Kind == UUID && len(v.Bytes) != len(uuid.Nil):
		return fmt.Errorf("%d bytes are no %v", len(v.Bytes), t)
	case t.Kind == Decimal && len(new(big.Int).Abs(v.unscaled()).String()) > t.Precision:
		return fmt.Errorf("the number is too large for a %v", t)
	}
	for i, part := range v.Parts {
		inner := &t.Fields[i%len(t.Fields)]
		if err := check(part, inner); err != nil {
			return InColumn(inner.Name, err)
		}
	}
	return nil
}

// A columnError says which column a value does not fit.
type columnError struct {
	name string
	err  error
}

func (e columnError) Error() string { return fmt.Sprintf("the column %q: %v", e.name, e.err) }

// InColumn puts a field's name before that of the part of it that the error is about.
func InColumn(name string, err error) error {
	if inner, is := errors.AsType[columnError](err); is {
		return columnError{name + "." + inner.name, inner.err}
	}
	return columnError{name, err}
}

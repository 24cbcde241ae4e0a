package row

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// OfFloat returns f as a value. JSON has no way to write what is not finite, so that is an error.
func OfFloat(f float64) (Value, error) {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return Value{}, errors.New("the result is not a finite number")
	}
	return OfDouble(f), nil
}

// OfDouble is like [OfFloat] for a column of a float type, which may also hold NaN and the infinities.
func OfDouble(f float64) Value { return Value{kind: Float, n: int64(math.Float64bits(f))} }

// ParseNumber reads a JSON number, and keeps its spelling.
func ParseNumber(text string) (Value, bool) {
	if end, ok := numberEnd(text, 0); !ok || end != len(text) {
		return Value{}, false
	}
	return ofNumberText(text), true
}

func ofNumberText(text string) Value {
	if n, ok := shortInt(text); ok {
		return OfInt(n)
	}
	// 7.0 is read as an integer, which stays exact where a float would not.
	digits, fraction, _ := strings.Cut(text, ".")
	if strings.Trim(fraction, "0") == "" && !strings.ContainsAny(digits, "eE") {
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return Value{kind: Int, n: n, text: text}
		}
		return Value{kind: BigInt, text: text}
	}
	// A number past the range of floats compares as infinite, and arithmetic refuses it.
	f, _ := strconv.ParseFloat(text, 64)
	v := OfDouble(f)
	v.text = text
	return v
}

// shortDigits is how many digits always fit in 64 bits.
const shortDigits = 18

// shortInt reads a JSON number that is an integer of up to that many digits, and prints as it was written.
func shortInt(text string) (int64, bool) {
	digits := strings.TrimPrefix(text, "-")
	if len(digits) > shortDigits {
		return 0, false
	}
	var n int64
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + int64(digit)
	}
	if len(digits) < len(text) {
		return -n, n != 0
	}
	return n, true
}

// Float returns the float that is nearest to a number.
func (v Value) Float() float64 {
	switch v.kind {
	case Int:
		return float64(v.n)
	case BigInt:
		f, _ := strconv.ParseFloat(v.text, 64)
		return f
	case Decimal:
		return v.decimalFloat()
	default:
		return math.Float64frombits(uint64(v.n))
	}
}

// IsComputedFloat reports whether v is a float that was never written, and so has no digits beyond a float's.
func (v Value) IsComputedFloat() bool { return v.kind == Float && v.text == "" }

// wholePart returns a BigInt without the zeros that may follow its point.
func (v Value) wholePart() string {
	digits, _, _ := strings.Cut(v.text, ".")
	return digits
}

func (v Value) big() *big.Int {
	if v.kind == Int {
		return big.NewInt(v.n)
	}
	n, _ := new(big.Int).SetString(v.wholePart(), 10)
	return n
}

func compareNumbers(a, b Value) int {
	sameScale := a.kind == b.kind && a.kind != Float && a.extra == b.extra
	if sameScale && a.text == "" && b.text == "" {
		return cmp.Compare(a.n, b.n)
	}
	x, y := a.Float(), b.Float()
	if x < y || x > y {
		return cmp.Compare(x, y)
	}
	if a == b {
		return 0
	}
	// A float cannot tell close neighbours apart, but their digits can.
	return a.digits().compare(b.digits())
}

func (v Value) appendNumber(dst []byte) []byte {
	switch {
	case v.text != "":
		return append(dst, v.text...)
	case v.kind == Int:
		return strconv.AppendInt(dst, v.n, 10)
	case v.kind == Decimal:
		var space [24]byte
		return appendPointed(dst, strconv.AppendInt(space[:0], v.n, 10), int(v.extra))
	}
	return appendFloat(dst, v.Float())
}

func appendFloat(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

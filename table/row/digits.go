package row

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// digits is any number exactly, as sign × 0.text × 10^exponent. Its text neither starts nor ends with a zero.
type digits struct {
	sign     int
	text     string
	exponent int32
}

// The exponents of what is not finite. NaN sorts last, as in SQL.
const (
	largestExponent  = 1 << 30
	infiniteExponent = largestExponent + 1
	nanExponent      = largestExponent + 2
)

// digitsOf reads a JSON number.
func digitsOf(number string) digits {
	d := digits{sign: 1}
	number, negative := strings.CutPrefix(number, "-")
	if negative {
		d.sign = -1
	}
	var power int64
	if at := strings.IndexAny(number, "eE"); at >= 0 {
		power, _ = strconv.ParseInt(number[at+1:], 10, 30) // Past its range, it gives the nearest that fits.
		number = number[:at]
	}
	whole, fraction, _ := strings.Cut(number, ".")
	significant := strings.TrimLeft(whole+fraction, "0")
	if significant == "" {
		return digits{}
	}
	d.text = strings.TrimRight(significant, "0")
	d.exponent = int32(power) + int32(len(significant)-len(fraction))
	return d
}

func (v Value) digits() digits {
	if v.kind != Float || v.isLongerThanItsFloat() {
		return digitsOf(v.Text())
	}
	switch f := v.Float(); {
	case math.IsNaN(f):
		return digits{1, "1", nanExponent}
	case math.IsInf(f, 0) && v.text == "":
		return digits{int(math.Copysign(1, f)), "1", infiniteExponent}
	}
	return digitsOf(string(v.appendRounded(nil)))
}

// isLongerThanItsFloat reports whether a Float was written with digits that a float does not keep.
func (v Value) isLongerThanItsFloat() bool {
	const alwaysKept = 15
	if len(v.text) <= alwaysKept || math.IsInf(v.Float(), 0) {
		return false
	}
	return digitsOf(v.text) != digitsOf(strconv.FormatFloat(v.Float(), 'e', -1, 64))
}

func (d digits) compare(other digits) int {
	if d.sign != other.sign {
		return cmp.Compare(d.sign, other.sign)
	}
	return d.sign * cmp.Or(cmp.Compare(d.exponent, other.exponent), strings.Compare(d.text, other.text))
}

// append spells the number as [Value.appendRounded] would spell a float that had these digits.
func (d digits) append(dst []byte) []byte {
	if d.sign == 0 {
		return append(dst, '0')
	}
	if d.sign < 0 {
		dst = append(dst, '-')
	}
	switch point := int(d.exponent); {
	case point >= len(d.text):
		return append(append(dst, d.text...), strings.Repeat("0", point-len(d.text))...)
	case point > -6:
		return appendPointed(dst, []byte(d.text), len(d.text)-point)
	default:
		return fmt.Appendf(appendPointed(dst, []byte(d.text), len(d.text)-1), "e%03d", point-1)
	}
}

// appendPointed appends an integer with a point before its last few digits.
func appendPointed(dst, integer []byte, scale int) []byte {
	if scale == 0 {
		return append(dst, integer...)
	}
	if integer[0] == '-' {
		dst, integer = append(dst, '-'), integer[1:]
	}
	if whole := len(integer) - scale; whole > 0 {
		return append(append(append(dst, integer[:whole]...), '.'), integer[whole:]...)
	}
	dst = append(dst, "0."...)
	for range scale - len(integer) {
		dst = append(dst, '0')
	}
	return append(dst, integer...)
}

// appendExact appends the one spelling of a number.
func (v Value) appendExact(dst []byte) []byte {
	if v.kind == Decimal || v.kind == Float && v.isLongerThanItsFloat() {
		return v.digits().append(dst)
	}
	return v.appendRounded(dst)
}

// appendRounded is like appendExact, but keeps only as much of a fraction as a float does.
func (v Value) appendRounded(dst []byte) []byte {
	switch v.kind {
	case Int:
		return strconv.AppendInt(dst, v.n, 10)
	case BigInt:
		return append(dst, v.wholePart()...)
	}
	switch f := v.Float(); {
	case math.IsInf(f, 0):
		return v.appendNumber(dst)
	case f == 0:
		return append(dst, '0')
	case f == math.Trunc(f):
		return strconv.AppendFloat(dst, f, 'f', 0, 64)
	default:
		return appendFloat(dst, f)
	}
}

package row

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// A Decimal is an integer and a scale, which says how many of its digits follow the point.
// The integer stands in n if it fits, and otherwise text spells the whole number.

var powersOfTen = func() (powers [19]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

func bigPowerOfTen(n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// OfDecimal returns unscaled ÷ 10^scale as a value.
func OfDecimal(unscaled int64, scale int) Value {
	return Value{kind: Decimal, n: unscaled, extra: int32(scale)}
}

// OfBigDecimal is [OfDecimal] for any integer.
func OfBigDecimal(unscaled *big.Int, scale int) Value {
	if unscaled.IsInt64() {
		return OfDecimal(unscaled.Int64(), scale)
	}
	return Value{kind: Decimal, extra: int32(scale), text: string(appendPointed(nil, unscaled.Append(nil, 10), scale))}
}

// ofDecimalText reads a JSON number that has no exponent, with as many places as it is written with.
func ofDecimalText(text string) Value {
	whole, fraction, _ := strings.Cut(text, ".")
	if n, err := strconv.ParseInt(whole+fraction, 10, 64); err == nil {
		return OfDecimal(n, len(fraction))
	}
	return Value{kind: Decimal, extra: int32(len(fraction)), text: text}
}

// Scale returns how many of a Decimal's digits follow its point, and 0 for an integer.
func (v Value) Scale() int { return int(v.extra) }

// Unscaled returns an integer, or a Decimal without its point.
func (v Value) Unscaled() *big.Int {
	switch {
	case v.isSmall():
		return big.NewInt(v.n)
	case v.kind == BigInt:
		return v.big()
	}
	n, _ := new(big.Int).SetString(strings.Replace(v.text, ".", "", 1), 10)
	return n
}

// HasAtMost reports whether a Decimal has no more than that many digits.
func (v Value) HasAtMost(precision int) bool {
	if !v.isSmall() {
		return v.Unscaled().CmpAbs(bigPowerOfTen(precision)) < 0
	}
	return precision >= len(powersOfTen) || -powersOfTen[precision] < v.n && v.n < powersOfTen[precision]
}

func (v Value) isSmall() bool { return v.kind == Int || v.kind == Decimal && v.text == "" }

func (v Value) decimalFloat() float64 {
	isExactAsFloat := max(v.n, -v.n) < 1<<53 && v.n != math.MinInt64
	if v.isSmall() && isExactAsFloat && v.Scale() < len(powersOfTen) {
		return float64(v.n) / float64(powersOfTen[v.extra]) // Both are exact, so this rounds once.
	}
	f, _ := strconv.ParseFloat(v.Text(), 64)
	return f
}

// ToDecimal rounds any number to that many places, with halves going away from zero.
// It reports false for a number that is not finite or has too many digits.
func ToDecimal(v Value, scale int) (Value, bool) {
	if v.kind == Float {
		var ok bool
		v, ok = floatToDecimal(v, scale)
		if !ok {
			return Value{}, false
		}
	}
	if v.hasTooManyDigits() {
		return Value{}, false
	}
	if n, ok := v.widened(scale); ok {
		return OfDecimal(n, scale), true
	}
	if more := scale - v.Scale(); more >= 0 {
		unscaled := v.Unscaled()
		return OfBigDecimal(unscaled.Mul(unscaled, bigPowerOfTen(more)), scale), true
	}
	return OfBigDecimal(roundedQuotient(v.Unscaled(), bigPowerOfTen(v.Scale()-scale)), scale), true
}

// floatToDecimal goes by the digits that v is written with, and keeps one place more than scale for rounding.
func floatToDecimal(v Value, scale int) (Value, bool) {
	text := v.text
	if f := v.Float(); math.IsNaN(f) || math.Abs(f) >= 1e100 {
		return Value{}, false
	} else if math.Abs(f) < 1e-100 {
		return OfDecimal(0, 0), true
	} else if text == "" {
		text = strconv.FormatFloat(f, 'f', -1, 64)
	}
	if strings.ContainsAny(text, "eE") {
		exact, _ := new(big.Rat).SetString(text)
		text = exact.FloatString(scale)
	}
	if point := strings.IndexByte(text, '.'); point >= 0 {
		text = text[:min(len(text), point+scale+2)]
	}
	return ofDecimalText(text), true
}

// widened returns v's integer at a scale that is at least its own, if that fits in 62 bits.
func (v Value) widened(scale int) (int64, bool) {
	more := scale - v.Scale()
	if !v.isSmall() || more < 0 || more >= len(powersOfTen) {
		return 0, false
	}
	return v.n * powersOfTen[more], math.Abs(float64(v.n))*float64(powersOfTen[more]) < 1<<62
}

func roundedQuotient(dividend, divisor *big.Int) *big.Int {
	quotient, remainder := new(big.Int).QuoRem(dividend, divisor, new(big.Int))
	if remainder.Lsh(remainder, 1).CmpAbs(divisor) >= 0 {
		quotient.Add(quotient, big.NewInt(int64(dividend.Sign()*divisor.Sign())))
	}
	return quotient
}

// areDecimal reports whether arithmetic on the two numbers gives a Decimal.
func areDecimal(a, b Value) bool {
	return max(a.kind, b.kind) == Decimal && a.kind != Float && b.kind != Float
}

func addDecimals(a, b Value, sign int64) (Value, error) {
	scale := max(a.Scale(), b.Scale())
	x, xFits := a.widened(scale)
	y, yFits := b.widened(scale)
	switch {
	case xFits && yFits:
		return OfDecimal(x+sign*y, scale), nil
	case sign < 0:
		return combineDecimals(a, b, (*big.Int).Sub)
	}
	return combineDecimals(a, b, (*big.Int).Add)
}

// combineDecimals applies op to the two integers at the larger of their scales.
func combineDecimals(a, b Value, op func(z, x, y *big.Int) *big.Int) (Value, error) {
	scale := max(a.Scale(), b.Scale())
	a, aFits := ToDecimal(a, scale)
	b, bFits := ToDecimal(b, scale)
	if !aFits || !bFits {
		return Value{}, errTooManyDigits
	}
	return OfBigDecimal(op(new(big.Int), a.Unscaled(), b.Unscaled()), scale), nil
}

func multiplyDecimals(a, b Value) (Value, error) {
	scale := a.Scale() + b.Scale()
	switch {
	case a.hasTooManyDigits() || b.hasTooManyDigits() || scale > maxDigits:
		return Value{}, errTooManyDigits
	case a.isSmall() && b.isSmall() && math.Abs(float64(a.n)*float64(b.n)) < 1<<62:
		return OfDecimal(a.n*b.n, scale), nil
	}
	return OfBigDecimal(new(big.Int).Mul(a.Unscaled(), b.Unscaled()), scale), nil
}

// DivideDecimals returns the quotient of two integers or decimals, rounded as [ToDecimal] does.
func DivideDecimals(a, b Value, scale int) (Value, error) {
	if a.hasTooManyDigits() || b.hasTooManyDigits() {
		return Value{}, errTooManyDigits
	}
	dividend, divisor := a.Unscaled(), b.Unscaled()
	if divisor.Sign() == 0 {
		return Value{}, errByZero
	}
	dividend.Mul(dividend, bigPowerOfTen(scale+b.Scale()))
	divisor.Mul(divisor, bigPowerOfTen(a.Scale()))
	return OfBigDecimal(roundedQuotient(dividend, divisor), scale), nil
}

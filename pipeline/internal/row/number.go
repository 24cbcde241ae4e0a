package row

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// maxDigits bounds the integers that arithmetic takes, so that one record cannot make it slow.
const maxDigits = 100

var errTooManyDigits = fmt.Errorf("arithmetic takes integers of at most %d digits", maxDigits)

// OfFloat returns f as a value. JSON has no way to write what is not finite, so that is an error.
func OfFloat(f float64) (Value, error) {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return Value{}, errors.New("the result is not a finite number")
	}
	return ofFloat(f), nil
}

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
	v := ofFloat(f)
	v.text = text
	return v
}

// shortInt reads a JSON number that is an integer of up to 18 digits, and prints as it was written.
func shortInt(text string) (int64, bool) {
	digits := strings.TrimPrefix(text, "-")
	if len(digits) > 18 {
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
	default:
		return math.Float64frombits(uint64(v.n))
	}
}

// digits returns a BigInt without the zeros that may follow its point.
func (v Value) digits() string {
	digits, _, _ := strings.Cut(v.text, ".")
	return digits
}

func (v Value) big() *big.Int {
	if v.kind == Int {
		return big.NewInt(v.n)
	}
	n, _ := new(big.Int).SetString(v.digits(), 10)
	return n
}

func compareNumbers(a, b Value) int {
	if a.kind == Int && b.kind == Int {
		return cmp.Compare(a.n, b.n)
	}
	x, y := a.Float(), b.Float()
	if x != y || math.Abs(x) < 1<<53 {
		return cmp.Compare(x, y)
	}
	// Floats this large are whole and cannot tell neighbours apart, but their digits can.
	p, q := string(a.appendCanonicalNumber(nil)), string(b.appendCanonicalNumber(nil))
	order := cmp.Or(cmp.Compare(len(p), len(q)), strings.Compare(p, q))
	if x < 0 {
		return -order
	}
	return order
}

// Add returns the sum of two numbers. Integers stay exact, however large.
func Add(a, b Value) (Value, error) {
	if sum := a.n + b.n; a.kind == Int && b.kind == Int && (sum > a.n) == (b.n > 0) {
		return OfInt(sum), nil
	}
	return calculate(a, b, (*big.Int).Add, a.Float()+b.Float())
}

// Subtract returns the difference of two numbers.
func Subtract(a, b Value) (Value, error) {
	if difference := a.n - b.n; a.kind == Int && b.kind == Int && (difference < a.n) == (b.n > 0) {
		return OfInt(difference), nil
	}
	return calculate(a, b, (*big.Int).Sub, a.Float()-b.Float())
}

// Multiply returns the product of two numbers.
func Multiply(a, b Value) (Value, error) {
	product := a.Float() * b.Float()
	if a.kind == Int && b.kind == Int && math.Abs(product) < 1<<62 {
		return OfInt(a.n * b.n), nil
	}
	return calculate(a, b, (*big.Int).Mul, product)
}

var errByZero = errors.New("division by zero")

// Divide returns the quotient of two numbers, with its fraction.
func Divide(a, b Value) (Value, error) {
	switch {
	case b.Float() == 0:
		return Value{}, errByZero
	case a.kind == Int && b.kind == Int && b.n > 0 && a.n%b.n == 0:
		return OfInt(a.n / b.n), nil
	}
	return OfFloat(a.Float() / b.Float())
}

// Remainder returns what is left of a after dividing by b, with the sign of a.
func Remainder(a, b Value) (Value, error) {
	switch {
	case b.Float() == 0:
		return Value{}, errByZero
	case a.kind == Int && b.kind == Int:
		return OfInt(a.n % b.n), nil
	}
	return calculate(a, b, (*big.Int).Rem, math.Mod(a.Float(), b.Float()))
}

func calculate(a, b Value, exact func(z, x, y *big.Int) *big.Int, approximate float64) (Value, error) {
	if a.kind == Float || b.kind == Float {
		return OfFloat(approximate)
	}
	if a.kind == BigInt && len(a.digits()) > maxDigits || b.kind == BigInt && len(b.digits()) > maxDigits {
		return Value{}, errTooManyDigits
	}
	return ofNumberText(exact(new(big.Int), a.big(), b.big()).String()), nil
}

func appendFloat(dst []byte, f float64) []byte {
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

func (v Value) appendCanonicalNumber(dst []byte) []byte {
	switch f := v.Float(); {
	case v.kind == Int:
		return strconv.AppendInt(dst, v.n, 10)
	case v.kind == BigInt:
		return append(dst, v.digits()...)
	case math.IsInf(f, 0):
		return append(dst, v.text...)
	case f == 0:
		return append(dst, '0')
	case f == math.Trunc(f):
		return strconv.AppendFloat(dst, f, 'f', 0, 64)
	default:
		return appendFloat(dst, f)
	}
}

package row

import (
	"errors"
	"fmt"
	"math"
	"math/big"
)

// maxDigits bounds the exact numbers that arithmetic takes, so that one record cannot make it slow.
const maxDigits = 100

var errTooManyDigits = fmt.Errorf("arithmetic takes integers of at most %d digits", maxDigits)

func (v Value) hasTooManyDigits() bool {
	isLongInteger := v.kind == BigInt && len(v.wholePart()) > maxDigits
	isLongDecimal := v.kind == Decimal && len(v.text) > maxDigits
	return isLongInteger || isLongDecimal
}

// Add returns the sum of two numbers. Integers and decimals stay exact, however large.
func Add(a, b Value) (Value, error) {
	if sum := a.n + b.n; a.kind == Int && b.kind == Int && (sum > a.n) == (b.n > 0) {
		return OfInt(sum), nil
	}
	if areDecimal(a, b) {
		return addDecimals(a, b, +1)
	}
	return calculate(a, b, (*big.Int).Add, a.Float()+b.Float())
}

// Subtract returns the difference of two numbers.
func Subtract(a, b Value) (Value, error) {
	if difference := a.n - b.n; a.kind == Int && b.kind == Int && (difference < a.n) == (b.n > 0) {
		return OfInt(difference), nil
	}
	if areDecimal(a, b) {
		return addDecimals(a, b, -1)
	}
	return calculate(a, b, (*big.Int).Sub, a.Float()-b.Float())
}

// Multiply returns the product of two numbers.
func Multiply(a, b Value) (Value, error) {
	if areDecimal(a, b) {
		return multiplyDecimals(a, b)
	}
	product := a.Float() * b.Float()
	if a.kind == Int && b.kind == Int && math.Abs(product) < 1<<62 {
		return OfInt(a.n * b.n), nil
	}
	return calculate(a, b, (*big.Int).Mul, product)
}

var errByZero = errors.New("division by zero")

// Divide returns the quotient of two numbers, with its fraction.
func Divide(a, b Value) (Value, error) {
	areIntegers := a.kind == Int && b.kind == Int
	switch {
	case b.Float() == 0:
		return Value{}, errByZero
	case areIntegers && b.n > 0 && a.n%b.n == 0:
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
	case areDecimal(a, b):
		return combineDecimals(a, b, (*big.Int).Rem)
	}
	return calculate(a, b, (*big.Int).Rem, math.Mod(a.Float(), b.Float()))
}

func calculate(a, b Value, exact func(z, x, y *big.Int) *big.Int, approximate float64) (Value, error) {
	if a.kind == Float || b.kind == Float {
		return OfFloat(approximate)
	}
	if a.hasTooManyDigits() || b.hasTooManyDigits() {
		return Value{}, errTooManyDigits
	}
	return ofNumberText(exact(new(big.Int), a.big(), b.big()).String()), nil
}

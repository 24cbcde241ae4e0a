package aggregate

import (
	"math"
	"math/big"
	"math/bits"
	"unsafe"

	"github.com/weirstream/weir/table/row"
)

// A dyadic is Mantissa times 2 to the power of Exponent, which holds any sum of integers and floats exactly.
// Its fields are part of the stored format.
type dyadic struct {
	Mantissa big.Int `cbor:"mantissa"`
	Exponent int     `cbor:"exponent"`
}

// set makes d an integer, or the float that is nearest to any other finite number.
func (d *dyadic) set(v row.Value) *dyadic {
	d.Exponent = 0
	switch v.Kind() {
	case row.Int:
		d.Mantissa.SetInt64(v.Int())
	case row.BigInt:
		d.Mantissa.Set(v.Unscaled())
	default:
		fraction, exponent := math.Frexp(v.Float())
		mantissa := int64(fraction * (1 << 53))
		zeros := bits.TrailingZeros64(uint64(mantissa))
		d.Mantissa.SetInt64(mantissa >> zeros)
		d.Exponent = exponent - 53 + zeros
	}
	return d
}

func (d *dyadic) product(x, y *dyadic) *dyadic {
	d.Mantissa.Mul(&x.Mantissa, &y.Mantissa)
	d.Exponent = x.Exponent + y.Exponent
	return d
}

func (d *dyadic) add(other *dyadic, sign int64) {
	term := &other.Mantissa
	switch finer := d.Exponent - other.Exponent; {
	case term.Sign() == 0:
		return
	case finer > 0 || d.Mantissa.Sign() == 0:
		d.Mantissa.Lsh(&d.Mantissa, uint(max(finer, 0)))
		d.Exponent = other.Exponent
	case finer < 0:
		term = new(big.Int).Lsh(term, uint(-finer))
	}
	if sign > 0 {
		d.Mantissa.Add(&d.Mantissa, term)
	} else {
		d.Mantissa.Sub(&d.Mantissa, term)
	}
}

// float returns d with all its digits.
func (d *dyadic) float() *big.Float {
	f := new(big.Float).SetInt(&d.Mantissa)
	return f.SetMantExp(f, d.Exponent)
}

// binarySum is the integers and floats of a sum. Its fields are part of the stored format.
type binarySum struct {
	// Small takes integers for as long as they fit, and Binary all else.
	Small  int64  `cbor:"small"`
	Binary dyadic `cbor:"binary"`
	// Squares is for a deviation.
	Squares dyadic `cbor:"squares"`
	// Floats counts the floats, any of which makes the sum one. The others count NaN and the two infinities.
	Floats int64 `cbor:"floats"`
	NaNs   int64 `cbor:"nans"`
	Highs  int64 `cbor:"highs"`
	Lows   int64 `cbor:"lows"`
}

// exactSum is a sum that has not been rounded.
type exactSum struct {
	binarySum
	// Decimals is null until there has been one.
	Decimals row.Value `cbor:"decimals"`
}

func (p *part) sum() *exactSum {
	if p.more().Sum == nil {
		p.More.Sum = &exactSum{}
	}
	return p.More.Sum
}

// addSmall reports false, and does nothing, if the result would not fit.
func (s *binarySum) addSmall(n, sign int64) bool {
	const limit = 1 << 61
	addendFits, sumFits := -limit < n && n < limit, -limit < s.Small && s.Small < limit
	fits := addendFits && sumFits
	if fits {
		s.Small += sign * n
	}
	return fits
}

func (s *exactSum) addDecimal(v row.Value, sign int64) error {
	combine, held := row.Add, s.Decimals
	if sign < 0 {
		combine = row.Subtract
	}
	if held.IsNull() {
		held = row.OfInt(0)
	}
	sum, err := combine(held, v)
	if err == nil {
		s.Decimals = sum
	}
	return err
}

// note counts a float, and reports whether the number is finite.
func (s *binarySum) note(v row.Value, sign int64) (finite bool) {
	if v.Kind() != row.Float {
		return true
	}
	switch f := v.Float(); {
	case math.IsNaN(f):
		s.NaNs += sign
	case math.IsInf(f, 1):
		s.Highs += sign
	case math.IsInf(f, -1):
		s.Lows += sign
	default:
		s.Floats += sign
		return true
	}
	return false
}

func (s *binarySum) exactly() *dyadic {
	var sum, small dyadic
	sum.add(&s.Binary, 1)
	sum.add(small.set(row.OfInt(s.Small)), 1)
	return &sum
}

// total rounds once, and only if there is a float.
func (s *binarySum) total() row.Value {
	switch {
	case s.NaNs > 0 || s.Highs > 0 && s.Lows > 0:
		return row.OfDouble(math.NaN())
	case s.Highs > 0:
		return row.OfDouble(math.Inf(1))
	case s.Lows > 0:
		return row.OfDouble(math.Inf(-1))
	case s.Floats == 0 && s.Binary.Mantissa.Sign() == 0:
		return row.OfInt(s.Small)
	}
	sum := s.exactly().float()
	if s.Floats == 0 && sum.IsInt() {
		whole, _ := row.ParseNumber(sum.Text('f', 0))
		return whole
	}
	nearest, _ := sum.Float64()
	return row.OfDouble(nearest)
}

func (s *exactSum) total() (row.Value, error) {
	if s.Decimals.IsNull() {
		return s.binarySum.total(), nil
	}
	return row.Add(s.binarySum.total(), s.Decimals)
}

func (s *exactSum) isZero() bool {
	if s == nil {
		return true
	}
	allFinite := s.NaNs == 0 && s.Highs == 0 && s.Lows == 0
	countsNothing := s.Floats == 0 && allFinite
	if !countsNothing || s.Squares.Mantissa.Sign() != 0 {
		return false
	}
	if !s.Decimals.IsNull() && s.Decimals.Float() != 0 {
		return false
	}
	return s.exactly().Mantissa.Sign() == 0
}

func (s *exactSum) heapSize() int {
	if s == nil {
		return 0
	}
	return int(unsafe.Sizeof(*s)) + (s.Binary.Mantissa.BitLen()+s.Squares.Mantissa.BitLen())/8 + s.Decimals.HeapSize()
}

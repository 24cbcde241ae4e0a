package parquetfile

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/parquet-go/parquet-go"
)

// A shredder takes one field's values apart into columns, by Dremel's repetition and definition levels.
type shredder struct {
	Field
	parts []*shredder
	// present is the definition level of a value that is not null, and repeats the repetition level of
	// a list's or a map's later elements.
	present, repeats int
	// columns are those of the leaves in this field. They are nil where values are only checked.
	columns []*columnBatch

	// declared counts a struct's fields that are staged by position. The others are found through byName.
	declared int
	byName   map[string]int
	members  []item
}

// A columnBatch holds the values that wait for the library.
type columnBatch struct {
	field  Field
	index  int
	values []parquet.Value
	nans   int64
}

// newShredder takes a field as it was declared, and as it is written. Each leaf adds a column to all, unless that is nil.
func newShredder(declared, f Field, definition, repetition int, all *[]*columnBatch) *shredder {
	if !f.Required {
		definition++
	}
	s := &shredder{Field: f, present: definition, declared: len(declared.Fields)}
	if f.Kind == List || f.Kind == Map {
		definition, repetition = definition+1, repetition+1
		s.repeats = repetition
	}
	if f.Kind < List && all != nil {
		s.columns = []*columnBatch{{field: f, index: len(*all)}}
		*all = append(*all, s.columns[0])
	}
	for i, part := range f.Fields {
		var declaredPart Field
		if i < s.declared {
			declaredPart = declared.Fields[i]
		}
		part.Required = part.Required || f.Kind == Map && i == 0
		s.parts = append(s.parts, newShredder(declaredPart, part, definition, repetition, all))
		s.columns = append(s.columns, s.parts[i].columns...)
	}
	if f.Kind == Struct && len(f.Fields) > s.declared {
		s.byName, s.members = map[string]int{}, make([]item, len(f.Fields))
		for i, part := range f.Fields[s.declared:] {
			if !part.overflow {
				s.byName[part.Name] = s.declared + i
			}
		}
	}
	return s
}

var errRequired = errors.New("it cannot be null")

func (s *shredder) shred(v item, repetition int) error {
	switch {
	case v.isNull() && s.Required:
		return errRequired
	case v.isNull():
		s.absent(repetition, s.present-1)
		return nil
	case s.Kind == Any:
		return nil
	case s.Kind >= List && v.kind != s.Kind:
		return s.misfit(v)
	case s.Kind == Struct:
		return s.shredStruct(v.data, repetition)
	case s.Kind >= List:
		return s.shredElements(v.data, repetition)
	}
	value, ok := s.leafValue(v)
	if !ok {
		return s.misfit(v)
	}
	for _, c := range s.columns {
		c.values = append(c.values, value.Level(repetition, s.present, c.index))
		if v.kind == Float64 && math.IsNaN(math.Float64frombits(uint64(v.n))) {
			c.nans++
		}
	}
	return nil
}

func (s *shredder) absent(repetition, definition int) {
	for _, c := range s.columns {
		c.values = append(c.values, parquet.Value{}.Level(repetition, definition, c.index))
	}
}

func (s *shredder) shredElements(rest items, repetition int) error {
	if len(rest) == 0 {
		s.absent(repetition, s.present)
	}
	for ; len(rest) > 0; repetition = s.repeats {
		for _, part := range s.parts {
			if err := part.shred(rest.next(), repetition); err != nil {
				return fmt.Errorf("in the %v: %w", s.Kind, err)
			}
		}
	}
	return nil
}

func (s *shredder) shredStruct(rest items, repetition int) error {
	for _, part := range s.parts[:s.declared] {
		if err := part.shred(rest.next(), repetition); err != nil {
			return fmt.Errorf("field %q: %w", part.Name, err)
		}
	}
	if s.members == nil {
		return nil
	}
	clear(s.members)
	var others []byte
	for before := rest; len(rest) > 0; before = rest {
		name := rest.next()
		value := rest.next()
		if at, found := s.byName[string(name.data)]; found {
			s.members[at] = value
		} else {
			others = append(others, before[:len(before)-len(rest)]...)
		}
	}
	if others != nil {
		s.members[len(s.members)-1] = item{kind: Struct, data: others}
	}
	for i := s.declared; i < len(s.parts); i++ {
		if err := s.parts[i].shred(s.members[i], repetition); err != nil {
			return fmt.Errorf("field %q: %w", s.parts[i].Name, err)
		}
	}
	return nil
}

func (f *Field) misfit(v item) error {
	switch {
	case v.kind == f.Kind && (v.kind == Timestamp || v.kind == Instant):
		return fmt.Errorf("%s is outside the years 1678 to 2261, which is all that Parquet holds to the nanosecond; "+
			"use 6 digits after the seconds", v.appendJSON(nil))
	case v.kind >= List:
		return fmt.Errorf("a %v does not fit the type %v", v.kind, f.Kind)
	case f.Kind == Decimal:
		return fmt.Errorf("%.60s does not fit the type decimal(%d, %d)", v.appendJSON(nil), f.Precision, f.Scale)
	}
	return fmt.Errorf("%.60s does not fit the type %v", v.appendJSON(nil), f.Kind)
}

func (f *Field) leafValue(v item) (_ parquet.Value, ok bool) {
	switch f.Kind {
	case Bool:
		return parquet.BooleanValue(v.n != 0), v.kind == Bool
	case Int8, Int16, Int32:
		unused := 64 - 8<<(f.Kind-Int8)
		return parquet.Int32Value(int32(v.n)), v.kind == Int64 && v.n<<unused>>unused == v.n
	case Int64, Uint64:
		return parquet.Int64Value(v.n), v.kind == Int64
	case Float32:
		return parquet.FloatValue(float32(math.Float64frombits(uint64(v.n)))), v.kind == Float64
	case Float64:
		if v.kind == Int64 {
			return parquet.DoubleValue(float64(v.n)), true
		}
		return parquet.DoubleValue(math.Float64frombits(uint64(v.n))), v.kind == Float64
	case Decimal:
		return f.decimalValue(v)
	case Text:
		return parquet.ByteArrayValue(v.data), v.kind == Text
	case JSON:
		return parquet.ByteArrayValue(v.appendJSON(nil)), true
	case UUID:
		return parquet.FixedLenByteArrayValue(v.data), v.kind == Bytes && len(v.data) == 16
	case Bytes:
		if f.Precision > 0 {
			return parquet.FixedLenByteArrayValue(v.data), v.kind == Bytes && len(v.data) == f.Precision
		}
		return parquet.ByteArrayValue(v.data), v.kind == Bytes
	case Date:
		return parquet.Int32Value(int32(time.Unix(v.n, 0).Truncate(24*time.Hour).Unix() / secondsPerDay)), v.kind == Date
	}
	return f.momentValue(v)
}

const secondsPerDay = 24 * 60 * 60

func (f *Field) momentValue(v item) (_ parquet.Value, ok bool) {
	t, ok := time.Unix(v.n, v.extra), v.kind == f.Kind
	switch {
	case f.Precision <= 3 && f.Kind == Time:
		return parquet.Int32Value(int32(t.UnixMilli())), ok
	case f.Precision <= 3:
		return parquet.Int64Value(t.UnixMilli()), ok
	case f.Precision <= 6:
		return parquet.Int64Value(t.UnixMicro()), ok
	}
	return parquet.Int64Value(t.UnixNano()), ok && fitsNanoseconds(t)
}

func fitsNanoseconds(t time.Time) bool { return time.Unix(0, t.UnixNano()).Equal(t) }

var decimalLimits = func() (limits [maxDecimalDigits + 1]*big.Int) {
	for i := range limits {
		limits[i] = powerOfTen(i)
	}
	return limits
}()

func (f *Field) decimalValue(v item) (_ parquet.Value, ok bool) {
	isExact := v.kind == Decimal || v.kind == Int64
	if !isExact || v.extra > int64(f.Scale) || v.extra < 0 {
		return parquet.Value{}, false
	}
	n := v.unscaled()
	if more := f.Scale - int(v.extra); more > 0 {
		n.Mul(n, decimalLimits[more])
	}
	switch {
	case n.CmpAbs(decimalLimits[f.Precision]) >= 0:
		return parquet.Value{}, false
	case f.Precision <= int32Digits:
		return parquet.Int32Value(int32(n.Int64())), true
	case f.Precision <= int64Digits:
		return parquet.Int64Value(n.Int64()), true
	}
	size := decimalBytes(f.Precision)
	if n.Sign() < 0 { // two's complement
		n.Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
	}
	return parquet.FixedLenByteArrayValue(n.FillBytes(make([]byte, size))), true
}

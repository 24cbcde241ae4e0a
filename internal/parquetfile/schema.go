// Package parquetfile reads and writes Parquet files for rooms that each have values of their own.
// The library codes pages and footers. This package nests, types and infers.
//
// To write, stage each record with the Append functions, and hand it to a [Writer] or to the file sink.
// To read, take values from the [Column]s of a [Row]; a column that nobody asks for is never fetched.
//
// A [Schema] is safe for concurrent use. All else belongs to one goroutine.
package parquetfile

import (
	"fmt"
	"math"
	"math/big"
	"reflect"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds. Staged records hold their numbers, so new ones go last.
const (
	// Any is a field whose type follows from all its values in the file. A [Writer] takes none.
	Any Kind = iota
	Null
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint64
	Float32
	Float64
	Decimal
	Text
	// JSON is written from any value, and read as text.
	JSON
	Bytes
	UUID
	Date
	// Time is a time of day, Timestamp what a clock shows, and Instant a point in time.
	Time
	Timestamp
	Instant
	List
	Map
	Struct
	// Interval is only read.
	Interval
)

var kindNames = [...]string{
	"any", "null", "boolean", "int8", "int16", "int32", "int64", "uint64", "float", "double", "decimal", "text", "JSON",
	"bytes", "UUID", "date", "time of day", "timestamp", "instant", "list", "map", "struct", "interval",
}

func (k Kind) String() string { return kindNames[k] }

const maxDecimalDigits = 38

// A Field is a column or a part of one. Staged files hold it, as JSON.
type Field struct {
	Name     string `json:"name,omitempty"`
	Kind     Kind   `json:"kind"`
	Required bool   `json:"required,omitempty"`
	// ID is the field id that table formats go by, or zero.
	ID int `json:"id,omitempty"`
	// Precision is a decimal's digits, the digits after a time's seconds, or the fixed length of bytes.
	Precision int `json:"precision,omitempty"`
	Scale     int `json:"scale,omitempty"`
	// Fields has a struct's fields, a list's element, or a map's key and value.
	Fields []Field `json:"fields,omitempty"`
	// Open says that a struct may have more fields, which are of the kind Any.
	Open bool `json:"open,omitempty"`
	// overflow marks the field that takes those members of an open struct for which there is no column.
	overflow bool
}

// isSettled reports whether nothing in f is left to infer.
func (f Field) isSettled() bool {
	for _, part := range f.Fields {
		if !part.isSettled() {
			return false
		}
	}
	return f.Kind != Any && !f.Open
}

func (f Field) validate() error {
	parts := map[Kind]int{List: 1, Map: 2, Struct: len(f.Fields)}
	hasValidDigits := f.Scale >= 0 && f.Precision >= max(1, f.Scale) && f.Precision <= maxDecimalDigits
	switch {
	case f.Kind >= Interval || len(f.Fields) != parts[f.Kind]:
		return fmt.Errorf("the field %q has no type that can be written", f.Name)
	case f.Kind == Struct && len(f.Fields) == 0 && !f.Open:
		return fmt.Errorf("Parquet cannot hold %q, which has no fields", f.Name) //nolint:staticcheck // a name
	case f.Kind == Decimal && !hasValidDigits:
		return fmt.Errorf("the field %q is a decimal(%d, %d), but one has 1 to 38 digits", f.Name, f.Precision, f.Scale)
	}
	names := map[string]bool{}
	for _, part := range f.Fields {
		if names[part.Name] && f.Kind == Struct {
			return fmt.Errorf("two fields are named %q", part.Name)
		}
		names[part.Name] = true
		if err := part.validate(); err != nil {
			return err
		}
	}
	return nil
}

// node returns a settled field as the library describes one.
func (f Field) node() parquet.Node {
	n := f.bareNode()
	if f.Kind < List {
		n = parquet.Encoded(n, &parquet.Plain)
	}
	isNumber := f.Kind >= Int8 && f.Kind <= Float64
	if f.Kind == Text || isNumber || f.Kind == Date {
		n = parquet.Encoded(n, &parquet.RLEDictionary)
	}
	if f.ID != 0 {
		n = parquet.FieldID(n, f.ID)
	}
	if f.Required {
		return n
	}
	return parquet.Optional(n)
}

var plainNodes = map[Kind]parquet.Node{
	Bool: parquet.Leaf(parquet.BooleanType), Int8: parquet.Int(8), Int16: parquet.Int(16),
	Int32: parquet.Leaf(parquet.Int32Type), Int64: parquet.Leaf(parquet.Int64Type), Uint64: parquet.Uint(64),
	Float32: parquet.Leaf(parquet.FloatType), Float64: parquet.Leaf(parquet.DoubleType),
	Text: parquet.String(), JSON: parquet.JSON(), Bytes: parquet.Leaf(parquet.ByteArrayType), UUID: parquet.UUID(),
	Date: parquet.Date(), Null: parquet.Leaf(nullType{parquet.Int32Type}),
}

func (f Field) bareNode() parquet.Node {
	switch {
	case f.Kind == Struct:
		group := orderedGroup{}
		for _, part := range f.Fields {
			group.fields = append(group.fields, namedNode{part.node(), part.Name})
		}
		return group
	case f.Kind == List:
		return parquet.List(f.Fields[0].node())
	case f.Kind == Map:
		return parquet.Map(f.Fields[0].node(), f.Fields[1].node())
	case f.Kind == Decimal:
		return parquet.Decimal(f.Scale, f.Precision, decimalStorage(f.Precision))
	case f.Kind == Bytes && f.Precision > 0:
		return parquet.Leaf(parquet.FixedLenByteArrayType(f.Precision))
	case f.Kind == Time:
		return parquet.TimeAdjusted(unitOf(f.Precision), false)
	case f.Kind == Timestamp || f.Kind == Instant:
		return parquet.TimestampAdjusted(unitOf(f.Precision), f.Kind == Instant)
	}
	return plainNodes[f.Kind]
}

const int32Digits, int64Digits = 9, 18

func decimalStorage(precision int) parquet.Type {
	switch {
	case precision <= int32Digits:
		return parquet.Int32Type
	case precision <= int64Digits:
		return parquet.Int64Type
	}
	return parquet.FixedLenByteArrayType(decimalBytes(precision))
}

// decimalBytes is the least that hold a number of that many digits, and its sign.
func decimalBytes(precision int) int {
	return int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func unitOf(precision int) parquet.TimeUnit {
	switch {
	case precision <= 3:
		return parquet.Millisecond
	case precision <= 6:
		return parquet.Microsecond
	}
	return parquet.Nanosecond
}

// An orderedGroup keeps the order of its fields, which the library's own group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

type namedNode struct {
	parquet.Node
	name string
}

func (n namedNode) Name() string { return n.name }

// Value is for the library's reflection, which is not used.
func (namedNode) Value(reflect.Value) reflect.Value { return reflect.Value{} }

// nullType is that of a column without any value, which readers merge with any other type.
type nullType struct{ parquet.Type }

func (nullType) LogicalType() *format.LogicalType {
	return &format.LogicalType{Value: new(format.NullType)}
}

func (nullType) ConvertedType() *deprecated.ConvertedType { return nil }

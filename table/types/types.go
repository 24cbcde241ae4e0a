// Package types describes what a table's columns hold, in SQL's types. It is safe for concurrent use.
package types

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds. Numbers go from the narrowest to the widest.
const (
	// Any is a field that nobody declared. Each of its values has a type of its own.
	Any Kind = iota
	// Null is the type of a bare NULL.
	Null
	Boolean
	TinyInt
	SmallInt
	Int
	BigInt
	Decimal
	Float
	Double
	String
	Bytes
	Date
	// Time is a time of day.
	Time
	// Timestamp is what a clock shows, in no zone.
	Timestamp
	// Instant is a point in time, SQL's TIMESTAMP_LTZ.
	Instant
	// Duration is an interval of days down to nanoseconds, and Months one of years and months.
	Duration
	Months
	Array
	Map
	Row
	// Record is an object that may have any fields besides those of its type.
	Record
)

var kindNames = [...]string{
	"ANY", "NULL", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "DECIMAL", "FLOAT", "DOUBLE", "STRING", "BYTES",
	"DATE", "TIME", "TIMESTAMP", "TIMESTAMP_LTZ", "INTERVAL DAY TO SECOND", "INTERVAL YEAR TO MONTH",
	"ARRAY", "MAP", "ROW", "RECORD",
}

func (k Kind) String() string { return kindNames[k] }

// IsInteger reports whether k is one of the four integer kinds.
func (k Kind) IsInteger() bool { return k >= TinyInt && k <= BigInt }

// IsNumber reports whether k is an integer, a decimal or a float.
func (k Kind) IsNumber() bool { return k >= TinyInt && k <= Double }

// MaxPrecision is the most digits that a decimal type may have.
const MaxPrecision = 38

// Type is the type of a column or an expression. The zero Type is Any.
type Type struct {
	Kind Kind
	// Precision is a decimal's digits, the digits after a time's seconds, or the length of text or bytes if it has a limit.
	Precision int
	// Scale is how many of a decimal's digits follow its point.
	Scale int
	// Fields has a row's or record's fields, an array's element, or a map's key and value.
	Fields  Schema
	NotNull bool
	// Multiset says that a map's values count how often its keys occur. No stored layout depends on it.
	Multiset bool
}

// Of returns the type of a kind that needs no parameters.
func Of(kind Kind) Type { return Type{Kind: kind} }

// DecimalOf returns DECIMAL(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// ArrayOf returns ARRAY<element>.
func ArrayOf(element Type) Type { return Type{Kind: Array, Fields: Schema{{Type: element}}} }

// MapOf returns MAP<key, value>.
func MapOf(key, value Type) Type { return Type{Kind: Map, Fields: Schema{{Type: key}, {Type: value}}} }

// MultisetOf returns MULTISET<element>, which is a map from each element to how often it occurs.
func MultisetOf(element Type) Type {
	t := MapOf(element, Type{Kind: Int, NotNull: true})
	t.Multiset = true
	return t
}

// RowOf returns the type of nested rows with those fields.
func RowOf(fields Schema) Type { return Type{Kind: Row, Fields: fields} }

// RecordOf returns the type of objects that have the declared fields, and any others.
func RecordOf(declared Schema) Type { return Type{Kind: Record, Fields: declared} }

// Element returns the type of an array's elements or a map's values, and Any for other types.
func (t Type) Element() Type {
	if t.Kind != Array && t.Kind != Map {
		return Type{}
	}
	return t.Fields[len(t.Fields)-1].Type
}

// Key returns the type of a map's keys.
func (t Type) Key() Type { return t.Fields[0].Type }

// Member returns the type of the field that the names lead to, and Any if there is no such declared field.
func (t Type) Member(path ...string) Type {
	for _, name := range path {
		at := t.Fields.Index(name)
		if at < 0 || t.Kind != Row && t.Kind != Record {
			return Type{}
		}
		t = t.Fields[at].Type.Nullable()
	}
	return t
}

// Nullable returns t without its NOT NULL.
func (t Type) Nullable() Type {
	t.NotNull = false
	return t
}

// Equal reports whether the two types hold the same values, null aside.
func (t Type) Equal(other Type) bool {
	sameFields := slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool {
		return a.Name == b.Name && a.Type.Equal(b.Type)
	})
	sameSize := t.Precision == other.Precision && t.Scale == other.Scale
	return t.Kind == other.Kind && sameSize && sameFields
}

// String spells the type as SQL does. Stored layouts hold it, so it never changes.
func (t Type) String() string {
	if t.NotNull {
		return t.Nullable().String() + " NOT NULL"
	}
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	case t.Kind == Time || t.Kind == Timestamp || t.Kind == Instant:
		return fmt.Sprintf("%v(%d)", t.Kind, t.Precision)
	case t.Kind == String && t.Precision > 0:
		return fmt.Sprintf("VARCHAR(%d)", t.Precision)
	case t.Kind == Bytes && t.Precision > 0:
		return fmt.Sprintf("VARBINARY(%d)", t.Precision)
	case len(t.Fields) > 0:
		return fmt.Sprintf("%v<%v>", t.Kind, t.Fields)
	}
	return t.Kind.String()
}

// Field is a column, or a field of a nested row.
type Field struct {
	Name string
	Type Type
}

// Schema is the columns of a table, in order.
type Schema []Field

// Index returns the position of the field with that name, or -1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s, func(f Field) bool { return f.Name == name })
}

// Names returns the fields' names in order.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, f := range s {
		names[i] = f.Name
	}
	return names
}

func (s Schema) String() string {
	parts := make([]string, len(s))
	for i, f := range s {
		parts[i] = strings.TrimPrefix(f.Name+" "+f.Type.String(), " ")
	}
	return strings.Join(parts, ", ")
}

package syntax

import (
	"slices"

	"github.com/weirstream/weir/table/types"
)

// Ident is a name as it was written, without its quotes. Case counts.
type Ident struct {
	Pos
	Name string
}

// Names returns the names of the identifiers.
func Names(idents []Ident) []string {
	names := make([]string, len(idents))
	for i, ident := range idents {
		names[i] = ident.Name
	}
	return names
}

// Kind says what an expression is.
type Kind uint8

// The kinds of expression, with the fields that each uses.
const (
	// Reference names a column, or a field in one: Path.
	Reference Kind = iota
	// Star is all columns of Path, or of every table.
	Star
	// Member is the field Name of Args[0].
	Member
	Null
	// Boolean, Number and String have their Text.
	Boolean
	Number
	String
	// Typed is a literal such as DATE '2024-01-31' or X'00': Name and Text.
	Typed
	// Interval is a literal with its Text, in the units from Name down to To, which may be empty.
	Interval
	// Symbol is keywords among a call's arguments, such as MINUTE or NULL ON ERROR: Name.
	Symbol
	// Call applies the function or operator Name, which is in upper case, to Args.
	//
	// Negated forms are a NOT around the plain one. "CASE" has pairs of a condition and a result and then the ELSE, and
	// "CASE OF" has its operand before those. "ITEM" is a[i]. A list in brackets is a "ROW".
	Call
	// Cast gives Args[0] the Type. Name is CAST or TRY_CAST, and Text is the type's first word.
	Cast
	// Scalar is the one value of Query, and Exists whether it has a row.
	Scalar
	Exists
	// Any is whether Args[0] stands in the relation Name to some row of Query. IN is "=", and ALL is a negated Any.
	Any
	// TableArgument is Query as an argument of a table function, partitioned by Args.
	TableArgument
)

// Expr is an expression. Its position is that of its operator, if it has one.
type Expr struct {
	Pos
	Kind           Kind
	Name, Text, To string
	Path           []Ident
	Args           []*Expr
	Type           types.Type
	Query          *Query
	// Label is the name before the => of an argument.
	Label string
	// Distinct, Filter, IgnoreNulls, WithinGroup and Over belong to the call of an aggregate.
	Distinct, IgnoreNulls bool
	Filter                *Expr
	WithinGroup           []Order
	Over                  *Window

	height int
}

// Is reports whether e is a call of one of those functions or operators.
func (e *Expr) Is(names ...string) bool { return e.Kind == Call && slices.Contains(names, e.Name) }

// Order is one criterion of an ORDER BY.
type Order struct {
	By         *Expr
	Descending bool
	// NullsFirst is as stated or, by default, true in ascending order.
	NullsFirst bool
}

// Window is what follows OVER.
type Window struct {
	Pos
	// Name is set in a WINDOW clause. Base names the window of such a clause that this one builds on.
	Name, Base  string
	PartitionBy []*Expr
	OrderBy     []Order
	// Frame is nil if none is stated.
	Frame *Frame
}

// Frame says which rows around the current one a window has.
type Frame struct {
	Pos
	// Rows is false for a RANGE.
	Rows     bool
	From, To Bound
}

// Bound is one end of a frame. The zero Bound is the current row.
type Bound struct {
	Preceding, Following bool
	// Distance is nil for UNBOUNDED.
	Distance *Expr
}

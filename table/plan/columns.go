package plan

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// Column is an expression with the name that its value goes by.
type Column struct {
	Name string
	Expr *expr.Expr
}

// Columns is what an operator passes on or stores of each row.
type Columns []Column

// AllOf returns the columns that pass on a row of that schema as it is.
func AllOf(input types.Schema) Columns {
	columns := make(Columns, len(input))
	for i, f := range input {
		columns[i] = Column{f.Name, expr.Column(input, i)}
	}
	return columns
}

// Schema returns the columns' names and types.
func (cs Columns) Schema() types.Schema {
	schema := make(types.Schema, len(cs))
	for i, c := range cs {
		schema[i] = types.Field{Name: c.Name, Type: c.Expr.Type}
	}
	return schema
}

// Exprs returns the columns' expressions.
func (cs Columns) Exprs() []*expr.Expr {
	exprs := make([]*expr.Expr, len(cs))
	for i, c := range cs {
		exprs[i] = c.Expr
	}
	return exprs
}

// ArePrefix reports whether the columns are the first of their input, in order.
func (cs Columns) ArePrefix() bool {
	for i, c := range cs {
		if c.Expr.Op != expr.OpColumn || c.Expr.Index != i {
			return false
		}
	}
	return true
}

func (cs Columns) String() string {
	names := cs.Schema().Names()
	if slices.Contains(names, expr.RecordName) {
		return "every field"
	}
	return strings.Join(names, ", ")
}

func (cs Columns) pointers() []**expr.Expr {
	all := make([]**expr.Expr, len(cs))
	for i := range cs {
		all[i] = &cs[i].Expr
	}
	return all
}

func pointers(exprs []*expr.Expr) []**expr.Expr {
	all := make([]**expr.Expr, len(exprs))
	for i := range exprs {
		all[i] = &exprs[i]
	}
	return all
}

// through returns the properties of rows that come out once, or not at all, with these columns.
func (cs Columns) through(in Properties) Properties {
	return Properties{Schema: cs.Schema(), Changes: in.Changes, Keys: keysAmong(in.Keys, cs.Exprs()), Timed: in.Timed}
}

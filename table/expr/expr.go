// Package expr is the expression tree that every front end lowers to, and its evaluation.
//
// Columns are resolved to positions and types before a tree is made, and a tree never changes afterwards.
// Each evaluation has a bounded cost. Trees and programs are safe for concurrent use; a Frame is not.
package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Op says what a node of the tree is.
type Op uint8

// The ops.
const (
	OpLiteral Op = iota
	// OpColumn is column Index of the input row.
	OpColumn
	// OpComputed is value Index of those that the operator has worked out for the row beforehand.
	OpComputed
	// OpVariable is the variable in slot Index, which a call further up has bound.
	OpVariable
	// OpCall applies Function to Args.
	OpCall
)

// Expr is a node of the tree.
type Expr struct {
	Op       Op
	Type     types.Type
	Value    row.Value
	Index    int
	Function *Function
	Args     []*Expr
	// Names has a column's name, a field's path, or the names that a record is given or loses.
	Names []string
	// Text is what the user wrote, in a spelling that never changes. A front end sets it on each root.
	// It stands for the expression in errors, plans and stored layouts.
	Text string
}

// Literal returns a constant.
func Literal(v row.Value, t types.Type) *Expr { return &Expr{Op: OpLiteral, Value: v, Type: t} }

// Column returns a column of an input with that schema.
func Column(input types.Schema, index int) *Expr {
	return &Expr{Op: OpColumn, Index: index, Type: input[index].Type, Names: []string{input[index].Name}}
}

// Computed returns a reference to the value of e, which its operator keeps at that index.
func Computed(index int, e *Expr) *Expr {
	return &Expr{Op: OpComputed, Index: index, Type: e.Type, Text: e.String()}
}

// Variable returns the variable in a slot.
func Variable(slot int, t types.Type) *Expr { return &Expr{Op: OpVariable, Index: slot, Type: t} }

// Call returns a call whose result has the type t.
func Call(f *Function, t types.Type, args ...*Expr) *Expr {
	return &Expr{Op: OpCall, Function: f, Type: t, Args: args}
}

// Spelled returns e with that Text.
func (e *Expr) Spelled(text string) *Expr {
	spelled := *e
	spelled.Text = text
	return &spelled
}

// Is reports whether e is a call of f.
func (e *Expr) Is(f *Function) bool { return e.Op == OpCall && e.Function == f }

// String returns the Text, or else spells out the tree.
func (e *Expr) String() string {
	switch {
	case e.Text != "":
		return e.Text
	case e.Op == OpLiteral:
		return string(e.Value.AppendJSON(nil))
	case e.Op == OpColumn:
		return e.Names[0]
	case e.Op == OpVariable:
		return fmt.Sprint("$", e.Index)
	case e.Is(field):
		return strings.TrimPrefix(e.Args[0].String()+"."+strings.Join(e.Names, "."), RecordName+".")
	}
	return e.Function.Name + "(" + strings.Join(slices.Concat(e.Names, Texts(e.Args)), ", ") + ")"
}

// Texts spells each of the expressions.
func Texts(exprs []*Expr) []string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = e.String()
	}
	return texts
}

// Contains reports whether e or any part of it matches.
func (e *Expr) Contains(matches func(*Expr) bool) bool {
	return matches(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Contains(matches) })
}

// IsVolatile reports whether two evaluations for one row may differ.
func (e *Expr) IsVolatile() bool {
	return e.Contains(func(part *Expr) bool { return part.Op == OpCall && part.Function.Volatile })
}

// Rewrite returns a tree in which each part for which replace gives an expression is that one. It goes from
// the root down, and does not look inside what it replaces. A replacement takes over the part's Text.
func (e *Expr) Rewrite(replace func(*Expr) *Expr) *Expr {
	if replacement := replace(e); replacement != nil {
		if e.Text != "" {
			return replacement.Spelled(e.Text)
		}
		return replacement
	}
	if len(e.Args) == 0 {
		return e
	}
	rewritten := *e
	rewritten.Args = make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		rewritten.Args[i] = arg.Rewrite(replace)
	}
	return &rewritten
}

package expr

import (
	"slices"

	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// RecordName is the name of a column that holds a whole record, with the fields that nobody declared.
const RecordName = "*"

// The functions that take records apart and put them together. None of them can fail.
var (
	field = &Function{Name: "field", Bind: func(call *Expr, args []Term) (Term, error) {
		return Term{Eval: func(f *Frame) (row.Value, error) {
			v, err := args[0].Eval(f)
			return v.Reach(call.Names), err
		}}, nil
	}}
	either = &Function{Name: "either", Bind: bindCoalesce}
	record = building("record", (*row.Builder).Of)
	with   = building("with", func(b *row.Builder, names []string, v []row.Value) row.Value {
		return b.With(v[0], names, v[1:])
	})
	without = building("without", func(b *row.Builder, names []string, v []row.Value) row.Value {
		return b.Without(v[0], names)
	})
)

func building(name string, build func(*row.Builder, []string, []row.Value) row.Value) *Function {
	return &Function{Name: name, Bind: func(call *Expr, args []Term) (Term, error) {
		return Term{Eval: func(f *Frame) (row.Value, error) {
			operands, err := f.push(args)
			if err != nil {
				return row.Value{}, err
			}
			v := build(&f.builder, call.Names, operands)
			f.pop(operands)
			return v, nil
		}}, nil
	}}
}

func named(f *Function, t types.Type, names []string, args ...*Expr) *Expr {
	e := Call(f, t, args...)
	e.Names = names
	return e
}

func fieldsOf(names []string, values []*Expr) (fields types.Schema) {
	for i, name := range names {
		fields = append(fields, types.Field{Name: name, Type: values[i].Type})
	}
	return fields
}

func fieldsExcept(t types.Type, names []string) types.Schema {
	return slices.DeleteFunc(slices.Clone(t.Fields), func(f types.Field) bool { return slices.Contains(names, f.Name) })
}

// Record returns a nested row with those names, which all differ, and values.
func Record(names []string, values []*Expr) *Expr {
	return named(record, types.RowOf(fieldsOf(names, values)), names, values...)
}

// IsRecord reports whether e was made by [Record], so that its Args are the values of its Names.
func (e *Expr) IsRecord() bool { return e.Is(record) }

// With returns a record in which each name has its value. A field that it has keeps its place, and the others follow.
func With(of *Expr, names []string, values []*Expr) *Expr {
	t := types.RecordOf(append(fieldsExcept(of.Type, names), fieldsOf(names, values)...))
	return named(with, t, names, slices.Concat([]*Expr{of}, values)...)
}

// Without returns a record without the named fields.
func Without(of *Expr, names []string) *Expr {
	return named(without, types.RecordOf(fieldsExcept(of.Type, names)), names, of)
}

// Field returns what the names lead to inside a record or nested row, which is null if there is no such part.
// It reaches past whatever would only put the record together, so that this is not built for one field.
func Field(of *Expr, path ...string) *Expr {
	if len(path) == 0 {
		return of
	}
	at := slices.Index(of.Names, path[0])
	switch {
	case of.Is(field):
		return Field(of.Args[0], slices.Concat(of.Names, path)...)
	case !of.IsPlain():
	case of.Is(record) && at >= 0:
		return Field(of.Args[at], path[1:]...)
	case of.Is(with) && at >= 0:
		return Field(of.Args[at+1], path[1:]...)
	case of.Is(record), of.Is(without) && at >= 0:
		return Literal(row.Value{}, types.Type{})
	case of.Is(with), of.Is(without):
		return Field(of.Args[0], path...)
	}
	return named(field, of.Type.Member(path...), path, of)
}

// Either is [Coalesce] for two places where a field may stand, and is as plain as they are.
func Either(t types.Type, a, b *Expr) *Expr { return Call(either, t, a, b) }

// IsPlain reports whether e only moves values about. It then cannot fail, and costs little to repeat in part.
func (e *Expr) IsPlain() bool {
	return !e.Contains(func(part *Expr) bool {
		return part.Op == OpCall && !slices.Contains([]*Function{field, either, record, with, without}, part.Function)
	})
}

// Path returns the column and the path inside it if e is a column, or a field of one.
func (e *Expr) Path() (column int, path []string, ok bool) {
	if !e.Is(field) {
		return e.Index, nil, e.Op == OpColumn
	}
	column, path, ok = e.Args[0].Path()
	return column, slices.Concat(path, e.Names), ok
}

// Locate returns the path inside e's value at which that part of a column stands, unchanged.
func (e *Expr) Locate(column int, path []string) ([]string, bool) {
	if own, prefix, ok := e.Path(); ok {
		if own != column || !slices.Equal(prefix, path[:min(len(prefix), len(path))]) {
			return nil, false
		}
		return path[len(prefix):], true
	}
	if e.Is(with) || e.Is(without) {
		inner, ok := e.Args[0].Locate(column, path)
		if ok && len(inner) > 0 && !slices.Contains(e.Names, inner[0]) {
			return inner, true
		}
	}
	if e.Is(with) || e.Is(record) {
		for i, value := range e.Args[len(e.Args)-len(e.Names):] {
			if inner, ok := value.Locate(column, path); ok {
				return slices.Concat(e.Names[i:i+1], inner), true
			}
		}
	}
	return nil, false
}

package typed

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// An overload is one form of a function. Either run or resolve is set.
type overload struct {
	// params has a letter of [parameters] for each parameter. Those after a '|' are optional,
	// and a '*' at the end repeats the last one.
	params string
	// result is the type of what run gives. With NotNull, it is null only if an argument is.
	result types.Type
	// run is not called if an argument is null, unless the overload is lenient.
	run     expr.Operator
	lenient bool
	// resolve makes the expression where its type or its code depends on the arguments.
	resolve func(call) (*expr.Expr, error)
}

// A parameter takes some kinds, and a bare NULL.
type parameter struct {
	name  string
	takes func(types.Kind) bool
	// as is the type that an argument is converted to, or Any if it stays as it is.
	as types.Type
}

func kinds(all ...types.Kind) func(types.Kind) bool {
	return func(k types.Kind) bool { return slices.Contains(all, k) }
}

var isMoment = kinds(types.Date, types.Timestamp, types.Instant)

var parameters = map[byte]parameter{
	'v': {name: "value", takes: func(types.Kind) bool { return true }},
	'b': {name: "boolean", takes: kinds(types.Boolean)},
	'i': {name: "integer", takes: types.Kind.IsInteger},
	'n': {name: "number", takes: types.Kind.IsNumber},
	'd': {name: "number", takes: types.Kind.IsNumber, as: types.Of(types.Double)},
	's': {name: "text", takes: kinds(types.String)},
	'x': {name: "bytes", takes: kinds(types.Bytes)},
	'm': {name: "date or timestamp", takes: isMoment},
	'c': {name: "time", takes: kinds(types.Time)},
	'l': {name: "interval", takes: kinds(types.Duration, types.Months)},
	'a': {name: "array", takes: kinds(types.Array)},
	'p': {name: "map", takes: kinds(types.Map)},
	'k': {name: "keyword", takes: kinds(types.Any)},
}

func (o overload) signature() (letters string, required int, repeats bool) {
	letters, repeats = strings.CutSuffix(o.params, "*")
	first, optional, _ := strings.Cut(letters, "|")
	return first + optional, len(first), repeats
}

func (o overload) parameter(i int) parameter {
	letters, _, _ := o.signature()
	return parameters[letters[min(i, len(letters)-1)]]
}

func (o overload) takes(args []*expr.Expr) bool {
	letters, required, repeats := o.signature()
	if len(args) < required || len(args) > len(letters) && !repeats {
		return false
	}
	for i, arg := range args {
		if arg.Type.Kind != types.Null && !o.parameter(i).takes(arg.Type.Kind) {
			return false
		}
	}
	return true
}

func (o overload) apply(c call) (_ *expr.Expr, err error) {
	c.args = slices.Clone(c.args)
	for i := range c.args {
		if as := o.parameter(i).as; as.Kind != types.Any {
			if c.args[i], err = c.cast(c.args[i], as); err != nil {
				return nil, err
			}
		}
	}
	switch {
	case o.resolve != nil:
		return o.resolve(c)
	case o.lenient:
		return expr.Call(&expr.Function{Name: c.name, Bind: o.run.Bind}, o.result, c.args...), nil
	}
	return c.bound(o.result, expr.Strict(o.run).Bind), nil
}

func (o overload) usage() string {
	letters, required, repeats := o.signature()
	var names []string
	for i := range letters {
		names = append(names, o.parameter(i).name)
		if i >= required {
			names[i] += "?"
		}
	}
	if repeats {
		names = append(names, "…")
	}
	return "(" + strings.Join(names, ", ") + ")"
}

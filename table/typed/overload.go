package typed

import (
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// An overload is one form of a function. One of run, bind and resolve is set.
type overload struct {
	// params has a letter of [parameters] for each parameter. Those after a '|' are optional,
	// and a '*' at the end repeats the last one.
	params string
	// result is the type of what run gives. With NotNull, it is null only if an argument is.
	result types.Type
	// run is not called if an argument is null, unless the overload is lenient.
	run     expr.Operator
	lenient bool
	// bind stands in for run where an argument is prepared.
	bind expr.Binder
	// resolve makes the expression where its type or its code depends on the arguments.
	resolve func(call) (*expr.Expr, error)
}

// A parameter takes some kinds, and a bare NULL.
type parameter struct {
	name  string
	takes func(types.Kind) bool
	// as is the type that an argument is converted to, or Any if it stays as it is.
	as types.Type
	// bare is the type that a bare NULL gets, or Any if it needs none.
	bare types.Type
}

func kinds(all ...types.Kind) func(types.Kind) bool {
	return func(k types.Kind) bool { return slices.Contains(all, k) }
}

var (
	isMoment = kinds(types.Date, types.Timestamp, types.Instant)
	nothing  = types.Of(types.Null)
)

var parameters = map[byte]parameter{
	'v': {name: "value", takes: func(types.Kind) bool { return true }},
	'b': {name: "boolean", takes: kinds(types.Boolean)},
	'i': {name: "integer", takes: types.Kind.IsInteger},
	'n': {name: "number", takes: types.Kind.IsNumber, bare: integer},
	'd': {name: "number", takes: types.Kind.IsNumber, as: types.Of(types.Double)},
	's': {name: "text", takes: kinds(types.String)},
	'x': {name: "bytes", takes: kinds(types.Bytes)},
	'm': {name: "date or timestamp", takes: isMoment, bare: timestamp},
	'c': {name: "time", takes: kinds(types.Time)},
	'l': {name: "interval", takes: kinds(types.Duration, types.Months)},
	'a': {name: "array", takes: kinds(types.Array), bare: types.ArrayOf(nothing)},
	'p': {name: "map", takes: kinds(types.Map), bare: types.MapOf(nothing, nothing)},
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
		p := o.parameter(i)
		isBareNull := arg.Type.Kind == types.Null && p.name != "keyword"
		if !isBareNull && !p.takes(arg.Type.Kind) {
			return false
		}
	}
	return true
}

func (o overload) apply(c call) (_ *expr.Expr, err error) {
	c.args = slices.Clone(c.args)
	for i := range c.args {
		as := o.parameter(i).as
		if as.Kind == types.Any && c.args[i].Type.Kind == types.Null {
			as = o.parameter(i).bare
		}
		if as.Kind != types.Any {
			c.args[i], err = c.cast(c.args[i], as)
			if err != nil {
				return nil, err
			}
		}
	}
	var e *expr.Expr
	switch {
	case o.resolve != nil:
		return o.resolve(c)
	case o.lenient:
		e = c.lenient(o.result, o.run)
	case o.bind != nil:
		e = c.bound(o.result, o.bind)
	default:
		e = c.strict(o.result, o.run)
	}
	e.Function.Form = c.name + " " + o.params
	return e, nil
}

// preparing binds a strict function that works something out from the text of one argument, such as a pattern.
// If that argument is constant, its mistakes are found before any row comes.
func preparing[T any](
	at int, prepare func(string) (T, error), run func(T, []row.Value) (row.Value, error),
) expr.Binder {
	return func(e *expr.Expr, args []expr.Term) (expr.Term, error) {
		prepare := remembering(prepare)
		if fixed := args[at].Fixed; fixed != nil && !fixed.IsNull() {
			if _, err := prepare(fixed.Text()); err != nil {
				return expr.Term{}, err
			}
		}
		return expr.Strict(func(v []row.Value) (row.Value, error) {
			prepared, err := prepare(v[at].Text())
			if err != nil {
				return row.Value{}, err
			}
			return run(prepared, v)
		}).Bind(e, args)
	}
}

// remembering keeps the latest result of prepare, so that it runs once for as long as its text stays the same.
func remembering[T any](prepare func(string) (T, error)) func(string) (T, error) {
	type memory struct {
		text     string
		prepared T
		err      error
	}
	var latest atomic.Pointer[memory]
	return func(text string) (T, error) {
		m := latest.Load()
		if m == nil || m.text != text {
			m = &memory{text: strings.Clone(text)}
			m.prepared, m.err = prepare(m.text)
			latest.Store(m)
		}
		return m.prepared, m.err
	}
}

// intOr returns an optional integer argument, held to INT's range so that sums of a few cannot overflow.
func intOr(v []row.Value, i, otherwise int) int {
	if i >= len(v) {
		return otherwise
	}
	return int(min(max(v[i].Int(), math.MinInt32), math.MaxInt32))
}

// textOr returns an optional argument that is text.
func textOr(v []row.Value, i int, otherwise string) string {
	if i >= len(v) {
		return otherwise
	}
	return v[i].Text()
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

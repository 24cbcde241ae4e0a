package planner

import (
	"strconv"
	"strings"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/typed"
	"github.com/weirstream/weir/table/types"
)

var (
	boolean = types.Type{Kind: types.Boolean, NotNull: true}
	integer = types.Type{Kind: types.Int, NotNull: true}
	bigint  = types.Type{Kind: types.BigInt, NotNull: true}
	text    = types.Type{Kind: types.String, NotNull: true}
)

func null(t types.Type) *expr.Expr { return expr.Literal(row.Value{}, t.Nullable()).Spelled("NULL") }

func truth(is bool) *expr.Expr {
	return expr.Literal(row.OfBool(is), boolean).Spelled(strings.ToUpper(strconv.FormatBool(is)))
}

func number(n int, t types.Type) *expr.Expr {
	return expr.Literal(row.OfInt(int64(n)), t).Spelled(strconv.Itoa(n))
}

func stringOf(s string) *expr.Expr {
	return expr.Literal(row.OfString(s), text).Spelled(shortened(quoted(s)))
}

func choose(condition, then, otherwise *expr.Expr) *expr.Expr {
	t := then.Type
	t.NotNull = t.NotNull && otherwise.Type.NotNull
	return spelled("IF", expr.If(t, condition, then, otherwise), condition, then, otherwise)
}

func member(of *expr.Expr, name string) *expr.Expr {
	return expr.Field(of, name).Spelled(shortened(of.String() + "." + name))
}

// retyped returns e with a type that holds its values as they are.
func retyped(e *expr.Expr, t types.Type) *expr.Expr {
	copied := *e
	copied.Type = t
	return &copied
}

const boxField = "value"

// boxed returns a value that is never null, and that equals another exactly if e is not distinct from that one's.
func boxed(e *expr.Expr) *expr.Expr {
	return spelled("ROW", expr.Record([]string{boxField}, []*expr.Expr{e}), e)
}

func (p *planner) typing() typed.Settings {
	return typed.Settings{Zone: p.settings.zone, Now: p.environment.Now}
}

// call applies one of SQL's functions or operators.
func (p *planner) call(at syntax.Pos, name string, args ...*expr.Expr) *expr.Expr {
	e, err := typed.Call(name, args, p.typing())
	at.Check(err)
	return spelled(name, e, args...)
}

// coerce is a cast that the user did not write.
func (p *planner) coerce(at syntax.Pos, e *expr.Expr, to types.Type) *expr.Expr {
	if e.Type.Equal(to) {
		return e
	}
	to.NotNull = e.Type.NotNull
	cast, err := typed.Cast(e, to, false, p.typing())
	at.Check(err)
	return cast.Spelled(e.String())
}

// unified gives the expressions one type.
func (p *planner) unified(at syntax.Pos, what string, exprs ...*expr.Expr) []*expr.Expr {
	common, ok := typed.Common(mapped(exprs, func(e *expr.Expr) types.Type { return e.Type })...)
	if !ok {
		kinds := mapped(exprs[:min(len(exprs), 5)], func(e *expr.Expr) string { return e.Type.Nullable().String() })
		at.Fail("%s has values of types that do not go together: %s; cast them to one", what, strings.Join(kinds, ", "))
	}
	return mapped(exprs, func(e *expr.Expr) *expr.Expr { return p.coerce(at, e, common) })
}

// constant returns the value of e if that needs no row.
func constant(e *expr.Expr) (row.Value, bool) {
	if len(idsIn(e)) > 0 {
		return row.Value{}, false
	}
	program, err := expr.Compile(e)
	if err != nil {
		return row.Value{}, false
	}
	return program.Constant()
}

// operands returns the two sides of e if it is one of those operators.
func operands(e *expr.Expr, operators ...string) (operator string, left, right *expr.Expr) {
	for _, operator := range operators {
		if e.Op == expr.OpCall && e.Function.Name == operator && len(e.Args) == 2 {
			return operator, uncoerced(e.Args[0]), uncoerced(e.Args[1])
		}
	}
	return "", nil, nil
}

// uncoerced looks through a cast that only makes an operand's type wider, which alone has no Text.
func uncoerced(e *expr.Expr) *expr.Expr {
	if e.Op != expr.OpCall || e.Text != "" || len(e.Args) != 1 {
		return e
	}
	from, to := e.Args[0].Type.Kind, e.Type.Kind
	if from == to || from.IsInteger() && to.IsInteger() {
		return e.Args[0]
	}
	return e
}

var mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func comparison(e *expr.Expr) (operator string, left, right *expr.Expr) {
	return operands(e, "=", "<", "<=", ">", ">=")
}

// equality returns the sides of an = or, with nullSafe, of an IS NOT DISTINCT FROM.
func equality(e *expr.Expr) (left, right *expr.Expr, nullSafe bool) {
	if e.Is(negation) {
		_, left, right = operands(e.Args[0], "IS DISTINCT FROM")
		return left, right, true
	}
	_, left, right = operands(e, "=")
	return left, right, false
}

var negation = expr.Not(truth(true)).Function

func (p *planner) notDistinct(at syntax.Pos, a, b *expr.Expr) *expr.Expr {
	return p.call(at, "NOT", p.call(at, "IS DISTINCT FROM", a, b))
}

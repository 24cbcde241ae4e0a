package expr_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// doubler makes calls that repeat their text, each with a function of its own, and counts their evaluations.
type doubler struct {
	expr.Function
	calls int
}

func (d *doubler) of(arg *expr.Expr) *expr.Expr {
	f := d.Function
	f.Bind = expr.Operator(func(v []row.Value) (row.Value, error) {
		d.calls++
		if v[0].Text() == "bad" {
			return row.Value{}, errors.New("it is bad")
		}
		return row.OfString(strings.Repeat(v[0].Text(), 2)), nil
	}).Bind
	return expr.Call(&f, arg.Type, arg)
}

func TestOnlyCallsThatAreSurelyAlikeAreShared(t *testing.T) {
	text := types.Of(types.String)
	columns := types.Schema{{Name: "a", Type: text}, {Name: "b", Type: text}}
	a, b, variable := expr.Column(columns, 0), expr.Column(columns, 1), expr.Variable(0, text)
	pure := expr.Function{Name: "double", Form: "double"}
	for name, tc := range map[string]struct {
		function expr.Function
		exprs    func(*doubler) []*expr.Expr
		want     string
		calls    int
	}{
		"one form":      {pure, func(d *doubler) []*expr.Expr { return []*expr.Expr{d.of(a), d.of(d.of(a))} }, `["xx","xxxx"]`, 2},
		"other columns": {pure, func(d *doubler) []*expr.Expr { return []*expr.Expr{d.of(a), d.of(b)} }, `["xx","yy"]`, 2},
		"no form": {
			expr.Function{Name: "double"},
			func(d *doubler) []*expr.Expr { return []*expr.Expr{d.of(a), d.of(a)} }, `["xx","xx"]`, 2,
		},
		"volatile": {
			expr.Function{Name: "double", Form: "double", Volatile: true},
			func(d *doubler) []*expr.Expr { return []*expr.Expr{d.of(a), d.of(a)} }, `["xx","xx"]`, 2,
		},
		"a variable": {pure, func(d *doubler) []*expr.Expr {
			return []*expr.Expr{expr.Let(0, a, d.of(variable)), expr.Let(0, b, d.of(variable))}
		}, `["xx","yy"]`, 2},
		"not needed": {pure, func(d *doubler) []*expr.Expr {
			return []*expr.Expr{expr.Coalesce(text, a, d.of(b)), expr.If(text, expr.IsNull(a), d.of(b), a)}
		}, `["x","x"]`, 0},
	} {
		d := &doubler{Function: tc.function}
		programs, frame := expr.MustCompileAll(expr.Share(tc.exprs(d))), &expr.Frame{}
		for _, values := range [][2]string{{"earlier", "row"}, {"x", "y"}} {
			frame.Release()
			frame.Columns, d.calls = []row.Value{row.OfString(values[0]), row.OfString(values[1])}, 0
			got := row.OfArray(testenv.Must(programs.Row(frame))(t)).Text()
			if values[0] == "x" && (got != tc.want || d.calls != tc.calls) {
				t.Errorf("%s: got %s in %d calls, want %s in %d", name, got, d.calls, tc.want, tc.calls)
			}
		}
	}
}

func TestASharedCallFailsUnderItsOwnName(t *testing.T) {
	a := expr.Column(types.Schema{{Name: "a", Type: types.Of(types.String)}}, 0)
	d := &doubler{Function: expr.Function{Name: "double", Form: "double"}}
	programs := expr.MustCompileAll(expr.Share([]*expr.Expr{d.of(a), d.of(a)}))
	_, err := programs.Row(&expr.Frame{Columns: []row.Value{row.OfString("bad")}})
	if want := "in `double(a)`, it is bad"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

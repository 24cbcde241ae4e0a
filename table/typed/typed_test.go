package typed

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// awkward returns values of every kind, with those at the ends of their ranges, and a null of each type.
func awkward(t *testing.T) (all []*expr.Expr) {
	add := func(e *expr.Expr, err error) {
		testenv.Check(t, err)
		all = append(all, e, expr.Literal(row.Value{}, e.Type.Nullable()))
	}
	for n := range strings.FieldsSeq("0 1 -1 3 256 2147483647 -2147483648 9223372036854775807 -9223372036854775808 " +
		"0.5 -9.99 1e308 -4.9e-324 99999999999999999999999999999999999999 0.9999999999999999999999999999999999999") {
		add(Number(n))
	}
	for _, f := range []float64{math.NaN(), math.Inf(-1)} {
		add(expr.Literal(row.OfDouble(f), double), nil)
	}
	for _, s := range []string{
		"", " ", "a", "é😀", "%", `\`, "'", "(", "[", "(a)|b*", "%5$s%d%", "$", "$..*", "$[1:]", "lax $.a", "UTC",
		"UTF-16", `{"a": [1, null, {"a": 1e999}]}`, "yyyyMMdd hh a z SSSSSSSSSSS", "0000-00-00 99:99:99",
		"2024-02-29", "http://[",
	} {
		add(expr.Literal(row.OfString(s), text), nil)
	}
	add(expr.Literal(row.OfBool(true), boolean), nil)
	add(Typed("X", "ff00d8"))
	add(Typed("DATE", "0001-01-01"))
	add(Typed("TIME", "23:59:59"))
	add(Typed("TIMESTAMP", "9999-12-31 23:59:59.999999999"))
	add(expr.Literal(row.OfInstant(time.Unix(0, 0)), instant), nil)
	add(Interval("-106751", "DAY", ""))
	add(Interval("178000000", "YEAR", ""))
	one, null := all[2], expr.Literal(row.Value{}, nothing)
	for _, name := range []string{"ARRAY", "MAP", "ROW"} {
		add(Call(name, []*expr.Expr{one, null}, Settings{}))
		add(Call(name, []*expr.Expr{expr.Literal(row.OfString("a"), text), null}, Settings{}))
	}
	return append(all, null)
}

var keywords = strings.Split("BOTH,MILLENNIUM,YEAR,WEEK,DAY,HOUR,MICROSECOND,EPOCH,ARRAY,RETURNING,DEFAULT ON ERROR,"+
	"EMPTY ARRAY ON EMPTY,WITH WRAPPER,NULL ON NULL", ",")

// checkResult evaluates e, which may fail, and checks that any value is one of its type.
func checkResult(t *testing.T, e *expr.Expr, what string) {
	program, err := expr.Compile(e)
	if err != nil {
		return
	}
	v, err := program.Eval(&expr.Frame{})
	if err != nil {
		return
	}
	if v.Kind() == row.Map && e.Type.Kind == types.Map {
		return // Its keys may be null, which cast.To refuses.
	}
	typed, err := cast.To(v, e.Type)
	if err != nil || typed.Kind() != v.Kind() || !utf8.ValidString(Show(v, e.Type, Settings{})) {
		t.Errorf("%s gives %s, which is no %v", what, v.Describe(), e.Type)
	}
}

func TestAnyArgumentsGiveAnErrorOrAValueOfTheResultsType(t *testing.T) {
	random, values := rand.New(rand.NewPCG(1, 2)), awkward(t)
	pick := func(p parameter) *expr.Expr {
		if p.name == "keyword" || p.name == "value" && random.IntN(20) == 0 {
			return Symbol(keywords[random.IntN(len(keywords))])
		}
		for {
			e := values[random.IntN(len(values))]
			if (p.takes(e.Type.Kind) || e.Type.Kind == types.Null) && (e.Type.NotNull || random.IntN(6) == 0) {
				return e
			}
		}
	}
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			for _, o := range find(name) {
				letters, required, _ := o.signature()
				for i := 0; i < 200 && !t.Failed(); i++ {
					var args []*expr.Expr
					for at := range required + random.IntN(len(letters)-required+1+2*strings.Count(o.params, "*")) {
						args = append(args, pick(o.parameter(at)))
					}
					if e, err := Call(name, args, Settings{}); err == nil {
						checkResult(t, e, fmt.Sprint(args))
					}
				}
			}
		})
	}
}

func TestAnyCastGivesAnErrorOrAValueOfItsType(t *testing.T) {
	values := awkward(t)
	for _, from := range values {
		for _, to := range values {
			if e, err := Cast(from, to.Type, false, Settings{}); err == nil {
				checkResult(t, e, fmt.Sprint(from, " as ", to.Type))
			}
		}
	}
}

func TestAPatternMayChangeFromRowToRow(t *testing.T) {
	pattern := expr.Column(types.Schema{{Name: "pattern", Type: text}}, 0)
	like := testenv.Must(Call("LIKE", []*expr.Expr{expr.Literal(row.OfString("ab"), text), pattern}, Settings{}))(t)
	program := expr.MustCompile(like)
	var got []bool
	for _, pattern := range []string{"a_", "a_", "b%", "%b"} {
		got = append(got, testenv.Must(program.Holds(&expr.Frame{Columns: []row.Value{row.OfString(pattern)}}))(t))
	}
	if want := []bool{true, true, false, true}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestClocksAndRandomValuesAreVolatile(t *testing.T) {
	for name := range strings.FieldsSeq("RAND UUID NOW CURRENT_DATE CURRENT_TIME LOCALTIMESTAMP UNIX_TIMESTAMP") {
		if e := testenv.Must(Call(name, nil, Settings{}))(t); !e.IsVolatile() {
			t.Errorf("%s would be worked out only once", name)
		}
	}
}

func TestAHugeResultIsRefused(t *testing.T) {
	of := func(s string) *expr.Expr { return expr.Literal(row.OfString(s), text) }
	long, most := of(strings.Repeat("a", 2<<20)), expr.Literal(row.OfInt(math.MaxInt32), integer)
	for name, args := range map[string][]*expr.Expr{
		"REPEAT":         {of("ab"), most},
		"LPAD":           {of("a"), most, of("b")},
		"REPLACE":        {long, of("a"), long},
		"REGEXP_REPLACE": {of(strings.Repeat("a", 100)), of("a"), long},
		"PRINTF":         {of(strings.Repeat("%1$s", 100)), long},
		"SPLIT":          {long, of("")},
	} {
		_, err := expr.Compile(testenv.Must(Call(name, args, Settings{}))(t))
		testenv.WantError(t, err, "the limit of")
	}
}

package planner

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/typed"
	"github.com/weirstream/weir/table/types"
)

// A stage collects what must be done to a relation before some expressions can be evaluated over it,
// such as joining a subquery.
type stage struct {
	steps []func(*relation) *relation
	// windowed has the calls with OVER so far, so that each is computed once.
	windowed []binding
	framings []*framing
	laggings []*lagging
}

func (s *stage) then(step func(*relation) *relation) { s.steps = append(s.steps, step) }

func (s *stage) over(r *relation) *relation {
	for _, step := range s.steps {
		r = step(r)
	}
	return r
}

// A binder resolves the names and types of the expressions in one clause.
type binder struct {
	*planner
	scope *scope
	// clause names the place in messages.
	clause string
	// stage is nil where there may be no subquery.
	stage *stage
	// windows is nil where there may be no OVER, and otherwise has the WINDOW clause.
	windows map[string]*syntax.Window
	// intercept, if set, is asked first about each part. It returns nil for one that means nothing special to it.
	intercept func(*syntax.Expr) *expr.Expr
}

// value binds a whole expression, and finds the mistakes in its constant parts.
func (b binder) value(e *syntax.Expr) *expr.Expr {
	bound := b.bind(e)
	_, err := expr.Compile(bound)
	e.Check(err)
	return bound
}

func (b binder) condition(e *syntax.Expr) *expr.Expr {
	bound := b.value(e)
	if kind := bound.Type.Kind; kind != types.Boolean && kind != types.Null {
		e.Fail("%s needs a condition, but this is of type %v", b.clause, bound.Type.Nullable())
	}
	return bound
}

func (b binder) bind(e *syntax.Expr) *expr.Expr {
	b.spend(e.Pos, 1)
	if b.intercept != nil {
		if bound := b.intercept(e); bound != nil {
			return bound
		}
	}
	if bound := b.grouped(e); bound != nil {
		return bound
	}
	switch e.Kind {
	case syntax.Reference:
		return b.reference(e)
	case syntax.Member:
		return reach(b.bind(e.Args[0]), []syntax.Ident{{Pos: e.Pos, Name: e.Name}})
	case syntax.Call:
		return b.function(e)
	case syntax.Cast:
		return b.cast(e)
	case syntax.Scalar, syntax.Exists, syntax.Any:
		return b.subquery(e)
	case syntax.Star:
		e.Fail("* stands only for the columns of a SELECT, and in COUNT(*)")
	case syntax.TableArgument:
		e.Fail("only a window function in FROM takes a table as its argument")
	}
	return literal(e)
}

func literal(e *syntax.Expr) *expr.Expr {
	checked := func(bound *expr.Expr, err error) *expr.Expr {
		e.Check(err)
		return bound
	}
	switch e.Kind {
	case syntax.Boolean:
		return truth(e.Text == "TRUE")
	case syntax.String:
		return stringOf(e.Text)
	case syntax.Number:
		return checked(typed.Number(e.Text)).Spelled(e.Text)
	case syntax.Typed:
		return checked(typed.Typed(e.Name, e.Text)).Spelled(shortened(e.Name + " " + quoted(e.Text)))
	case syntax.Interval:
		units := strings.TrimSuffix(e.Name+" TO "+e.To, " TO ")
		return checked(typed.Interval(e.Text, e.Name, e.To)).Spelled("INTERVAL " + quoted(e.Text) + " " + units)
	case syntax.Symbol:
		return typed.Symbol(e.Name).Spelled(e.Name)
	}
	return null(types.Of(types.Null))
}

func (b binder) reference(e *syntax.Expr) *expr.Expr {
	isPi := len(e.Path) == 1 && strings.EqualFold(e.Path[0].Name, "PI")
	for level := b.scope; isPi && level != nil; level = level.parent {
		isPi = level.named(e.Path[0]) == nil
	}
	if isPi {
		return b.call(e.Pos, "PI")
	}
	return b.scope.resolve(e.Path)
}

func (b binder) cast(e *syntax.Expr) *expr.Expr {
	from := b.bind(e.Args[0])
	cast, err := typed.Cast(from, e.Type, e.Name == "TRY_CAST", b.typing())
	e.Check(err)
	to := e.Type.Nullable().String()
	if e.Text == "CHAR" || e.Text == "CHARACTER" {
		to = strings.TrimPrefix(to, "VAR")
		cast = b.call(e.Pos, "RPAD", cast, number(max(e.Type.Precision, 1), integer), stringOf(" "))
	}
	return cast.Spelled(shortened(e.Name + "(" + from.String() + " AS " + to + ")"))
}

func (b binder) function(e *syntax.Expr) *expr.Expr {
	hasAggregateClause := e.Distinct || e.Filter != nil || e.WithinGroup != nil
	switch {
	case e.Over != nil:
		return b.over(e)
	case isAggregate(e), isGrouping(e), boundOfGroupWindow(e) != "":
		if b.scope == nil || b.scope.group == nil {
			e.Fail("%s is about a group of rows, so it cannot stand in %s", e.Name, b.clause)
		}
		return b.scope.group.function(e)
	case hasAggregateClause || e.IgnoreNulls:
		b.checkExists(e)
		e.Fail("%s is not an aggregate function, so it takes no DISTINCT, FILTER, ORDER BY or IGNORE NULLS", e.Name)
	case e.Is("PROCTIME") && len(e.Args) == 0:
		return b.call(e.Pos, "CURRENT_TIMESTAMP").Spelled(proctimeText)
	case readsWatermark(e):
		return b.currentWatermark(e)
	case e.Is("CURRENT_DATABASE") && len(e.Args) == 0:
		return stringOf(b.catalog.database.name)
	}
	if plain := simplified(e); plain != nil {
		return b.bind(plain)
	}
	b.checkExists(e)
	for _, arg := range e.Args {
		if arg.Label != "" {
			arg.Fail("%s takes no named arguments", e.Name)
		}
	}
	return b.call(e.Pos, e.Name, mapped(e.Args, b.bind)...)
}

func (b binder) checkExists(e *syntax.Expr) {
	switch {
	case typed.Has(e.Name):
	case slices.Contains(rankFunctions, e.Name):
		e.Fail("%s needs OVER", e.Name)
	case windowKinds[e.Name]:
		e.Fail("%s makes windows, so it stands only in FROM or GROUP BY", e.Name)
	default:
		known := slices.Concat(typed.Names(), aggregateNames(), rankFunctions)
		if meant := spelling.Nearest(e.Name, known); meant != "" {
			e.Fail("there is no function %s; did you mean %s?", e.Name, meant)
		}
		e.Fail("there is no function %s; SHOW FUNCTIONS lists those that Weir has", e.Name)
	}
}

package lower

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/expression"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/timefmt"
)

func generatorInput(at check.Place, spec *pipelinespec.GeneratorSource) *plan.Generator {
	g := &plan.Generator{Interval: at.Field("interval").Positive(cmp.Or(spec.Interval, "1s")), Seed: spec.Seed}
	g.ByClock = strings.EqualFold(spec.Start, "now")
	start, err := timefmt.Format{}.Parse(row.OfString(cmp.Or(spec.Start, "2026-01-01T00:00:00Z")))
	switch {
	case g.ByClock && spec.Interval != "":
		at.Field("interval").Fail("with start: now each record has the clock's time; rateLimit sets how often one comes")
	case !g.ByClock && err != nil:
		at.Field("start").Fail("%q is not a time like 2026-01-01T00:00:00Z", spec.Start)
	}
	g.Start = start.UTC()
	if spec.Count != nil {
		if *spec.Count < 1 {
			at.Field("count").Fail("it must be at least 1; leave it out for a source that never ends")
		}
		g.Count = *spec.Count
	}
	if at.Field("fields").Count(len(spec.Fields), 0, maxFields) {
		for _, name := range slices.Sorted(maps.Keys(spec.Fields)) {
			at := at.Field("fields").Field(name)
			g.Fields = append(g.Fields, plan.Column{Name: name, Expr: formula(at, spec.Fields[name], generatorScope(at)).Expr})
		}
	}
	return g
}

func generatorScope(at check.Place) expression.Scope {
	return expression.Scope{Random: true, Field: func(name string) *expr.Expr {
		if name != "index" && name != "time" {
			at.Fail(`it reads %s, but a generator has only index and time; quote text twice, as in '"%[1]s"', or use a map step`, name)
		}
		return expr.Field(expr.Column(plan.RecordSchema(nil), 0), name)
	}}
}

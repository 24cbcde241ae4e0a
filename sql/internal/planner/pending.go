package planner

import (
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

// This file refuses what the table engine has no operator for.

// overTime binds a call with OVER, other than ROW_NUMBER.
func (b binder) overTime(e *syntax.Expr, _ *syntax.Window) *expr.Expr {
	panic(e.Errorf("%s with OVER is not supported", e.Name))
}

// emitUnlimited numbers all rows.
func (op *ranking) emitUnlimited(s step) flow {
	panic(s.Errorf("ROW_NUMBER is supported only with a filter that limits it, such as WHERE place <= 10"))
}

func (p *planner) match(at origin, _ *syntax.Match, _ *scope) *relation {
	panic(at.Errorf("MATCH_RECOGNIZE is not supported"))
}

// sort plans the ORDER BY of a whole query, where that has no LIMIT.
func (p *planner) sort(at origin, _ *relation, _ []plan.Order) *relation {
	panic(at.Errorf("ORDER BY without LIMIT is not supported"))
}

// byClock has rows travel at the processing time in a column.
func (p *planner) byClock(at origin, _ *relation, _ *expr.Expr) *relation {
	panic(at.Errorf("windows in processing time are not supported; give the table a WATERMARK"))
}

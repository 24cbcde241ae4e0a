package planner

import (
	"github.com/weirstream/weir/table/expr"
)

// This file refuses what the table engine has no operator for.

// byClock has rows travel at the processing time in a column.
func (p *planner) byClock(at origin, _ *relation, _ *expr.Expr) *relation {
	panic(at.Errorf("windows in processing time are not supported; give the table a WATERMARK"))
}

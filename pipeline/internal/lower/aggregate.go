package lower

import (
	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/expr"
)

func (s *step) aggregate(at check.Place, _ *v1alpha1.AggregateStep) relation {
	at.Fail("the table engine has no aggregates")
	return s.in
}

func (s *step) windowedTopN(at check.Place, _ *v1alpha1.TopNStep, _ []*expr.Expr, _ *expr.Expr) relation {
	at.Fail("the table engine has no windows")
	return s.in
}

func allowsLateness(*v1alpha1.PipelineStep) bool { return false }

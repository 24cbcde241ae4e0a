package lower

import (
	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

const maxTopN = 10_000

func (s *step) dedupe(at check.Place, spec *pipelinespec.DedupeStep) relation {
	key, ttl := exprsOf(keys(at.Field("key"), spec.Key, 1, s.in.scope())), at.Field("ttl").Positive(spec.TTL)
	if !s.in.Properties().Changes {
		return s.in.after(s.add("", &plan.Dedupe{Key: key, TTL: ttl, Columns: s.in.columns()}, s.in))
	}
	if ttl > 0 {
		at.Field("ttl").Fail("its input is a table, whose rows count until they are deleted; leave ttl out")
	}
	// When the first row of a key is deleted, the next takes its place.
	return s.stored(s.add("", &plan.Rank{Key: key, Order: s.earliestFirst(), Limit: 1, Columns: s.in.whole()}, s.in))
}

// stored returns the output of a node that stores the input's whole records, and has them as its first column.
func (s *step) stored(n *plan.Node) relation {
	out := recordsOf(n)
	out.sources = s.in.sources
	return out
}

func (s *step) earliestFirst() []plan.Order {
	if !s.in.Properties().Timed {
		return nil
	}
	return []plan.Order{{By: expr.EventTime()}}
}

func (s *step) topN(at check.Place, spec *pipelinespec.TopNStep) relation {
	key := exprsOf(keys(at.Field("key"), spec.Key, 0, s.in.scope()))
	by := formula(at.Field("by"), spec.By, s.in.scope()).Expr
	if spec.Limit < 1 || spec.Limit > maxTopN {
		at.Field("limit").Fail("it must be from 1 to %d", maxTopN)
	}
	s.warnOfRunning(at, "ranks")
	if spec.Window != (pipelinespec.Window{}) {
		return s.windowedTopN(at, spec, key, by)
	}
	order := append([]plan.Order{{By: by, Descending: true, SkipNulls: true}}, s.earliestFirst()...)
	op := &plan.Rank{Key: key, Order: order, Limit: int(spec.Limit), Numbered: true, Columns: s.in.whole()}
	out := s.stored(s.add("", op, s.in))
	return s.extend(out, nil, plan.Columns{{Name: "rank", Expr: out.column(-1)}})
}

package lower

import (
	"slices"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/expression"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

const (
	emitRunning = "Running"
	emitChanges = "Changes"
)

func (s *step) aggregate(at check.Place, spec *pipelinespec.AggregateStep) relation {
	scope, in := s.in.scope(), s.in.Properties()
	group := &expression.Group{Keys: keys(at.Field("key"), spec.Key, 0, scope)}
	op := &plan.Aggregate{Key: exprsOf(group.Keys), TTL: at.Field("ttl").Positive(spec.TTL)}
	if spec.Window != nil {
		op.Window = window(at.Field("window"), spec.Window, in)
		if spec.TTL != "" {
			at.Field("ttl").Fail("a window frees its state when it closes, so only an aggregate without one takes a ttl")
		}
	}
	op.Running = isRunning(at.Field("emit"), spec, in)

	group.Bounds, scope.Group = op.Window.Schema(), group
	at.Field("fields").Count(len(spec.Fields), 1, maxFields)
	fields := formulas(at.Field("fields"), spec.Fields, spec.Order, scope)
	op.Calls = group.Calls
	goesByOrder := func(call plan.AggregateCall) bool { return call.Function.GoesByOrder() }
	if (in.Timed || in.Changes) && slices.ContainsFunc(op.Calls, goesByOrder) {
		op.Tie = s.in.whole()[0].Expr
	}
	op.Columns = append(identifying(at, op, group, fields), fields...)
	s.warnOfRunningInput(at, op)

	n := s.add("", op, s.in)
	if op.Window != nil {
		s.late = n
	}
	columns := plan.AllOf(n.Schema)
	return relation{Input: plan.Input{From: n}, record: expr.Record(n.Schema.Names(), columns.Exprs())}
}

func isRunning(at check.Place, spec *pipelinespec.AggregateStep, in plan.Properties) bool {
	switch emit := at.OneOf(spec.Emit, emitRunning, emitChanges); {
	case spec.Window != nil && emit != "":
		at.Fail("it is for an aggregate without a window; for early results, give the window emitEvery")
	case in.Changes && emit == emitRunning:
		at.Fail("its input is a table whose rows can change, so its result is one too; leave emit out")
	}
	return spec.Window == nil && !in.Changes && spec.Emit != emitChanges
}

// identifying returns the columns before a result's fields: each key that is a field path, and then the window's.
// A key goes by its last name, unless the window or a field that repeats the key has it.
func identifying(at check.Place, op *plan.Aggregate, group *expression.Group, fields plan.Columns) (named plan.Columns) {
	all := plan.AllOf(op.Group())
	for i, key := range group.Keys {
		taken := slices.Concat(named, fields).Schema().Index(key.Name) >= 0
		repeated := slices.ContainsFunc(fields, func(field plan.Column) bool { return field.Expr.Text == key.Text })
		isBound := group.Bounds.Index(key.Name) >= 0
		switch {
		case key.Name == "", isBound, taken && repeated:
		case taken:
			at.Field("key").Index(i).Fail("the result would have two fields named %q; "+
				"name this key in fields, as in other: %s", key.Name, key.Text)
		default:
			named = append(named, plan.Column{Name: key.Name, Expr: all[i].Expr})
		}
	}
	for _, bound := range group.Bounds {
		if fields.Schema().Index(bound.Name) >= 0 {
			at.Field("fields").Field(bound.Name).Fail("the window adds a field of that name; choose another")
		}
	}
	return append(named, all[len(group.Keys):][:len(group.Bounds)]...)
}

// warnOfRunningInput warns where running results are added up, each of which includes those before it.
func (s *step) warnOfRunningInput(at check.Place, op *plan.Aggregate) {
	addsUp := slices.ContainsFunc(op.Calls, func(call plan.AggregateCall) bool {
		return call.Function.TakesNumbers() || call.Function == plan.Count
	})
	if addsUp {
		s.warnOfRunning(at, "adds up")
	}
}

// warnOfRunning warns of each earlier aggregate that gives a record for every update, and does not say that it means to.
func (s *step) warnOfRunning(at check.Place, verb string) {
	for _, v := range ancestors(s.vertex.in) {
		if v.stepSpec == nil || v.stepSpec.Aggregate == nil {
			continue
		}
		spec, out := v.stepSpec.Aggregate, s.l.outputs[edge{v, plan.Main}]
		if spec.Window == nil && spec.Emit == "" && !out.Properties().Changes {
			s.l.warn(at, "it %s every running result of %q, although each includes those before it; "+
				"to count only each key's latest, give %[2]q `emit: Changes`, or else say `emit: Running` there", verb, v.name)
		}
	}
}

func (s *step) windowedTopN(at check.Place, spec *pipelinespec.TopNStep, key []*expr.Expr, by *expr.Expr) relation {
	s.late = s.add("", &plan.WindowTopN{
		Key: key, Window: window(at.Field("window"), &spec.Window, s.in.Properties()),
		By: by, Limit: int(spec.Limit), Columns: s.in.whole(),
	}, s.in)
	out := s.stored(s.late)
	return s.extend(out, nil, out.columns()[1:])
}

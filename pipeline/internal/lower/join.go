package lower

import (
	"slices"
	"time"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/untyped"
)

const maxWithin = 36500 * 24 * time.Hour

const unequalKeys = "it has %d entries and key has %d, but they are compared one by one"

var joinTypes = map[string]plan.JoinType{"Inner": plan.Inner, "Left": plan.Left, "Right": plan.Right, "Full": plan.Full}

// sides lowers what join and lookup share.
func (s *step) sides(at check.Place, spec *pipelinespec.JoinKeys) (own, other plan.Side) {
	own = plan.Side{Key: exprsOf(keys(at.Field("key"), spec.Key, 1, s.in.scope())), Columns: s.in.whole()}
	other.Columns = s.with.whole()
	if s.with.record.Op != expr.OpColumn {
		other.Columns = wholeOf(untyped.Nested(s.with.record))
	}
	switch {
	case len(spec.WithKey) == 0:
		other.Key = exprsOf(keys(at.Field("key"), spec.Key, 1, s.with.scope()))
	case len(spec.WithKey) != len(spec.Key):
		at.Field("withKey").Fail(unequalKeys, len(spec.WithKey), len(spec.Key))
	default:
		other.Key = exprsOf(keys(at.Field("withKey"), spec.WithKey, 1, s.with.scope()))
	}
	return own, other
}

func (s *step) join(at check.Place, spec *pipelinespec.JoinStep) relation {
	op := &plan.Join{Type: joinTypes[at.Field("type").OneOf(spec.Type, "Inner", "Left", "Right", "Full")]}
	op.Sides[0], op.Sides[1] = s.sides(at, &spec.JoinKeys)
	ttl := at.Field("ttl").Positive(spec.TTL)
	op.Sides[0].TTL, op.Sides[1].TTL = ttl, ttl
	if spec.Within != "" {
		op.Interval = s.within(at, spec)
	}
	out := s.stored(s.add("", op, s.in, s.with))
	if op.Interval != nil {
		s.late = out.From
	}
	return s.extend(out, nil, plan.Columns{{Name: string(spec.With), Expr: out.column(1)}})
}

func (s *step) within(at check.Place, spec *pipelinespec.JoinStep) *plan.Interval {
	within := at.Field("within").Duration(spec.Within)
	switch {
	case within > maxWithin:
		at.Field("within").Fail("%s is longer than the limit of 100 years", spec.Within)
	case !s.timed:
		at.Fail(needsEventTime)
	case spec.TTL != "":
		at.Field("ttl").Fail("within already frees the state, so only a join without it takes a ttl")
	}
	return &plan.Interval{Earliest: -within, Latest: within}
}

func (s *step) lookup(at check.Place, spec *pipelinespec.LookupStep) relation {
	if spec.Postgres != nil {
		return s.lookUpInPostgres(at, spec)
	}
	own, table := s.sides(at, &spec.JoinKeys)
	var out relation
	if at.Field("asOf").OneOf(spec.AsOf, "EventTime") == "" {
		out = s.latest(at, own, table)
	} else {
		out = s.asOf(at.Field("asOf"), own, table)
	}
	// Both give the table's row, and then whether there is one.
	out = s.pinned(out, 2)
	var found *expr.Expr
	if at.Field("type").OneOf(spec.Type, "Inner", "Left") == "Inner" {
		found = out.column(-1)
	}
	return s.extend(out, found, plan.Columns{{Name: string(spec.With), Expr: out.column(-2)}})
}

func (s *step) latest(at check.Place, own, table plan.Side) relation {
	op := &plan.Lookup{Key: own.Key, Columns: s.in.columns(), Table: table}
	inputs := inputsOf([]relation{s.in, s.with}, s.isRead(plan.Bad))
	hasVersions, merges := false, false
	for _, feeder := range ancestors(s.vertex.with) {
		merges = merges || len(feeder.in) > 1
		if feeder.sourceSpec == nil {
			continue
		}
		hasVersions = hasVersions || feeder.sourceSpec.EventTime != nil
		n := s.l.outputs[edge{feeder, plan.Main}].From
		if feeder.next == nil && isByMessage(n.Op.(*plan.Source)) {
			inputs = append(inputs, plan.Input{From: n})
		}
	}
	if len(inputs) > 2 && !merges {
		op.Message = s.with.column(s.with.Properties().Schema.Index(plan.MessageColumn))
	}
	if hasVersions && s.in.Properties().Timed {
		s.l.warn(at, "both sides have event time, but a plain lookup takes whichever row has been read last, "+
			"so a backfill differs from a live run; set asOf: EventTime for the row that held at each record's time")
	}
	return s.in.after(s.addNode("", op, inputs))
}

func (s *step) asOf(at check.Place, own, table plan.Side) relation {
	hasState := func(v *vertex) bool { return v.stepSpec != nil && !v.isStateless() }
	switch with := s.with.Properties(); {
	case !s.in.Properties().Timed || !with.Timed:
		at.Fail("it compares event times, so give the sources of the records and of the table an eventTime")
	case with.Changes && slices.ContainsFunc(ancestors(s.vertex.with), hasState):
		at.Fail("only a source knows when its rows changed, so the table must come from one, " +
			"at most through filter, map and unnest")
	}
	s.late = s.add("", &plan.LookupAsOf{Sides: [2]plan.Side{own, table}}, s.in, s.with)
	return s.stored(s.late)
}

// pinned makes the last few columns of a table's rows, which were fetched and may differ when they are fetched again,
// the same in a removal as in its addition.
func (s *step) pinned(in relation, fetched int) relation {
	if !in.Properties().Changes {
		return in
	}
	columns := in.columns()
	op := &plan.Pin{Columns: in.whole(), Fetched: columns[len(columns)-fetched:]}
	return s.stored(s.addNode(".emitted", op, []plan.Input{in.Input}))
}

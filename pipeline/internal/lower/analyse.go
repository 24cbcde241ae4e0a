package lower

import (
	"slices"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/table/plan"
)

// analyse goes down the graph with event time, and back up with what the steps need of their sources.
func (g *graph) analyse() {
	for _, v := range g.vertices {
		if v.sourceSpec != nil {
			v.timed = v.sourceSpec.EventTime != nil && !v.last().isOnlyLookedUp(false)
		} else {
			isJoin := v.stepSpec != nil && v.stepSpec.Join != nil
			v.timed = allTimed(v.in) && (!isJoin || allTimed(v.with))
		}
		if v.isPlainLookup() {
			v.preloadTable()
		}
	}
	for _, v := range slices.Backward(g.vertices) {
		v.ordered = v.needsOrder()
		// A table keeps all its changes in any case.
		isUnkeyedSource := v.sourceSpec != nil && len(declaredKey(v.sourceSpec)) == 0
		canPass := v.timed && (isUnkeyedSource || v.isStateless())
		v.passesLate = canPass && slices.ContainsFunc(v.last().readers[plan.Main], (*vertex).takesLate)
	}
}

func allTimed(edges []edge) bool {
	return !slices.ContainsFunc(edges, func(e edge) bool { return e.port == plan.Bad || !e.from.timed })
}

func (v *vertex) isPlainLookup() bool { return v.isLookup() && v.stepSpec.Lookup.AsOf == "" }

// isOnlyLookedUp reports whether nothing reads v but plain lookups, as their table: directly or, if
// that is allowed, through steps without state.
func (v *vertex) isOnlyLookedUp(throughSteps bool) bool {
	readsOtherwise := func(reader *vertex) bool {
		if throughSteps && reader.isStateless() {
			return !reader.isOnlyLookedUp(true)
		}
		return !reader.isPlainLookup() || slices.Contains(reader.in, edge{v, plan.Main})
	}
	return v.isRead(plan.Main) && !slices.ContainsFunc(v.readers[plan.Main], readsOtherwise)
}

// preloadTable has the sources of a lookup's table read first, which works only if they feed it directly and alone.
func (v *vertex) preloadTable() {
	at, own := v.at.Field("lookup").Field("with"), ancestors(v.in)
	for _, feeder := range ancestors(v.with) {
		feeder.preload = true
		if feeder.stepSpec != nil && !feeder.isStateless() {
			at.Fail("a table comes from a source, at most through filter, map and unnest, "+
				"but %q is another kind of step; use a join", feeder.name)
		} else if slices.Contains(own, feeder) {
			at.Fail("%q feeds both the table and the records, which wait for the table; "+
				"read it twice, as two sources", feeder.name)
		}
	}
}

// needsOrder reports whether anything that reads v waits for its watermark or takes its late records.
// Only then does a source set late records aside. All its readers must have been asked before.
func (v *vertex) needsOrder() bool {
	ordered := func(reader *vertex) bool {
		isItsTable := reader.isPlainLookup() && !slices.ContainsFunc(reader.in, func(e edge) bool { return e.from == v.last() })
		return !isItsTable && (reader.ordered || reader.waits())
	}
	givesLate := v.sourceSpec != nil && v.isRead(plan.Late)
	return givesLate ||
		slices.ContainsFunc(v.readers[plan.Late], ordered) ||
		slices.ContainsFunc(v.last().readers[plan.Main], ordered)
}

// waits reports whether v has windows or state that the watermark ends.
func (v *vertex) waits() bool {
	switch step := v.stepSpec; {
	case step == nil:
		return false
	case step.Aggregate != nil:
		return step.Aggregate.Window != nil || v.timed && step.Aggregate.TTL != ""
	case step.Dedupe != nil:
		return v.timed && step.Dedupe.TTL != ""
	case step.Join != nil:
		return step.Join.Within != "" || v.timed && step.Join.TTL != ""
	case step.Lookup != nil:
		return step.Lookup.AsOf != ""
	default:
		return step.TopN != nil && step.TopN.Window != pipelinespec.Window{}
	}
}

// takesLate reports whether v gets the records that were late at their source.
func (v *vertex) takesLate() bool {
	return v.passesLate || v.stepSpec != nil && allowsLateness(v.stepSpec)
}

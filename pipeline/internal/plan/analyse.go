package plan

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/endpoints"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/pipeline/internal/steps"
)

// checkSteps goes down the graph with event time, and back up with the fields that are wanted.
func (p *Plan) checkSteps(secrets endpoints.Secrets) {
	for _, n := range p.nodes {
		switch {
		case n.sourceSpec != nil:
			n.timed = n.sourceSpec.EventTime != nil && !n.isTable()
		case n.stepSpec != nil:
			timing := steps.Timing{In: allTimed(n.in), With: allTimed(n.with)}
			n.timed, n.step = timing.In, steps.New(n.at, n.stepSpec, timing)
		default:
			n.sink = endpoints.NewSink(n.at, n.sinkSpec, allTimed(n.in), secrets)
		}
		n.checkUse()
	}
	for _, n := range slices.Backward(p.nodes) {
		n.ordered = n.needsOrder()
		n.passWantsUp(secrets)
	}
}

func allTimed(edges []edge) bool {
	return !slices.ContainsFunc(edges, func(e edge) bool { return e.port == badPort || !e.from.timed })
}

// isTable reports whether a source's stream is read by lookups, as their table, and by nothing else.
func (n *node) isTable() bool {
	e := edge{n.last(), mainPort}
	return e.from.isRead(mainPort) && !slices.ContainsFunc(e.from.readers[mainPort], func(reader *node) bool {
		return !reader.isLookup() || slices.Contains(reader.in, e)
	})
}

func (n *node) checkUse() {
	switch {
	case n.sinkSpec != nil:
	case !n.last().isRead(mainPort) && !n.isRead(latePort) && !n.isRead(badPort):
		n.at.Fail("nothing reads %q; name it in the from of a step or sink, or remove it", n.name)
	case n.isRead(latePort) && (!n.timed || n.stepSpec != nil && !n.step.HasLate):
		n.readers[latePort][0].at.Field("from").Fail("%q has no late records; only a source with an eventTime, a window and a join have", n.name)
	}
	if n.after != nil && n.after.timed != n.timed {
		n.at.Field("after").Fail("it continues the stream of %q, so give both an eventTime or neither", n.after.name)
	} else if n.after != nil && endpoints.IsEndless(n.after.sourceSpec) {
		n.at.Field("after").Fail("%q never ends, so this source would never start", n.after.name)
	}
	if n.isLookup() {
		n.checkTable()
	}
}

// checkTable has the sources of a lookup's table read first, which works only if they feed it directly and alone.
func (n *node) checkTable() {
	at, own := n.at.Field("lookup").Field("with"), ancestors(n.in)
	for _, feeder := range ancestors(n.with) {
		feeder.preload = true
		if feeder.stepSpec != nil && !feeder.step.Stateless {
			at.Fail("a table comes from a source, at most through filter, map and unnest, but %q is another kind of step; use a join", feeder.name)
		} else if slices.Contains(own, feeder) {
			at.Fail("%q feeds both the table and the records, which wait for the table; read it twice, as two sources", feeder.name)
		}
	}
}

func ancestors(edges []edge) []*node {
	found := (&node{in: edges}).upstream()
	for i := 0; i < len(found); i++ {
		for _, from := range found[i].upstream() {
			if !slices.Contains(found, from) {
				found = append(found, from)
			}
		}
	}
	return found
}

// passWantsUp tells a node's inputs which fields it needs. All its readers have told it by now.
func (n *node) passWantsUp(secrets endpoints.Secrets) {
	// Late and bad records are set aside whole.
	var aside row.Selection
	if n.isRead(latePort) || n.isRead(badPort) && n.rejectsRows() {
		aside = row.All()
	}
	switch {
	case n.sourceSpec != nil:
		use := endpoints.Use{Fields: n.last().wanted.And(aside), Table: n.isTable(), Ordered: n.ordered}
		n.source, n.options = endpoints.NewSource(n.at, n.sourceSpec, use, secrets)
	case n.sinkSpec != nil:
		want(n.in, row.All())
	case n.step.Reads != nil:
		want(n.in, n.step.Reads(n.wanted).And(aside))
		want(n.with, n.step.ReadsWith)
	}
}

// rejectsRows reports whether a node can find a record bad after it has been decoded.
func (n *node) rejectsRows() bool {
	return n.stepSpec != nil || n.sourceSpec != nil && n.timed && n.sourceSpec.EventTime.MaxAhead != ""
}

func want(edges []edge, fields row.Selection) {
	for _, e := range edges {
		if e.port == mainPort {
			e.from.wanted = e.from.wanted.And(fields)
		}
	}
}

// Warnings returns what is allowed, but is unlikely to do what its author expects.
func (p *Plan) Warnings() (warnings []check.Mistake) {
	for _, n := range p.nodes {
		if n.stepSpec == nil || !n.isRead(latePort) {
			continue
		}
		for _, source := range ancestors(slices.Concat(n.in, n.with)) {
			if source.sourceSpec != nil && source.timed && source.sourceSpec.EventTime.MaxDelay != "" && !source.isRead(latePort) {
				warnings = append(warnings, check.Mistake{
					Path: n.readers[latePort][0].at.Field("from").String(),
					Message: fmt.Sprintf("%s.late lacks the records that trail by more than maxDelay, which %q drops first; to keep them, also read %[2]s.late",
						n.name, source.name),
				})
			}
		}
	}
	return warnings
}

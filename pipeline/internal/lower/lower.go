// Package lower checks a pipeline as a whole and lowers it to a plan of the table engine.
//
// It resolves names, orders the steps, and gives each its operators. It leaves every choice that is only about
// speed to the plan's rewrites. It does no I/O but for reading Secrets, and is safe for concurrent use.
package lower

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/plan"
)

// Pipeline returns a plan, with what is allowed but is unlikely to do what its author expects.
// Otherwise it returns every mistake that it could find.
func Pipeline(spec *pipelinespec.Pipeline, secrets Secrets) (p *plan.Plan, warnings, mistakes []check.Mistake) {
	root := check.Root("spec.pipeline").Revealing(secrets.Reveal)
	l := &lowering{secrets: secrets, outputs: map[edge]relation{}, timely: map[edge]*plan.Node{}}
	// Each phase relies on the one before it.
	for _, phase := range []func(){func() { l.declare(root, spec) }, l.connect, l.sort, l.lowerAll} {
		phase()
		if len(root.Mistakes()) > 0 {
			return nil, nil, root.Mistakes()
		}
	}
	return plan.New(l.nodes), l.warnings, nil
}

type lowering struct {
	graph
	secrets Secrets
	nodes   []*plan.Node
	outputs map[edge]relation
	// timely has the nodes that take the late records out of an output again.
	timely   map[edge]*plan.Node
	warnings []check.Mistake
}

func (l *lowering) warn(at check.Place, format string, args ...any) {
	l.warnings = append(l.warnings, check.Mistake{Path: at.String(), Message: fmt.Sprintf(format, args...)})
}

func (l *lowering) lowerAll() {
	l.analyse()
	for _, v := range l.vertices {
		s := &step{vertex: v, l: l}
		switch {
		case v.sourceSpec != nil:
			s.output(plan.Main, s.readSource())
		case v.stepSpec != nil:
			s.in, s.with = s.merge(".from", v.in), s.merge(".table", v.with)
			s.output(plan.Main, s.operate(v.stepSpec))
		default:
			s.in = s.merge(".from", v.in)
			s.add("", lowerSink(v.at, v.sinkSpec, s.in, l.secrets), s.in)
			continue
		}
		s.outputLate()
		s.outputBad()
		if !v.last().isRead(plan.Main) && !v.isRead(plan.Late) && !v.isRead(plan.Bad) {
			v.at.Fail("nothing reads %q; name it in the from of a step or sink, or remove it", v.name)
		}
	}
}

func (s *step) output(port plan.Port, r relation) { s.l.outputs[edge{s.vertex, port}] = r }

func (s *step) readSource() relation {
	use := sourceUse{
		Timed: s.timed, Ordered: s.ordered, KeepLate: s.passesLate, LateRead: s.isRead(plan.Late),
		Lookup: s.last().isOnlyLookedUp(true),
	}
	source := lowerSource(s.at, s.sourceSpec, use, s.l.secrets)
	source.Preload = s.preload
	chain := []*plan.Source{source}
	if s.after != nil {
		earlier := s.l.outputs[edge{s.after, plan.Main}]
		source.After, chain = earlier.From, slices.Concat(chain, earlier.sources)
		s.checkAfter(source)
	}
	// Sources that follow one another are one table.
	if at := slices.IndexFunc(chain, isByMessage); at >= 0 {
		for _, member := range chain {
			member.Table = chain[at].Table
		}
	}
	out := recordsOf(s.add("", source))
	out.sources, s.late = chain, out.From
	return out
}

func isByMessage(source *plan.Source) bool { return source.Table != nil && source.Table.ByMessage }

func (s *step) checkAfter(source *plan.Source) {
	at, earlier := s.at.Field("after"), source.After.Op.(*plan.Source)
	switch {
	case s.after.timed != s.timed:
		at.Fail("it continues the stream of %q, so give both an eventTime or neither", s.after.name)
	case earlier.Connector.IsEndless():
		at.Fail("%q never ends, so this source would never start", s.after.name)
	}
	checkSameTable(at, s.after.name, earlier, source)
}

func (s *step) outputLate() {
	if !s.isRead(plan.Late) {
		return
	}
	reader := s.readers[plan.Late][0].at.Field("from")
	if !s.timed || s.late == nil {
		reader.Fail("%q has no late records; only a source with an eventTime, a window and a join have", s.name)
		s.output(plan.Late, s.l.outputs[edge{s.vertex, plan.Main}])
		return
	}
	if s.sourceSpec != nil && s.passesLate {
		s.late = s.l.timelyOf(edge{s.vertex, plan.Main})
	}
	late := plan.Input{From: s.late, Port: plan.Late}
	s.output(plan.Late, relation{Input: late, record: firstColumn(late)})
	for _, source := range ancestors(slices.Concat(s.vertex.in, s.vertex.with)) {
		dropsFirst := source.sourceSpec != nil && source.timed && source.sourceSpec.EventTime.MaxDelay != ""
		if dropsFirst && !source.isRead(plan.Late) && !s.takesLate() {
			s.l.warn(reader, "%s.late lacks the records that trail by more than maxDelay, which %q drops first; "+
				"to keep them, also read %[2]s.late", s.name, source.name)
		}
	}
}

func (s *step) outputBad() {
	if !s.isRead(plan.Bad) {
		return
	}
	var bad []relation
	for _, n := range s.nodes {
		bad = append(bad, relation{Input: plan.Input{From: n, Port: plan.Bad}})
	}
	s.output(plan.Bad, recordsOf(s.add(".errors", &plan.Rejected{}, bad...)))
}

// timelyOf returns the node that parts the late records of an output from the others.
func (l *lowering) timelyOf(e edge) *plan.Node {
	if l.timely[e] == nil {
		s, all := &step{vertex: e.from, l: l}, l.outputs[e]
		l.timely[e] = s.add(".timely", &plan.Timely{Columns: all.columns()}, all)
	}
	return l.timely[e]
}

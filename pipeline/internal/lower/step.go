package lower

import (
	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/plan"
)

const needsEventTime = "it needs event time, which its input lacks; " +
	"give every source before it an eventTime, such as {field: time}"

// A step is a vertex while it is being lowered. After a mistake it still makes some relation,
// so that the rest of the pipeline can be checked.
type step struct {
	*vertex
	l        *lowering
	in, with relation
	nodes    []*plan.Node
	// late is the node whose late rows are the step's, if it has any.
	late *plan.Node
}

// add makes a node of the step. The one that holds its state has no suffix.
func (s *step) add(suffix string, op plan.Op, inputs ...relation) *plan.Node {
	return s.addNode(suffix, op, inputsOf(inputs, s.isRead(plan.Late) || s.isRead(plan.Bad)))
}

func (s *step) addNode(suffix string, op plan.Op, inputs []plan.Input) *plan.Node {
	n := plan.NewNode(s.name+suffix, s.at.String(), op, inputs...)
	n.Step = s.name
	s.nodes, s.l.nodes = append(s.nodes, n), append(s.l.nodes, n)
	return n
}

func inputsOf(relations []relation, setsAside bool) []plan.Input {
	inputs := make([]plan.Input, len(relations))
	for i, r := range relations {
		inputs[i] = r.Input
		if setsAside {
			inputs[i].Whole = r.record
		}
	}
	return inputs
}

func (s *step) operate(spec *pipelinespec.PipelineStep) relation {
	kinds := map[string]struct {
		isSet bool
		lower func(check.Place) relation
	}{
		"filter":    {spec.Filter != "", func(at check.Place) relation { return s.filter(at, spec.Filter) }},
		"map":       {spec.Map != nil, func(at check.Place) relation { return s.mapFields(at, spec.Map) }},
		"unnest":    {spec.Unnest != nil, func(at check.Place) relation { return s.unnest(at, spec.Unnest) }},
		"aggregate": {spec.Aggregate != nil, func(at check.Place) relation { return s.aggregate(at, spec.Aggregate) }},
		"dedupe":    {spec.Dedupe != nil, func(at check.Place) relation { return s.dedupe(at, spec.Dedupe) }},
		"join":      {spec.Join != nil, func(at check.Place) relation { return s.join(at, spec.Join) }},
		"lookup":    {spec.Lookup != nil, func(at check.Place) relation { return s.lookup(at, spec.Lookup) }},
		"topN":      {spec.TopN != nil, func(at check.Place) relation { return s.topN(at, spec.TopN) }},
		"call":      {spec.Call != nil, func(at check.Place) relation { return s.call(at, spec.Call) }},
	}
	set, chosen := map[string]bool{}, ""
	for name, kind := range kinds {
		set[name] = kind.isSet
		if kind.isSet {
			chosen = name
		}
	}
	if !s.at.ExactlyOne(set) {
		s.late = s.add("", &plan.Timely{Columns: s.in.columns()}, s.in)
		return s.in.after(s.late)
	}
	return kinds[chosen].lower(s.at.Field(chosen))
}

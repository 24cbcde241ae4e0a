// Package table makes a stream job of a plan. With the packages below it, it is the one engine under every
// language that jobs are written in. It is not part of Weir's Go API.
//
// Changes are a multiset: an update is a removal and an addition, which a shuffle may swap, so no operator's result
// depends on their order. Operators emit all that they hold back before a checkpoint passes, so each checkpoint
// covers the batch answer over the input so far.
package table

import (
	"fmt"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/aggregate"
	"github.com/weirstream/weir/table/internal/calc"
	"github.com/weirstream/weir/table/internal/call"
	"github.com/weirstream/weir/table/internal/endpoints"
	"github.com/weirstream/weir/table/internal/fetch"
	"github.com/weirstream/weir/table/internal/join"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/internal/pattern"
	"github.com/weirstream/weir/table/internal/rank"
	"github.com/weirstream/weir/table/internal/sequence"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/jobgraph"
)

// Define adds a plan's operators to a job. One plan may define any number of jobs.
func Define(job *stream.Job, p *plan.Plan) {
	d := definition{sources: endpoints.NewSources(job, p), outputs: map[*plan.Node]operator.Outputs{}}
	for _, n := range p.Nodes {
		w := operator.Wiring{Node: n, LateRead: p.IsRead(n, plan.Late), BadRead: p.IsRead(n, plan.Bad)}
		w.Feed = operator.FeedOf(n.Inputs...)
		for _, in := range n.Inputs {
			if from := d.outputs[in.From]; in.Port == plan.Late {
				w.In = append(w.In, from.Late)
			} else {
				w.In = append(w.In, from.Main)
			}
		}
		d.outputs[n] = d.build(w)
	}
}

// Graph returns the graph that workers run for a plan.
func Graph(p *plan.Plan) (*graph.Graph, error) {
	return jobgraph.Of(func(job *stream.Job) { Define(job, p) })
}

// CheckSource returns what a source's connector finds wrong with its settings. It does no I/O.
func CheckSource(source *plan.Source) error { return endpoints.CheckSource(source) }

// CheckSink is [CheckSource] for a sink.
func CheckSink(sink *plan.Sink) error { return endpoints.CheckSink(sink) }

type definition struct {
	sources *endpoints.Sources
	outputs map[*plan.Node]operator.Outputs
}

func (d definition) build(w operator.Wiring) operator.Outputs {
	switch op := w.Op.(type) {
	case *plan.Source:
		return d.sources.Build(w, op)
	case *plan.Sink:
		endpoints.BuildSink(w, op)
		return operator.Outputs{}
	case *plan.Calc:
		return calc.Build(w, op)
	case *plan.Unnest:
		return calc.BuildUnnest(w, op)
	case *plan.Union:
		return calc.BuildUnion(w, op)
	case *plan.Retime:
		return calc.BuildRetime(w, op)
	case *plan.Stamp:
		return calc.BuildStamp(w, op)
	case *plan.Timely:
		return calc.BuildTimely(w, op)
	case *plan.Call:
		return call.Build(w, op)
	case *plan.Fetch:
		return fetch.Build(w, op)
	case *plan.Dedupe:
		return rank.BuildDedupe(w, op)
	case *plan.Rank:
		return rank.Build(w, op)
	case *plan.Join:
		return join.Build(w, op)
	case *plan.Lookup:
		return join.BuildLookup(w, op)
	case *plan.LookupAsOf:
		return join.BuildAsOf(w, op)
	case *plan.Pin:
		return join.BuildPin(w, op)
	case *plan.Aggregate:
		return aggregate.Build(w, op)
	case *plan.WindowTopN:
		return aggregate.BuildTopN(w, op)
	case *plan.Sort:
		return sequence.BuildSort(w, op)
	case *plan.Sessions:
		return sequence.BuildSessions(w, op)
	case *plan.Lag:
		return sequence.BuildLag(w, op)
	case *plan.Over:
		return aggregate.BuildOver(w, op)
	case *plan.Match:
		return pattern.Build(w, op)
	case *plan.Rejected:
		var bad []stream.Stream[stream.BadRecord]
		for _, in := range w.Inputs {
			bad = append(bad, d.outputs[in.From].Bad...)
		}
		return calc.BuildRejected(w.Node, bad)
	}
	panic(fmt.Errorf("the plan holds a %T, which has no operator", w.Op))
}

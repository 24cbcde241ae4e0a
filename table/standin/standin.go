// Package standin runs a plan with a test in the place of everything outside it: sources, sinks, databases and services.
//
// When a call returns, all that follows from it has happened, and time moves only when the test moves it.
// A Job belongs to one goroutine.
package standin

import (
	"cmp"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

// Options is what a job has around it.
type Options struct {
	// Clock is the processing time at the start.
	Clock time.Time
	// Services answers the calls of the job's steps.
	Services http.RoundTripper
	// Line is set for a job in SQL, whose tables have just their declared columns. It spells a sink's records as JSON.
	Line func(types.Schema) plan.LineEncoding
}

// Job is a running plan.
type Job struct {
	// Inputs and Outputs are in the order of the plan.
	Inputs  []*Input
	Outputs []*Output

	host    *host
	harness *streamtest.Harness
}

// Start takes a plan over, and changes it so that it opens nothing. The job must be closed.
func Start(p *plan.Plan, options Options) (*Job, error) {
	dir, err := os.MkdirTemp("", "weir-test-")
	if err != nil {
		return nil, err
	}
	j := &Job{host: &host{dir: dir}}
	var literals []*plan.Node
	for _, n := range p.Nodes {
		switch op := n.Op.(type) {
		case *plan.Source:
			if op.Literal {
				literals = append(literals, n)
			} else {
				j.input(cmp.Or(op.Label, n.Step)).addSource(n, op, options.Line != nil)
			}
		case *plan.Fetch:
			j.input(op.Label).addFetch(op)
		case *plan.Call:
			op.Transport = options.Services
		case *plan.Sink:
			j.output(cmp.Or(op.Label, n.Step)).addSink(n, op, options)
		}
	}
	err = j.host.try(func() {
		define := func(job *stream.Job) { table.Define(job, p) }
		j.harness = streamtest.New(j.host, define, streamtest.Clock(options.Clock))
		for _, n := range literals {
			j.readLiteral(n)
		}
	})
	if err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

func (j *Job) input(name string) *Input {
	at := slices.IndexFunc(j.Inputs, func(in *Input) bool { return in.Name == name })
	if at < 0 {
		at, j.Inputs = len(j.Inputs), append(j.Inputs, &Input{Name: name, job: j})
	}
	return j.Inputs[at]
}

func (j *Job) output(name string) *Output {
	at := slices.IndexFunc(j.Outputs, func(out *Output) bool { return out.Name == name })
	if at < 0 {
		at, j.Outputs = len(j.Outputs), append(j.Outputs, &Output{Name: name, job: j})
	}
	return j.Outputs[at]
}

// AdvanceClock moves processing time on.
func (j *Job) AdvanceClock(by time.Duration) error {
	return j.host.try(func() { j.harness.AdvanceClock(by) })
}

// Checkpoint has every step pass on what it holds back until then.
func (j *Job) Checkpoint() error { return j.host.try(func() { j.harness.Snapshot() }) }

// Close frees the job's state.
func (j *Job) Close() { j.host.close() }

// Failure is an error of the job itself, as opposed to a mistake in its test.
type Failure struct{ error }

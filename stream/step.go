package stream

import (
	"fmt"
	"reflect"
	"time"

	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/worker/graph"
)

// Every node has the same first ports. Side outputs follow in the order of their declaration.
const (
	mainPort      = graph.MainPort
	latePort      = graph.LatePort
	badPort       = graph.BadPort
	firstSidePort = badPort + 1
)

type port struct {
	name    string
	carries reflect.Type // nil when the step has no such output
}

// A step is a source, step or sink while the job is built. Tasks only read it.
type step struct {
	job   *Job
	kind  string
	node  *graph.Node
	ports []port
	// links makes the link of each input. Only those between stages are asked for.
	links   []func() (graph.Link, error)
	keyType reflect.Type
	// timed says that every input has event time.
	timed bool
	// waits says that the step has timers or state that the watermark ends.
	waits bool
	// keepsLate says that a source passes late records on, whatever reads them.
	keepsLate bool
	// mutable says that the step's state can be changed in place, so records must be copied in and out.
	mutable bool
	// broadcast says that the step has a stream of updates.
	broadcast bool
}

func (s *step) errorf(format string, args ...any) error {
	return fmt.Errorf("%s %q: %w", s.kind, s.node.Name, fmt.Errorf(format, args...))
}

func (s *step) mistake(format string, args ...any) { s.job.Fail(s.errorf(format, args...)) }

// require reports a nil argument, and returns whether it was given.
func (s *step) require(given bool, what string) bool {
	if !given {
		s.mistake("its %s is nil", what)
	}
	return given
}

// validate checks a source or sink, and returns whether there is one.
func (s *step) validate(connector any) bool {
	if v, ok := connector.(Validator); ok {
		if err := v.Validate(); err != nil {
			s.mistake("%w", err)
		}
	}
	return s.require(connector != nil, s.kind)
}

// A feed is a stream as the input of a step.
type feed struct {
	flow
	route graph.Route
	// key and keyType are set on a keyed route.
	key     *codec.Info
	keyType reflect.Type
	link    func() (graph.Link, error)
}

// newStep adds a step that reads each feed in the slot of the same index.
func newStep(kind, name string, feeds ...feed) *step {
	for _, f := range feeds {
		if f.job == nil {
			panic(fmt.Errorf("%s %q reads a stream that was never assigned; get one from stream.Read", kind, name))
		}
	}
	s := feeds[0].job.add(kind, name)
	s.timed = true
	for slot, f := range feeds {
		if f.job != s.job || f.job.built {
			panic(fmt.Errorf("%s %q reads a stream of another job; use only streams of the job being defined", kind, name))
		}
		if f.route != graph.Broadcast {
			s.timed = s.timed && f.timed
		}
		if f.key != nil {
			s.node.Key, s.keyType = f.key, f.keyType
		}
		for _, from := range f.outlets {
			route := f.route
			if route == graph.Forward && from.rebalance {
				route = graph.Rebalance
			}
			s.node.Inputs = append(s.node.Inputs, graph.Input{From: from.node, Port: from.port, Slot: slot, Route: route})
			s.links = append(s.links, f.link)
		}
	}
	return s
}

// link gives each input its link, which needs a codec even if the job happens to run in one process.
func (s *step) link() {
	for i := range s.node.Inputs {
		in := &s.node.Inputs[i]
		var err error
		in.Link, err = s.links[i]()
		if err != nil {
			s.mistake("the records from %q may travel between workers, but %w", in.From.Name, err)
			return
		}
	}
}

// A StepOption adjusts a step that has state.
type StepOption struct{ apply func(*step) }

// Fingerprint says in words what gives the step's state its meaning, beyond its types: "by customer id", say.
// A checkpoint that was taken under another fingerprint is refused. By default there is none.
func Fingerprint(text string) StepOption {
	return StepOption{func(s *step) {
		if s.node.Fingerprint != "" {
			s.node.Fingerprint += " "
		}
		s.node.Fingerprint += text
	}}
}

// WatermarkLag holds the watermark after a keyed step back by d. A step that uses [Context.EmitAt] with times up to
// d behind its own watermark needs it, or those records are late for the next step. By default there is no lag.
func WatermarkLag(d time.Duration) StepOption {
	return StepOption{func(s *step) {
		switch {
		case d < 0:
			s.mistake("WatermarkLag is %v, and must not be negative", d)
		case s.node.Key == nil:
			s.mistake("WatermarkLag needs a keyed step; put stream.KeyBy before it")
		}
		s.node.WatermarkLag = d
	}}
}

func (s *step) apply(options []StepOption) {
	for _, option := range options {
		if option.apply != nil {
			option.apply(s)
		}
	}
}

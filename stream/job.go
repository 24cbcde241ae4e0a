package stream

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"

	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/jobgraph"
)

// A Job collects sources, steps and sinks while the function that defines it runs.
type Job struct {
	steps    []*step
	mistakes []error
	built    bool
}

// Fail reports a mistake in the job's definition, such as a bad flag. The job will not start.
func (j *Job) Fail(err error) {
	if err != nil {
		j.mistakes = append(j.mistakes, err)
	}
}

// A Validator is a [Source] or [Sink] that can check its settings, without I/O, while the job is built.
type Validator interface {
	Validate() error
}

func init() { jobgraph.Register(compile) }

// compile runs define and checks the job that it describes. The error has one line per mistake.
func compile(define func(*Job)) (*graph.Graph, error) {
	if define == nil {
		return nil, errors.New("the function that defines the job is nil")
	}
	job := &Job{}
	if err := catch(func() { define(job) }); err != nil {
		job.Fail(fmt.Errorf("defining the job failed: %w", err))
	}
	job.built = true
	g := &graph.Graph{}
	steps := map[*graph.Node]*step{}
	hasSource := false
	for _, s := range job.steps {
		g.Nodes = append(g.Nodes, s.node)
		steps[s.node] = s
		hasSource = hasSource || s.node.Source != nil
	}
	if !hasSource && len(job.mistakes) == 0 {
		job.Fail(errors.New("the job has no source; start it with stream.Read"))
	}
	settleLateness(job.steps)
	for _, stage := range g.Stages() {
		steps[stage.Head()].link()
	}
	if err := errors.Join(job.mistakes...); err != nil {
		return nil, err
	}
	return g, nil
}

// catch turns a panic in user code into an error.
func catch(f func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = cause
		default:
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	f()
	return nil
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$`)

const nameRule = "use 1 to 128 ASCII letters, digits, '-', '_' and '.', and start with a letter or digit"

// add starts a source, step or sink, as kind says.
func (j *Job) add(kind, name string) *step {
	s := &step{job: j, kind: kind, node: &graph.Node{Ports: firstSidePort}, ports: make([]port, firstSidePort)}
	s.node.Name = name
	s.ports[badPort].carries = reflect.TypeFor[BadRecord]()
	if !validName.MatchString(name) {
		s.mistake("the name is not valid; %s", nameRule)
	}
	for _, other := range j.steps {
		if other.node.Name == name {
			s.mistake("another %s has that name; names identify state, so give each its own", other.kind)
			break
		}
	}
	j.steps = append(j.steps, s)
	return s
}

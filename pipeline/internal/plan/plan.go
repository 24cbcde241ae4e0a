// Package plan checks a pipeline as a whole and defines it as a stream job.
//
// It resolves names, orders the steps, and works back from the sinks to the fields that each source
// must decode. A Plan does not change once it is made, and may define any number of jobs.
package plan

import (
	"regexp"
	"slices"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/endpoints"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/pipeline/internal/steps"
	"github.com/weirstream/weir/stream"
)

// Plan is a checked pipeline.
type Plan struct {
	// nodes has every node after those that it reads.
	nodes []*node
}

// node is a source, a step or a sink. The spec of its kind is set.
type node struct {
	name       string
	at         check.Place
	sourceSpec *v1alpha1.PipelineSource
	stepSpec   *v1alpha1.PipelineStep
	sinkSpec   *v1alpha1.PipelineSink

	in, with []edge
	// after and next link the sources that make up one stream.
	after, next *node
	readers     [portCount][]*node
	timed       bool
	// ordered says that something behind the node needs its records in order of time.
	ordered bool
	// wanted selects the fields that matter in the main output.
	wanted  row.Selection
	preload bool

	source  stream.Source[row.Row]
	options []stream.ReadOption
	step    steps.Step
	sink    stream.Sink[row.Row]
}

type port int

const (
	mainPort port = iota
	latePort
	badPort
	portCount
)

type edge struct {
	from *node
	port port
}

// New checks a pipeline. It returns a plan or else every mistake that it could find.
func New(spec *v1alpha1.Pipeline, secrets endpoints.Secrets) (*Plan, []check.Mistake) {
	root := check.Root("spec.pipeline").Revealing(secrets.Reveal)
	p := &Plan{}
	// Each phase relies on the one before it.
	for _, phase := range []func(){
		func() { p.declare(root, spec) },
		p.connect,
		p.sort,
		func() { p.checkSteps(secrets) },
	} {
		if phase(); len(root.Mistakes()) > 0 {
			return nil, root.Mistakes()
		}
	}
	return p, nil
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$`)

func (p *Plan) declare(root check.Place, spec *v1alpha1.Pipeline) {
	if spec == nil {
		root.Fail("it is missing; a job needs a pipeline or an image")
		return
	}
	if at := root.Field("sources"); at.Count(len(spec.Sources), 1, 32) {
		for i := range spec.Sources {
			p.add(&node{name: string(spec.Sources[i].Name), at: at.Index(i), sourceSpec: &spec.Sources[i]})
		}
	}
	if at := root.Field("steps"); at.Count(len(spec.Steps), 0, 128) {
		for i := range spec.Steps {
			p.add(&node{name: string(spec.Steps[i].Name), at: at.Index(i), stepSpec: &spec.Steps[i]})
		}
	}
	if at := root.Field("sinks"); at.Count(len(spec.Sinks), 1, 32) {
		for i := range spec.Sinks {
			p.add(&node{name: string(spec.Sinks[i].Name), at: at.Index(i), sinkSpec: &spec.Sinks[i]})
		}
	}
}

func (p *Plan) add(n *node) {
	at := n.at.Field("name")
	at.Require(n.name)
	if !validName.MatchString(n.name) {
		at.Fail("%q is not a name; use up to 63 letters, digits, '-' and '_', and start with a letter or digit", n.name)
	} else if other := p.find(n.name); other != nil {
		at.Fail("%q is also the name of %v; names identify state, so give each its own", n.name, other.at)
	}
	p.nodes = append(p.nodes, n)
}

func (p *Plan) find(name string) *node {
	if i := slices.IndexFunc(p.nodes, func(n *node) bool { return n.name == name }); i >= 0 {
		return p.nodes[i]
	}
	return nil
}

// Define adds the pipeline to a job.
func (p *Plan) Define(job *stream.Job) {
	outputs := map[edge]steps.Rows{}
	merge := func(edges []edge) (merged steps.Rows) {
		for i, e := range edges {
			if i == 0 {
				merged = outputs[e]
			} else {
				merged = stream.Union(merged, outputs[e])
			}
		}
		return merged
	}
	for _, n := range p.nodes {
		w := steps.Wiring{Name: n.name, In: merge(n.in), With: merge(n.with), LateRead: n.isRead(latePort), BadRead: n.isRead(badPort)}
		var out steps.Outputs
		switch {
		case n.sourceSpec != nil:
			out = n.read(job, outputs[edge{n.after, mainPort}])
		case n.stepSpec != nil:
			out = n.step.Build(w)
		default:
			stream.Write(w.In, n.name, n.sink)
		}
		outputs[edge{n, mainPort}], outputs[edge{n, latePort}] = out.Main, out.Late
		if w.BadRead {
			outputs[edge{n, badPort}] = steps.DeadLetters(n.name, out.Bad)
		}
	}
}

func (n *node) isRead(p port) bool { return len(n.readers[p]) > 0 }

func (n *node) read(job *stream.Job, earlier steps.Rows) (out steps.Outputs) {
	options := slices.Clone(n.options)
	if n.after != nil {
		options = append(options, stream.After(earlier))
	}
	if n.preload {
		options = append(options, stream.Preload())
	}
	out.Main = stream.Read(job, n.name, n.source, options...)
	out.Late, out.Bad = stream.Late[row.Row](out.Main), append(out.Bad, out.Main.Bad())
	return out
}

package lower

import (
	"regexp"
	"slices"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/plan"
)

// graph is a pipeline as it was written, with its names resolved.
type graph struct {
	// vertices has each after those that it reads, once it is sorted.
	vertices []*vertex
}

// A vertex is a source, a step or a sink. The spec of its kind is set.
type vertex struct {
	name       string
	at         check.Place
	sourceSpec *pipelinespec.PipelineSource
	stepSpec   *pipelinespec.PipelineStep
	sinkSpec   *pipelinespec.PipelineSink

	in, with []edge
	// after and next link the sources that make up one stream.
	after, next *vertex
	readers     [plan.Bad + 1][]*vertex

	timed bool
	// ordered says that something behind it needs its records in order of time.
	ordered bool
	// passesLate says that late records go through it, on their way to a step that allows lateness.
	passesLate bool
	// preload says that it feeds a lookup's table, which other sources wait for.
	preload bool
}

type edge struct {
	from *vertex
	port plan.Port
}

func (v *vertex) isRead(port plan.Port) bool { return len(v.readers[port]) > 0 }

// isStateless reports whether v is a step whose results depend on the current record alone.
func (v *vertex) isStateless() bool {
	step := v.stepSpec
	if step == nil {
		return false
	}
	return step.Filter != "" || step.Map != nil || step.Unnest != nil
}

func ancestors(edges []edge) []*vertex {
	found := (&vertex{in: edges}).upstream()
	for i := 0; i < len(found); i++ {
		for _, from := range found[i].upstream() {
			if !slices.Contains(found, from) {
				found = append(found, from)
			}
		}
	}
	return found
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$`)

func (g *graph) declare(root check.Place, spec *pipelinespec.Pipeline) {
	if spec == nil {
		root.Fail("it is missing; a job needs a pipeline or an image")
		return
	}
	if at := root.Field("sources"); at.Count(len(spec.Sources), 1, 32) {
		for i := range spec.Sources {
			g.add(&vertex{name: string(spec.Sources[i].Name), at: at.Index(i), sourceSpec: &spec.Sources[i]})
		}
	}
	if at := root.Field("steps"); at.Count(len(spec.Steps), 0, 128) {
		for i := range spec.Steps {
			g.add(&vertex{name: string(spec.Steps[i].Name), at: at.Index(i), stepSpec: &spec.Steps[i]})
		}
	}
	if at := root.Field("sinks"); at.Count(len(spec.Sinks), 1, 32) {
		for i := range spec.Sinks {
			g.add(&vertex{name: string(spec.Sinks[i].Name), at: at.Index(i), sinkSpec: &spec.Sinks[i]})
		}
	}
}

func (g *graph) add(v *vertex) {
	at := v.at.Field("name")
	at.Require(v.name)
	if !validName.MatchString(v.name) {
		at.Fail("%q is not a name; use up to 63 letters, digits, '-' and '_', and start with a letter or digit", v.name)
	} else if other := g.find(v.name); other != nil {
		at.Fail("%q is also the name of %v; names identify state, so give each its own", v.name, other.at)
	}
	g.vertices = append(g.vertices, v)
}

func (g *graph) find(name string) *vertex {
	if i := slices.IndexFunc(g.vertices, func(v *vertex) bool { return v.name == name }); i >= 0 {
		return g.vertices[i]
	}
	return nil
}

package lower

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/plan"
)

// connect resolves every name, and gives a vertex without `from` the input before it.
func (g *graph) connect() {
	for _, v := range g.vertices {
		if v.sourceSpec != nil && v.sourceSpec.After != "" {
			g.follow(v, string(v.sourceSpec.After))
		}
	}
	for _, v := range g.vertices {
		at, names := v.at.Field("from"), v.from()
		if !at.Count(len(names), 0, 32) {
			continue
		}
		for i, name := range names {
			if slices.Index(names, name) < i {
				at.Index(i).Fail("%q is listed twice", name)
			} else if e, ok := g.resolve(at.Index(i), name); ok && !slices.Contains(v.in, e) {
				v.in = append(v.in, e)
			}
		}
		if at, keys := v.joinKeys(); keys != nil {
			if e, ok := g.resolve(at.Field("with"), keys.With); ok {
				v.with = []edge{e}
			}
		}
	}
	var previous *vertex
	for _, v := range g.vertices {
		if v.sourceSpec == nil && len(v.from()) == 0 {
			if previous == nil {
				previous = g.defaultSource(v)
			}
			v.in = []edge{{previous, plan.Main}}
		}
		if v.stepSpec != nil {
			previous = v
		}
	}
}

func (v *vertex) from() []pipelinespec.StreamName {
	switch {
	case v.stepSpec != nil:
		return v.stepSpec.From
	case v.sinkSpec != nil:
		return v.sinkSpec.From
	}
	return nil
}

// joinKeys returns the settings of a join or a lookup, and nil for any other vertex.
func (v *vertex) joinKeys() (check.Place, *pipelinespec.JoinKeys) {
	switch {
	case v.isLookup():
		return v.at.Field("lookup"), &v.stepSpec.Lookup.JoinKeys
	case v.stepSpec != nil && v.stepSpec.Join != nil:
		return v.at.Field("join"), &v.stepSpec.Join.JoinKeys
	}
	return v.at, nil
}

// isLookup reports whether v looks records up in another stream.
func (v *vertex) isLookup() bool {
	return v.stepSpec != nil && v.stepSpec.Lookup != nil && v.stepSpec.Lookup.Postgres == nil
}

func (g *graph) follow(v *vertex, name string) {
	at, earlier := v.at.Field("after"), g.find(name)
	switch {
	case earlier == nil || earlier.sourceSpec == nil:
		at.Fail("no source is named %q; %s", name, spelling.Hint(name, g.names(func(o *vertex) bool { return o.sourceSpec != nil && o != v })))
	case earlier.next != nil:
		at.Fail("%q already continues %q; name that one instead", earlier.next.name, name)
	case v.last() == earlier:
		at.Fail("%q and %q would wait for each other in a cycle", v.name, name)
	default:
		v.after, earlier.next = earlier, v
	}
}

// last returns the source whose output holds the whole stream that v is part of.
func (v *vertex) last() *vertex {
	for v.next != nil {
		v = v.next
	}
	return v
}

func (g *graph) names(include func(*vertex) bool) (names []string) {
	for _, v := range g.vertices {
		if include(v) {
			names = append(names, v.name)
		}
	}
	return names
}

func (g *graph) resolve(at check.Place, reference pipelinespec.StreamName) (edge, bool) {
	at.Require(string(reference))
	name, suffix, dotted := strings.Cut(string(reference), ".")
	switch v := g.find(name); {
	case v == nil:
		at.Fail("no source or step is named %q; %s", name, spelling.Hint(name, g.names(func(o *vertex) bool { return o.sinkSpec == nil })))
	case v.sinkSpec != nil:
		at.Fail("%q is a sink, which has no output; name the step that it reads", name)
	case !dotted:
		return edge{v.last(), plan.Main}, true
	case suffix == "late":
		return edge{v, plan.Late}, true
	case suffix == "errors":
		return edge{v, plan.Bad}, true
	default:
		at.Fail("%q has no output %q; write %[1]s.late or %[1]s.errors", name, suffix)
	}
	return edge{}, false
}

// defaultSource returns what the first step reads: the one source that nothing names or,
// if all are named, the last that is not just the other side of a join.
func (g *graph) defaultSource(reader *vertex) (fallback *vertex) {
	var unnamed []string
	for _, source := range g.vertices {
		if source.sourceSpec == nil || source.next != nil {
			continue
		}
		e := edge{source, plan.Main}
		if slices.ContainsFunc(g.vertices, func(v *vertex) bool { return slices.Contains(v.with, e) }) {
			if fallback == nil {
				fallback = source
			}
			continue
		}
		fallback = source
		if !slices.ContainsFunc(g.vertices, func(v *vertex) bool { return slices.Contains(v.in, e) }) {
			unnamed = append(unnamed, source.name)
		}
	}
	if len(unnamed) > 1 {
		reader.at.Fail("say which sources it reads, as in from: [%s]", strings.Join(unnamed, ", "))
	}
	if len(unnamed) > 0 {
		return g.find(unnamed[0])
	}
	return fallback
}

// upstream returns the vertices that v reads or waits for.
func (v *vertex) upstream() (vertices []*vertex) {
	for _, e := range slices.Concat(v.in, v.with) {
		vertices = append(vertices, e.from)
	}
	if v.after != nil {
		vertices = append(vertices, v.after)
	}
	return vertices
}

// sort puts every vertex after those that it reads, and finds cycles.
func (g *graph) sort() {
	var sorted, path []*vertex
	var visit func(v *vertex)
	visit = func(v *vertex) {
		if start := slices.Index(path, v); start >= 0 {
			var names []string
			for _, member := range path[start:] {
				names = append(names, member.name)
			}
			v.at.Field("from").Fail("steps cannot form a cycle, but %s reads %s", strings.Join(names, " reads "), v.name)
			return
		}
		if slices.Contains(sorted, v) {
			return
		}
		path = append(path, v)
		for _, from := range v.upstream() {
			visit(from)
		}
		path, sorted = path[:len(path)-1], append(sorted, v)
	}
	for _, v := range g.vertices {
		visit(v)
		for _, e := range slices.Concat(v.in, v.with) {
			e.from.readers[e.port] = append(e.from.readers[e.port], v)
		}
	}
	g.vertices = sorted
}

package plan

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/pipeline/internal/check"
)

// connect resolves every name, and gives a node without `from` the input before it.
func (p *Plan) connect() {
	for _, n := range p.nodes {
		if n.sourceSpec != nil && n.sourceSpec.After != "" {
			p.follow(n, string(n.sourceSpec.After))
		}
	}
	for _, n := range p.nodes {
		at, names := n.at.Field("from"), n.from()
		if !at.Count(len(names), 0, 32) {
			continue
		}
		for i, name := range names {
			if slices.Index(names, name) < i {
				at.Index(i).Fail("%q is listed twice", name)
			} else if e, ok := p.resolve(at.Index(i), name); ok && !slices.Contains(n.in, e) {
				n.in = append(n.in, e)
			}
		}
		if at, keys := n.joinKeys(); keys != nil {
			if e, ok := p.resolve(at.Field("with"), keys.With); ok {
				n.with = []edge{e}
			}
		}
	}
	var previous *node
	for _, n := range p.nodes {
		if n.sourceSpec == nil && len(n.from()) == 0 {
			if previous == nil {
				previous = p.defaultSource(n)
			}
			n.in = []edge{{previous, mainPort}}
		}
		if n.stepSpec != nil {
			previous = n
		}
	}
}

func (n *node) from() []v1alpha1.StreamName {
	switch {
	case n.stepSpec != nil:
		return n.stepSpec.From
	case n.sinkSpec != nil:
		return n.sinkSpec.From
	}
	return nil
}

// joinKeys returns the settings of a join or a lookup, and nil for any other node.
func (n *node) joinKeys() (check.Place, *v1alpha1.JoinKeys) {
	switch {
	case n.isLookup():
		return n.at.Field("lookup"), &n.stepSpec.Lookup.JoinKeys
	case n.stepSpec != nil && n.stepSpec.Join != nil:
		return n.at.Field("join"), &n.stepSpec.Join.JoinKeys
	}
	return n.at, nil
}

func (n *node) isLookup() bool { return n.stepSpec != nil && n.stepSpec.Lookup != nil }

func (p *Plan) follow(n *node, name string) {
	at, earlier := n.at.Field("after"), p.find(name)
	switch {
	case earlier == nil || earlier.sourceSpec == nil:
		at.Fail("no source is named %q; %s", name, spelling.Hint(name, p.names(func(o *node) bool { return o.sourceSpec != nil && o != n })))
	case earlier.next != nil:
		at.Fail("%q already continues %q; name that one instead", earlier.next.name, name)
	case n.last() == earlier:
		at.Fail("%q and %q would wait for each other in a cycle", n.name, name)
	default:
		n.after, earlier.next = earlier, n
	}
}

// last returns the source whose output holds the whole stream that n is part of.
func (n *node) last() *node {
	for n.next != nil {
		n = n.next
	}
	return n
}

func (p *Plan) names(include func(*node) bool) (names []string) {
	for _, n := range p.nodes {
		if include(n) {
			names = append(names, n.name)
		}
	}
	return names
}

func (p *Plan) resolve(at check.Place, reference v1alpha1.StreamName) (edge, bool) {
	at.Require(string(reference))
	name, suffix, dotted := strings.Cut(string(reference), ".")
	switch n := p.find(name); {
	case n == nil:
		at.Fail("no source or step is named %q; %s", name, spelling.Hint(name, p.names(func(o *node) bool { return o.sinkSpec == nil })))
	case n.sinkSpec != nil:
		at.Fail("%q is a sink, which has no output; name the step that it reads", name)
	case !dotted:
		return edge{n.last(), mainPort}, true
	case suffix == "late":
		return edge{n, latePort}, true
	case suffix == "errors":
		return edge{n, badPort}, true
	default:
		at.Fail("%q has no output %q; write %[1]s.late or %[1]s.errors", name, suffix)
	}
	return edge{}, false
}

// defaultSource returns what the first step reads: the one source that nothing names or,
// if all are named, the last that is not just the other side of a join.
func (p *Plan) defaultSource(reader *node) (fallback *node) {
	var unnamed []string
	for _, source := range p.nodes {
		if source.sourceSpec == nil || source.next != nil {
			continue
		}
		e := edge{source, mainPort}
		if slices.ContainsFunc(p.nodes, func(n *node) bool { return slices.Contains(n.with, e) }) {
			if fallback == nil {
				fallback = source
			}
			continue
		}
		if fallback = source; !slices.ContainsFunc(p.nodes, func(n *node) bool { return slices.Contains(n.in, e) }) {
			unnamed = append(unnamed, source.name)
		}
	}
	if len(unnamed) > 1 {
		reader.at.Fail("say which sources it reads, as in from: [%s]", strings.Join(unnamed, ", "))
	}
	if len(unnamed) > 0 {
		return p.find(unnamed[0])
	}
	return fallback
}

// upstream returns the nodes that n reads or waits for.
func (n *node) upstream() (nodes []*node) {
	for _, e := range slices.Concat(n.in, n.with) {
		nodes = append(nodes, e.from)
	}
	if n.after != nil {
		nodes = append(nodes, n.after)
	}
	return nodes
}

// sort puts every node after those that it reads, and finds cycles.
func (p *Plan) sort() {
	var sorted, path []*node
	var visit func(n *node)
	visit = func(n *node) {
		if start := slices.Index(path, n); start >= 0 {
			var names []string
			for _, member := range path[start:] {
				names = append(names, member.name)
			}
			n.at.Field("from").Fail("steps cannot form a cycle, but %s reads %s", strings.Join(names, " reads "), n.name)
			return
		}
		if slices.Contains(sorted, n) {
			return
		}
		path = append(path, n)
		for _, from := range n.upstream() {
			visit(from)
		}
		path, sorted = path[:len(path)-1], append(sorted, n)
	}
	for _, n := range p.nodes {
		visit(n)
		for _, e := range slices.Concat(n.in, n.with) {
			e.from.readers[e.port] = append(e.from.readers[e.port], n)
		}
	}
	p.nodes = sorted
}

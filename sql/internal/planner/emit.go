package planner

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

// maxNodes is the most operators that a job may have.
const maxNodes = 2000

var advice = &plan.Advice{
	BadRow: "leave such rows out with WHERE, or guard the expression with CASE or TRY_CAST",
	TTL:    "bound it in time, or SET 'table.exec.state.ttl'",
}

// A flow is a relation as the plan has it.
type flow struct {
	node *plan.Node
	// values has each column as an expression over the node's.
	values map[int]*expr.Expr
	// where is a filter that is yet to be applied, so that it can share a node with what is computed next.
	where *expr.Expr
}

// flowOf returns the flow of a node that starts with those columns.
func flowOf(n *plan.Node, columns []*column) flow {
	f := rowOf(n.Schema, columns)
	f.node = n
	return f
}

// rowOf returns a flow without a node, for the expressions over a row that an operator has only inside it.
func rowOf(schema types.Schema, columns []*column) flow {
	f := flow{values: make(map[int]*expr.Expr, len(columns))}
	for i, c := range columns {
		f.values[c.id] = expr.Column(schema, i)
	}
	return f
}

// lower returns e, which may be nil, over the columns of the flow's node.
func (f flow) lower(e *expr.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	return e.Rewrite(func(part *expr.Expr) *expr.Expr {
		if part.Op != expr.OpColumn {
			return nil
		}
		if f.values[part.Index] == nil {
			panic(fmt.Errorf("the plan has lost the column %v", part))
		}
		return retyped(f.values[part.Index], part.Type)
	})
}

// columns lowers the bindings, and names each by its meaning, which no two of them then share.
func (f flow) columns(bindings []binding) plan.Columns {
	taken := map[string]bool{}
	return mapped(bindings, func(b binding) plan.Column {
		name := b.meaning
		for taken[name] {
			name += "'"
		}
		taken[name] = true
		return plan.Column{Name: name, Expr: f.lower(b.value).Spelled(name)}
	})
}

// An emitter makes a plan of relations. It emits each once, with just the columns that its readers want.
type emitter struct {
	nodes   []*plan.Node
	names   map[string]bool
	readers map[*relation]int
	wanted  map[*relation]idSet
	flows   map[*relation]flow
}

func emitAll(sinks []*relation) *plan.Plan {
	e := &emitter{
		names: map[string]bool{}, readers: map[*relation]int{}, wanted: map[*relation]idSet{}, flows: map[*relation]flow{},
	}
	var ordered []*relation
	for _, sink := range sinks {
		ordered = e.visit(ordered, sink)
	}
	for _, r := range slices.Backward(ordered) {
		needed := idsIn(r.op.reads(e.wanted[r])...)
		maps.Copy(needed, e.wanted[r])
		for _, in := range r.inputs {
			for _, c := range needed.columns(in.columns) {
				e.wanted[in][c.id] = true
			}
		}
	}
	for _, r := range ordered {
		s := step{emitter: e, relation: r, wanted: e.wanted[r]}
		f := r.op.emit(s)
		if e.readers[r] > 1 {
			f = s.settled(f)
		}
		e.flows[r] = f
	}
	return plan.New(e.nodes)
}

// visit appends r after its inputs, unless it has been seen.
func (e *emitter) visit(ordered []*relation, r *relation) []*relation {
	e.readers[r]++
	if e.readers[r] > 1 {
		return ordered
	}
	e.wanted[r] = idSet{}
	for _, in := range r.inputs {
		ordered = e.visit(ordered, in)
	}
	return append(ordered, r)
}

// A step is the emitting of one relation.
type step struct {
	emitter *emitter
	*relation
	wanted idSet
}

// pending returns an input whose filter the caller must apply.
func (s step) pending(input int) flow { return s.emitter.flows[s.inputs[input]] }

// flow returns an input.
func (s step) flow(input int) flow { return s.settled(s.pending(input)) }

func (s step) settled(f flow) flow {
	if f.where != nil {
		f.node, f.where = s.add("where", &plan.Calc{Condition: f.where, Columns: plan.AllOf(f.node.Schema)}, f), nil
	}
	return f
}

// passed returns the wanted columns that come from an input.
func (s step) passed(input int) []*column { return s.wanted.columns(s.inputs[input].columns) }

// passedOrRead is [step.passed] for a step that fetches. Where rows change it adds what the fetched values depend on,
// by which [step.pin] must tell rows apart.
func (s step) passedOrRead(input int) []*column {
	if !s.pending(input).node.Changes {
		return s.passed(input)
	}
	needed := idsIn(s.op.reads(s.wanted)...)
	maps.Copy(needed, s.wanted)
	return needed.columns(s.inputs[input].columns)
}

// add makes a node, which is named after its owner and its kind. Those of one owner and kind are numbered from the
// innermost, so nothing outside that view or INSERT bears on a name.
func (s step) add(kind string, op plan.Op, inputs ...flow) *plan.Node {
	if len(s.emitter.nodes) == maxNodes {
		s.Fail("the job needs more than the limit of %d operators; split it", maxNodes)
	}
	base := stepName(s.owner)
	if kind != "" {
		base += "." + kind
	}
	name := base
	for number := 2; s.emitter.names[name]; number++ {
		name = fmt.Sprint(base, "-", number)
	}
	read := mapped(inputs, func(f flow) plan.Input { return plan.Input{From: f.node} })
	n := plan.NewNode(name, s.String(), op, read...)
	n.Step, n.Advice = stepName(s.owner), advice
	s.emitter.names[name], s.emitter.nodes = true, append(s.emitter.nodes, n)
	return n
}

var unfitForNames = regexp.MustCompile(`^[^A-Za-z0-9]+|[^A-Za-z0-9_-]+`)

// stepName returns a name as it is if a step may have it, and otherwise what it can keep with a digest.
func stepName(name string) string {
	const longest = 80
	fit := unfitForNames.ReplaceAllString(name, "")
	if fit == name && len(name) <= longest {
		return name
	}
	if fit != "" {
		fit = fit[:min(len(fit), longest)] + "-"
	}
	return fit + digest(name)[:8]
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:24] }

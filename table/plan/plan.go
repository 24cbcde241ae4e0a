// Package plan says what a job computes, as a graph of operators over tables. Front ends make plans and nothing else.
//
// An operator names all that it reads by expressions over its inputs, never by bare positions, so a rewrite may change
// what its inputs carry. A plan knows no manifest and no SQL text, only positions for its errors.
// Once [New] has returned it, a plan does not change, and is safe for concurrent use.
package plan

import (
	"slices"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// Plan is a whole job.
type Plan struct {
	// Nodes has every node after those that it reads.
	Nodes []*Node
}

// Node is one use of an operator.
type Node struct {
	// Name is unique in the plan, and identifies the node's state.
	Name string
	// Step is the user's name for what the node is a part of. Bad records and errors go by it.
	Step string
	// Position says where the user wrote it.
	Position string
	// Advice is nil for a front end in which bad rows can be read, and steps are given a ttl.
	Advice *Advice
	Op     Op
	Inputs []Input
	Properties
}

// Advice has the ways out that messages name, in the terms of a front end.
type Advice struct {
	// BadRow says what to do about a row that fails, and TTL how to give state one.
	BadRow, TTL string
}

// Port is one of a node's outputs.
type Port int

// The ports.
const (
	Main Port = iota
	// Late has a source's own columns, and for any other node one: the [Input.Whole] of the row.
	Late
	// Bad can be read only by [Rejected].
	Bad
)

// Input is an output of one node as another reads it.
type Input struct {
	From *Node
	Port Port
	// Whole gives a row of this input as a record. It is set if the reader's late or bad rows are read.
	Whole *expr.Expr
	// Lineage is set by [New] if the rows change.
	Lineage *Lineage
}

// Properties is what is known of an output's rows.
type Properties struct {
	Schema types.Schema
	// Changes says that rows may also be removed. Otherwise they are only added.
	Changes bool
	// InOrder says that the changes to one row, or to one of the Keys, come from one task and in the order in which
	// they happened. It is lost at the next shuffle.
	InOrder bool
	Keys    []Key
	// Timed says that rows have an event time. It travels beside their columns.
	Timed bool
}

// An Op is an operator with its settings.
type Op interface {
	// derive works out the properties of the output from those of the inputs.
	derive(in []Properties) Properties
	// reads points to every expression over that input.
	reads(input int) []**expr.Expr
	Describe() Description
}

// A carrier is an Op whose first output columns are expressions over its input that it does not store.
// Those that nobody reads can be left out, and others can be added.
type carrier interface {
	// carried points to those columns: one list, or one for each input whose rows come out.
	carried() []*Columns
}

// Description puts an operator into words.
type Description struct {
	// Kind is a word or two, such as "left join".
	Kind string
	// Details has settings and expressions, such as "where total > 0".
	Details []string
	// Key has the expressions by which rows are shuffled and state is kept.
	Key []string
	// State says what the operator keeps and what bounds that. It is empty for an operator without state.
	State string
	// Unbounded says that the state grows for as long as the input goes on. It tells the way out.
	Unbounded string
}

// NewNode returns a node that is a step of its own.
func NewNode(name, position string, op Op, inputs ...Input) *Node {
	n := &Node{Name: name, Step: name, Position: position, Op: op, Inputs: inputs}
	n.derive()
	return n
}

func (n *Node) derive() {
	in := make([]Properties, len(n.Inputs))
	for i, input := range n.Inputs {
		in[i] = input.Properties()
	}
	n.Properties = n.Op.derive(in)
}

// Properties returns what is known of the rows that come in.
func (in Input) Properties() Properties {
	_, isSource := in.From.Op.(*Source)
	switch {
	case in.Port == Main:
		return in.From.Properties
	case in.Port == Late && isSource:
		return Properties{Schema: in.From.Schema, Changes: in.From.Changes, Timed: true}
	case in.Port == Late:
		return Properties{Schema: RecordSchema(nil), Timed: true}
	}
	return Properties{}
}

// RecordSchema is the schema of rows that are one record, which has the declared fields and any others.
func RecordSchema(declared types.Schema) types.Schema {
	return types.Schema{{Name: expr.RecordName, Type: types.RecordOf(declared)}}
}

// New rewrites the nodes for speed, in place. Each must come after those that it reads.
func New(nodes []*Node) *Plan {
	p := &Plan{Nodes: nodes}
	p.traceChanges()
	p.narrow()
	p.spareCopies()
	for _, n := range p.Nodes {
		n.derive()
	}
	return p
}

// IsRead reports whether anything reads an output of n.
func (p *Plan) IsRead(n *Node, port Port) bool {
	return slices.ContainsFunc(p.Nodes, func(reader *Node) bool {
		return slices.ContainsFunc(reader.Inputs, func(in Input) bool { return in.From == n && in.Port == port })
	})
}

// Upstream returns the nodes whose rows reach an input, directly or through others, each once.
func (in Input) Upstream() []*Node {
	found := []*Node{in.From}
	for i := 0; i < len(found); i++ {
		for _, from := range found[i].feeders() {
			if !slices.Contains(found, from) {
				found = append(found, from)
			}
		}
	}
	return found
}

func (n *Node) feeders() (nodes []*Node) {
	for _, in := range n.Inputs {
		nodes = append(nodes, in.From)
	}
	if source, ok := n.Op.(*Source); ok && source.After != nil {
		nodes = append(nodes, source.After)
	}
	return nodes
}

package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// Lineage says what makes the rows of a table, back to where they begin to change. If that is edited,
// a removal may no longer equal the addition that an operator has stored.
type Lineage struct {
	// Digest is stored, so what goes into it never changes: expressions, and the names of the nodes with state.
	// Those nodes answer for their own settings.
	Digest string
	// Steps names the steps on the way.
	Steps []string
}

// traceChanges gives each input that changes its lineage. It goes by the plan as it was written, since
// what a rewrite makes of a node also depends on the node's other readers.
func (p *Plan) traceChanges() {
	outputs := map[*Node]*Lineage{}
	for _, n := range p.Nodes {
		for i, in := range n.Inputs {
			if in.Properties().Changes {
				n.Inputs[i].Lineage = outputs[in.From]
			}
		}
		if n.Changes {
			outputs[n] = n.lineage()
		}
	}
}

func (n *Node) lineage() *Lineage {
	l, digest := &Lineage{Steps: []string{n.Name}}, sha256.New()
	switch op := n.Op.(type) {
	case *Source:
		l.Steps = append(l.Steps, n.Name+".table")
	case *Unnest:
		fmt.Fprintln(digest, "unnest", op.KeepEmpty)
	}
	if n.Op.Describe().State != "" {
		fmt.Fprintln(digest, n.Name)
	}
	for i, in := range n.Inputs {
		for position, e := range n.Op.reads(i) {
			if *e != nil {
				fmt.Fprintf(digest, "%d %q\n", position, (*e).String())
			}
		}
		if in.Lineage != nil {
			fmt.Fprintln(digest, in.Lineage.Digest)
			l.Steps = append(l.Steps, in.Lineage.Steps...)
		}
	}
	fmt.Fprintf(digest, "%q", n.Schema.Names())
	slices.Sort(l.Steps)
	l.Steps, l.Digest = slices.Compact(l.Steps), fmt.Sprintf("%x", digest.Sum(nil))
	return l
}

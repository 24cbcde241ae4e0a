package plan

import (
	"fmt"
	"slices"
	"strings"
)

// Explain draws the plan as a tree for each sink, with every node above those that it reads.
func (p *Plan) Explain() string {
	d := drawing{drawn: map[*Node]bool{}}
	for _, n := range p.Nodes {
		if _, isSink := n.Op.(*Sink); isSink {
			d.draw(Input{From: n}, "", "")
			d.WriteString("\n")
		}
	}
	return strings.TrimSuffix(d.String(), "\n")
}

type drawing struct {
	strings.Builder
	drawn map[*Node]bool
}

// draw puts first before a node's own line, and rest before all that follow.
func (d *drawing) draw(in Input, first, rest string) {
	n, described := in.From, in.From.Op.Describe()
	port := [...]string{Late: "the late rows of ", Bad: "the bad rows of "}[in.Port]
	if d.drawn[n] {
		fmt.Fprintf(d, "%s%s%s (see above)\n", first, port, n.Name)
		return
	}
	d.drawn[n] = true
	fmt.Fprintf(d, "%s%s%s: %s\n", first, port, n.Name, described.Kind)

	inputs := n.Inputs
	if source, ok := n.Op.(*Source); ok && source.After != nil {
		inputs = []Input{{From: source.After}}
	}
	stem := "    "
	if len(inputs) > 0 {
		stem = "│   "
	}
	for _, line := range n.facts(described) {
		fmt.Fprintf(d, "%s%s%s\n", rest, stem, line)
	}
	// A chain stays in one column, so that a long job does not drift off the page.
	for i, input := range inputs {
		switch {
		case len(inputs) == 1:
			d.draw(input, rest, rest)
		case i < len(inputs)-1:
			d.draw(input, rest+"├─ ", rest+"│  ")
		default:
			d.draw(input, rest+"└─ ", rest+"   ")
		}
	}
}

func (n *Node) facts(described Description) []string {
	facts := slices.Clone(described.Details)
	if len(described.Key) > 0 {
		facts = append(facts, "key: "+strings.Join(described.Key, ", "))
	} else if described.State != "" {
		facts = append(facts, "key: none, so one task has all rows")
	}
	if described.State != "" {
		facts = append(facts, "state: "+described.State)
	}
	if n.Changes && len(n.Schema) > 0 {
		facts = append(facts, "its rows can change")
	}
	return facts
}

// Unbounded warns of each node whose state nothing ever frees. Over tables alone, state follows their size.
func (p *Plan) Unbounded() (warnings []string) {
	onlyAdds := func(in Input) bool { return !in.Properties().Changes }
	for _, n := range p.Nodes {
		if described := n.Op.Describe(); described.Unbounded != "" && slices.ContainsFunc(n.Inputs, onlyAdds) {
			if n.Advice != nil && strings.Contains(described.Unbounded, "ttl") {
				described.Unbounded = n.Advice.TTL
			}
			warnings = append(warnings, fmt.Sprintf("%s: the state of %q grows for ever, as long as its input goes on: it keeps %s; %s",
				n.Position, n.Step, described.State, described.Unbounded))
		}
	}
	return warnings
}

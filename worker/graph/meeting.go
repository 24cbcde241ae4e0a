package graph

import "slices"

// Meeting returns the sources whose watermarks meet that of the given source in some step, itself included.
func (g *Graph) Meeting(source *Node) []*Node {
	var met []*Node
	reaching := map[*Node][]*Node{}
	for _, node := range g.Nodes {
		if node.Source != nil {
			reaching[node] = []*Node{node}
		}
		for _, input := range node.Inputs {
			if input.Route != Broadcast {
				reaching[node] = union(reaching[node], reaching[input.From])
			}
		}
		if slices.Contains(reaching[node], source) {
			met = union(met, reaching[node])
		}
	}
	return met
}

// Partners returns the other sources that the given one must keep close to in event time,
// because a step holds the records of whichever is ahead.
func (g *Graph) Partners(source *Node) []*Node {
	if !source.Source.Paced() {
		return nil
	}
	return slices.DeleteFunc(g.Meeting(source), func(other *Node) bool { return other == source || !other.Source.Paced() })
}

// Paced reports whether the order in which splits are read decides how long steps must hold their records.
func (s *Source) Paced() bool { return s.Awaited && s.MaxDelay != nil }

func union(a, b []*Node) []*Node {
	for _, node := range b {
		if !slices.Contains(a, node) {
			a = append(a, node)
		}
	}
	return a
}

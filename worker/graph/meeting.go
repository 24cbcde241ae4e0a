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

// Partners returns the sources whose splits must keep close in event time to those of the given one, because a
// step holds the records of whichever is ahead. They include that source, and are none unless it meets another.
func (g *Graph) Partners(source *Node) []*Node {
	partners := slices.DeleteFunc(g.Meeting(source), func(other *Node) bool { return !other.Source.Paced() })
	if !source.Source.Paced() || len(partners) < 2 {
		return nil
	}
	return partners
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

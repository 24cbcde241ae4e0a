package graph

import "slices"

// Stage is a group of fused nodes, which one goroutine per task runs as direct calls.
type Stage struct {
	// Nodes lists each node after its inputs. Only the first, the head, reads other stages,
	// and only it can be a source or have a key.
	Nodes []*Node
}

// Head returns the node that the stage's input reaches.
func (s *Stage) Head() *Node { return s.Nodes[0] }

// Stages fuses every node with its inputs where they all stay in the task and lie in one stage.
func (g *Graph) Stages() []*Stage {
	var stages []*Stage
	stageOf := map[*Node]*Stage{}
	for _, node := range g.Nodes {
		var stage *Stage
		if len(node.Inputs) > 0 {
			stage = stageOf[node.Inputs[0].From]
		}
		if stage == nil || slices.ContainsFunc(node.Inputs, func(in Input) bool {
			return in.Route != Forward || stageOf[in.From] != stage
		}) {
			stage = &Stage{}
			stages = append(stages, stage)
		}
		stage.Nodes = append(stage.Nodes, node)
		stageOf[node] = stage
	}
	return stages
}

// Stateful reports whether the node needs a state backend.
func (n *Node) Stateful() bool { return n.Key != nil || len(n.States) > 0 }

// Wire makes one task's operators, in the order of s.Nodes, and connects them. It calls env for each
// node's surroundings and fills in their Outputs; exit gives the inlet for an input of another stage's head.
func (g *Graph) Wire(s *Stage, env func(*Node) *Env, exit func(to *Node, input int) Inlet) ([]*Operator, error) {
	operators := make([]*Operator, len(s.Nodes))
	// An operator is made with its outputs in hand, so readers come first.
	for i, node := range slices.Backward(s.Nodes) {
		e := env(node)
		e.Outputs = make([][]Inlet, node.Ports)
		for _, reader := range g.Nodes {
			for input, in := range reader.Inputs {
				if in.From != node {
					continue
				}
				if fused := slices.Index(s.Nodes, reader); fused >= 0 {
					e.Outputs[in.Port] = append(e.Outputs[in.Port], operators[fused].Inlets[in.Slot])
				} else {
					e.Outputs[in.Port] = append(e.Outputs[in.Port], exit(reader, input))
				}
			}
		}
		*e.Running = node
		var err error
		operators[i], err = node.New(e)
		if err != nil {
			return nil, err
		}
	}
	return operators, nil
}

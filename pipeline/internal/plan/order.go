package plan

import "slices"

// needsOrder reports whether anything that reads a node waits for its watermark or takes its late records.
// Only then does a source set late records aside. All the node's readers must have been asked before.
func (n *node) needsOrder() bool {
	ordered := func(reader *node) bool { return reader.ordered || reader.waits() }
	isSource := n.sourceSpec != nil
	return isSource && n.isRead(latePort) ||
		slices.ContainsFunc(n.readers[latePort], ordered) ||
		slices.ContainsFunc(n.last().readers[mainPort], ordered)
}

// waits reports whether a node has windows or state that the watermark ends.
func (n *node) waits() bool {
	switch step := n.stepSpec; {
	case step == nil:
		return false
	case step.Aggregate != nil:
		return step.Aggregate.Window != nil || n.timed && step.Aggregate.TTL != ""
	case step.Dedupe != nil:
		return n.timed && step.Dedupe.TTL != ""
	default:
		return step.Join != nil || step.TopN != nil
	}
}

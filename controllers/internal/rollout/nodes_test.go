package rollout

import (
	"testing"

	"github.com/weirstream/weir/internal/control"
)

func silent(pod *Pod) { pod.Live, pod.Silent, pod.Overdue = false, true, true }

// strand adds pods that were scheduled a while ago to a node which has not answered.
func (s *scene) strand(node string, names ...string) *scene {
	for _, name := range names {
		s.block("NodeNotResponding", name).with(name, func(pod *Pod) { pod.Node, pod.Late, pod.Unclaimed = node, true, true })
	}
	return s
}

func TestLostNodes(t *testing.T) {
	lost := func() *scene {
		return running().with("a1", silent).step().with("a1", func(pod *Pod) { pod.Deleted = true })
	}
	pulling := func(node string) *scene {
		return lost().block("", "a2").with("a2", func(pod *Pod) { pod.Node, pod.Late = node, true })
	}
	// The lead and the operator's leader have died together, and the other worker has noticed.
	newLeader := func() *scene {
		return running().with("a0", func(pod *Pod) { pod.Status, pod.Live = nil, false }).with("a1", func(pod *Pod) {
			pod.Status.Phase, pod.Status.Failure = control.Failed, &control.Failure{Reason: control.ReasonWorkerLost}
		}).step().after(doubtTime).step()
	}
	overdue := func(pod *Pod) { pod.Overdue = true }
	rules{
		"the replacement keeps off the node": {lost(), "create 1 old; avoid [n1]; Recovering/WorkerLost troubled"},
		"unless another pod answers from it": {
			lost().with("a0", func(pod *Pod) { pod.Node = "n1" }), "create 1 old; Recovering/WorkerLost troubled",
		},
		"one that lands there gets a rival": {
			lost().strand("n1", "a2"), "create 1 old; avoid [n1]; Recovering/WorkerLost troubled",
		},
		"and goes once that answers": {
			lost().strand("n1", "a2").add("a3"), "deploy old [a0 a3]; delete [a2]; Recovering/WorkerLost troubled",
		},
		"so does one that was starting there": {pulling("n1"), "create 1 old; avoid [n1]; Recovering/WorkerLost troubled"},
		"a slow one elsewhere is waited for":  {pulling("n2"), "Recovering/WorkerLost troubled"},
		"rivals do not pile up for ever": {
			lost().strand("n1", "a2", "a3", "a4", "a5", "a6"), "Recovering/NodeNotResponding troubled",
		},
		"a rescale gets past a node that died unseen": {
			running().scale(3).strand("n9", "a2"), "create 1 old; avoid [n9]; Rescaling/StartingPods progressing",
		},
		"a new leader gives the lead time to answer": {newLeader(), "Recovering/WorkerLost troubled"},
		"and then replaces it": {
			newLeader().with("a0", overdue), "create 1 old; avoid [n0]; delete [a0]; Recovering/WorkerLost troubled",
		},
		"without the others' word it waits for longer": {
			running().with("a0", func(pod *Pod) { pod.Status, pod.Live, pod.Overdue = nil, false, true }), "undecided",
		},
		"a pod that never could be reached stays, to show why": {
			fresh().add("a0", "a1").with("a1", silent).with("a1", func(pod *Pod) {
				pod.Status, pod.Problem.Reason = nil, "Unreachable"
			}),
			"Pending/Unreachable troubled",
		},
		"a suspension does not wait for a lost node": {
			lost().strand("n1", "a2").with("a2", func(pod *Pod) { pod.Deleted = true }).remove("a0").suspend(true),
			"Suspended/Suspended ready",
		},
	}.check(t)
}

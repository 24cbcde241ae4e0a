//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

// The tests of this file disturb nodes, so none of them is parallel.

// recoveryLimit is the longest that a job may be down after the fault of a node.
const recoveryLimit = 30 * time.Second

// site is a cluster with two jobs whose leads share a node. One has a pod on every node, and the other has only its lead.
type site struct {
	*kubetest.Space
	nodes []string
	// target is the node of the leads.
	target string
	jobs   []kubetest.Job
}

func newSite(t *testing.T, leadsWithLeader bool) *site {
	s := &site{Space: cluster.Space(t)}
	s.nodes = strings.Fields(s.Kubectl("get", "nodes", "--output=jsonpath={.items[*].metadata.name}"))
	if len(s.nodes) < 3 {
		t.Fatalf("the cluster has the nodes %v, and needs three", s.nodes)
	}
	t.Cleanup(s.uncordon)
	s.target = s.separateOperators()
	if !leadsWithLeader {
		s.target = s.nodesBut(s.target)[0]
	}

	s.Kubectl(append([]string{"cordon"}, s.nodesBut(s.target)...)...)
	wide, lone := s.Tally("wide"), s.Tally("lone")
	s.jobs = []kubetest.Job{wide, lone}
	wide.Running()
	lone.Running()
	s.uncordon()
	wide.Edit(kubetest.Pods(3))
	wide.Running()
	if used := s.nodesOf(wide); len(slices.Compact(slices.Sorted(slices.Values(used)))) != 3 || used[0] != s.target {
		t.Fatalf("the workers are on %v, want one on each node and the lead on %s", used, s.target)
	}
	wide.Writes("v1")
	return s
}

func (s *site) uncordon() { s.Kubectl(append([]string{"uncordon"}, s.nodes...)...) }

func (s *site) nodesBut(node string) []string {
	return slices.DeleteFunc(slices.Clone(s.nodes), func(each string) bool { return each == node })
}

// nodesOf lists the nodes of a job's workers, in their order.
func (s *site) nodesOf(job kubetest.Job) []string {
	var nodes []string
	for _, name := range job.Get().Status.Workers {
		var pod corev1.Pod
		s.Find(name, &pod)
		nodes = append(nodes, pod.Spec.NodeName)
	}
	return nodes
}

// separateOperators sees to it that the operator has a standby on another node than its leader, and returns the leader's.
func (s *site) separateOperators() (node string) {
	s.Await("a leader and a standby on different nodes", func() bool {
		awaitOperator(s.Space)
		var lease coordinationv1.Lease
		var pods corev1.PodList
		s.Must(s.Client.Get(s.T.Context(), client.ObjectKey{Namespace: "weir-system", Name: "weir-operator"}, &lease))
		s.Must(s.Client.List(s.T.Context(), &pods, client.InNamespace("weir-system")))
		leader := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool {
			return strings.HasPrefix(*lease.Spec.HolderIdentity, pod.Name+"_")
		})
		if leader < 0 || len(pods.Items) != 2 {
			return false
		}
		node = pods.Items[leader].Spec.NodeName
		standby := &pods.Items[1-leader]
		if standby.Spec.NodeName == node {
			s.Must(s.Client.Delete(s.T.Context(), standby))
		}
		return standby.Spec.NodeName != node
	})
	return node
}

// operate turns the target off or on, or cuts or mends its cable.
func (s *site) operate(act string) {
	s.T.Helper()
	script := os.Getenv("WEIR_CLUSTER_SCRIPT")
	if script == "" {
		s.T.Skip("only the nodes of hack/cluster.sh can be made to fail")
	}
	if out, err := exec.Command(script, "node", act, s.target).CombinedOutput(); err != nil {
		s.T.Fatalf("node %s: %v\n%s", act, err, out)
	}
}

// wantRecovery causes a fault, and checks that each job with a worker on the target soon runs without it.
func (s *site) wantRecovery(fault func()) {
	s.T.Helper()
	restarts := map[kubetest.Job]int32{}
	for _, job := range s.jobs {
		if slices.Contains(s.nodesOf(job), s.target) {
			restarts[job] = job.Get().Status.Restarts
		}
	}
	began := time.Now()
	fault()
	s.Await("the jobs to run without "+s.target, func() bool {
		for job, before := range restarts {
			status := job.Get().Status
			running := meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionRunning)
			if status.Restarts == before || !running || slices.Contains(s.nodesOf(job), s.target) {
				continue
			}
			took := time.Since(began)
			s.T.Logf("%s ran without %s after %.1f s", job.Name, s.target, took.Seconds())
			if took > recoveryLimit {
				s.T.Errorf("that is more than %s", recoveryLimit)
			}
			delete(restarts, job)
		}
		return len(restarts) == 0
	})
	for _, job := range s.jobs {
		job.Writes("v1")
	}
}

// finish waits for the pods that the target had to go, so that all that they did counts, and checks the output.
func (s *site) finish() {
	s.T.Helper()
	for _, job := range s.jobs {
		s.Await("the lost pods to go", func() bool { return len(job.Pods()) == len(job.Get().Status.Workers) })
		job.Writes("v1")
		job.Edit(kubetest.Suspended(true))
	}
	for _, job := range s.jobs {
		job.StopAndCheck()
	}
}

// disturb breaks the target in one way until the jobs have recovered, and then puts it right in another.
func (s *site) disturb(fault, repair string) {
	s.T.Helper()
	func() {
		defer s.operate(repair)
		s.wantRecovery(func() { s.operate(fault) })
	}()
	s.finish()
}

func TestNodeIsLost(t *testing.T) { newSite(t, false).disturb("off", "on") }

func TestNodeOfLeadAndLeaderIsLost(t *testing.T) { newSite(t, true).disturb("off", "on") }

// The lone job's first pod runs on while it is cut off, and returns with a checkpoint that it wants to complete.
func TestNodeIsCutOffAndReturns(t *testing.T) { newSite(t, false).disturb("cut", "mend") }

func TestNodesAreDrainedInTurn(t *testing.T) {
	s := newSite(t, false)
	for _, s.target = range s.nodes {
		s.wantRecovery(func() { s.Kubectl("drain", s.target, "--delete-emptydir-data", "--ignore-daemonsets", "--timeout=3m") })
		s.uncordon()
		awaitOperator(s.Space)
	}
	s.finish()
}

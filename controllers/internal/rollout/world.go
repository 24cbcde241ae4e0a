package rollout

import (
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/jobspec"
	"github.com/weirstream/weir/internal/control"
)

// World is a job's spec, pods and workers as seen at one moment.
type World struct {
	Now        time.Time
	Generation int64
	Suspend    bool
	// Workers is the number of pods wanted.
	Workers int
	Policy  jobspec.Policy
	// Revisions holds each that the ledger names.
	Revisions map[string]Revision
	// Invalid says why the spec cannot run, and Awaiting what it waits for. With either, Target is an earlier spec's.
	Invalid, Awaiting Problem
	// Refused says why the API server would not create a pod.
	Refused Problem
	// Pods are in a stable order.
	Pods []Pod
	// Saving means that the lead is taking a savepoint.
	Saving bool
	// UpgradeSavepoint is the one that precedes the upgrade to Target, or nil if there is none yet.
	UpgradeSavepoint *v1alpha1.Savepoint
}

// Revision is what decisions need to know of a version of the spec.
type Revision struct {
	// Template is equal for revisions that can run on the same pods.
	Template          string
	MaxWorkers        int
	RestoreGeneration int64
	CheckpointTimeout time.Duration
	// ReplacesState means that starting it puts other state in place of the last good revision's, in the same folder.
	ReplacesState bool
	// Durable means that its state outlives an attempt.
	Durable bool
	// Missing is what to wait for if it was made without its Savepoint, and the job's own state will not do.
	Missing Problem
	// Linger is how long pods stay after the job has finished.
	Linger time.Duration
}

// Pod is a worker pod, and what its worker says.
type Pod struct {
	Name     string
	Template string
	// Node is empty until the pod is scheduled. Late means that its container has not run, a while after that,
	// and Unclaimed that the node has not even said that it knows of the pod.
	Node            string
	Late, Unclaimed bool
	// Deleted means that the pod is terminating, and Dead that it will never run again.
	Deleted, Dead bool
	// Overstaying means that it is still terminating after its grace period, as on a lost node.
	Overstaying bool
	// Down means that the container is not running, and CrashLooping that the kubelet is in no hurry to restart it.
	Down, CrashLooping bool
	// Exit says how the container last ended.
	Exit string
	// Problem says why the pod does not start.
	Problem Problem

	// Status is the last that the worker sent, or nil. Live means that it is current.
	Status *control.Status
	Live   bool
	// Silent means that heartbeats have been missing for too long.
	// Overdue means the same, without the extra time that a worker gets for its first.
	Silent, Overdue bool
	// Deploying means that a deployment is on its way to the worker. DeployError says why the last did not arrive.
	Deploying   bool
	DeployError string
}

func (p Pod) leaving() bool { return p.Deleted || p.Status != nil && p.Status.Draining }

// exited reports whether the worker's container has ended, and has had no deployment since.
func (p Pod) exited() bool {
	restarted := p.Down || p.Live && p.Status.Phase == control.Idle
	return restarted && p.Exit != "" && !p.Deleted
}

// Plan is what to do now. Acting on it twice is harmless.
type Plan struct {
	Ledger Ledger
	// Undecided means that workers have yet to be heard from, so that nothing but Ledger is set.
	Undecided bool

	// Deploy asks to send Ledger.Attempt to its pods. Restart means that it follows a loss.
	Deploy  bool
	Restart bool
	// RollBackFrom and RollBackFromEarlier name the revisions whose checkpoints that attempt must not resume.
	RollBackFrom        string
	RollBackFromEarlier []string
	// Create gives the number of pods to add, by revision.
	Create map[string]int
	// Avoid names nodes that seem to be lost, though Kubernetes may not know it yet.
	Avoid  []string
	Delete []string
	// Prepare is nil unless pods should get ready for an attempt.
	Prepare *Preparation
	// Hold is the lead's wish.
	Hold string
	// SaveFirst asks for the savepoint that precedes an upgrade.
	SaveFirst bool

	Report Report
	// Failure is set once, when an attempt ends, and Rescale once, when one runs at a new size.
	Failure Problem
	Rescale *Rescale
	// Warnings are worth an Event, though the report may not show them.
	Warnings []Problem
	// Wake is when time alone could change the plan. It may be zero.
	Wake time.Time
}

// Preparation asks pods to check a revision against the stored state and to fetch their files.
type Preparation struct {
	ID       string
	Revision string
	Pods     []string
}

// Rescale is a completed change of size.
type Rescale struct {
	From, To int
	Pause    time.Duration
}

// Report is what to tell the user.
type Report struct {
	Phase           v1alpha1.JobPhase
	Reason, Message string
	Health          Health
}

// Health says how the job stands to its spec.
type Health int

// The healths. A troubled job may still get there by itself, and a stalled one will not.
const (
	Progressing Health = iota
	Ready
	Troubled
	Stalled
)

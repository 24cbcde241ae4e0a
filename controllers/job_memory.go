package controllers

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/autoscale"
	"github.com/weirstream/weir/controllers/internal/fleet"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/controllers/jobspec"
	"github.com/weirstream/weir/internal/control"
)

// ledger is the content of status.ledger.
type ledger struct {
	rollout.Ledger
	Certificate certificate `json:"certificate,omitzero"`
	// Applied is the source in spec.restore when that last counted.
	Applied restoreSource `json:"applied,omitzero"`
	// AskedPods is the spec.parallelism that the autoscaler last started from.
	AskedPods int32 `json:"askedPods,omitempty"`
	// PodLabels holds the keys of the labels that the job has passed on to its pods.
	PodLabels []string `json:"podLabels,omitempty"`
	// ScheduleFrom is the time after which the next scheduled savepoint falls due.
	ScheduleFrom time.Time `json:"scheduleFrom,omitzero"`
	// Operator is the own namespace of the operator that last served the job.
	Operator string `json:"operator,omitempty"`
	// Update is the revision that the paced rollout has made, until that has proved itself.
	Update string `json:"update,omitempty"`
}

func ledgerOf(job *v1alpha1.StreamJob) (ledger, error) {
	var l ledger
	if job.Status.Ledger == nil {
		return l, nil
	}
	if err := json.Unmarshal(job.Status.Ledger.Raw, &l); err != nil {
		return l, fmt.Errorf("status.ledger of StreamJob %s/%s is damaged; remove it: %w", job.Namespace, job.Name, err)
	}
	return l, nil
}

// jobMemory is what the operator knows of a job. Only the leader writes a job's status, so from the first
// reconcile on this is the truth, and the cache, which lags behind the operator's own writes, is not asked.
//
// Other goroutines than the job's reconcile may use uid, crew, published and updating alone.
type jobMemory struct {
	uid       types.UID
	crew      *fleet.Crew
	published atomic.Pointer[v1alpha1.StreamJobStatus]
	// updating means that it is this job's turn in the paced rollout.
	updating atomic.Bool

	ledger ledger
	status v1alpha1.StreamJobStatus
	frozen map[string]*revision.Revision
	// stored is the status in the API server, and storedTrial the trial in its ledger.
	stored      v1alpha1.StreamJobStatus
	storedTrial string
	storedAt    time.Time
	notes       []note
	// relayed holds the workers' warnings that have become Events.
	relayed map[warningKey]bool

	// checked is the generation of the spec that policy and invalid are about.
	checked int64
	policy  jobspec.Policy
	invalid rollout.Problem
	refused rollout.Problem
	// stuck holds the kubelet's latest complaint about a pod that it cannot set up, as of stuckAt.
	stuck   rollout.Problem
	stuckAt time.Time
	lag     lag
	// guarded is the number of pods that the disruption budget was last written for.
	guarded int
	scaler  autoscale.Scaler
}

// lead returns the latest status of the job's lead worker, or nil unless that is alive and leading.
func (m *jobMemory) lead() *control.Status {
	workers := m.published.Load().Workers
	if len(workers) == 0 {
		return nil
	}
	if report := m.crew.Report(workers[0]); report.Live && report.Status.Lead != nil && report.Status.Phase != control.Failed {
		return report.Status
	}
	return nil
}

// jobRegistry holds the memory of every job. It is safe for concurrent use.
type jobRegistry struct {
	mu   sync.Mutex
	jobs map[types.NamespacedName]*jobMemory
}

func (r *jobRegistry) find(key types.NamespacedName) *jobMemory {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.jobs[key]
}

// replace forgets what was known under a name. The new memory may be nil.
func (r *jobRegistry) replace(key types.NamespacedName, memory *jobMemory) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if old := r.jobs[key]; old != nil {
		old.crew.Close()
		delete(r.jobs, key)
	}
	if memory == nil {
		return
	}
	if r.jobs == nil {
		r.jobs = map[types.NamespacedName]*jobMemory{}
	}
	r.jobs[key] = memory
}

func (r *jobRegistry) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.jobs)
}

func (r *jobRegistry) names() []types.NamespacedName {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.jobs))
}

package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
)

// Local is the [Source] of the one job that runs in this process.
type Local struct {
	job     jobconfig.Config
	workers []string
	history History
	latest  atomic.Pointer[control.Status]
}

// NewLocal returns the source of a job that stands in for a number of workers.
func NewLocal(job jobconfig.Config, workers int) *Local {
	l := &Local{job: job.WithDefaults()}
	for i := range min(workers, l.job.MaxParallelism) { // more are refused when the job starts
		l.workers = append(l.workers, fmt.Sprintf("worker %d", i))
	}
	l.Observe(control.Status{Phase: control.Starting})
	return l
}

// Observe takes in the job's newest status.
func (l *Local) Observe(status control.Status) {
	status.Lead = cmp.Or(status.Lead, &control.LeadStatus{})
	if status.Phase == control.Running {
		l.history.Add(status.Lead)
	}
	l.latest.Store(&status)
}

// Overview lists the job.
func (l *Local) Overview(ctx context.Context) (Overview, error) {
	job, err := l.Job(ctx, l.job.Namespace, l.job.Name)
	return Overview{Scope: "this process", Jobs: []Summary{job.Summary}}, err
}

// Job describes the job.
func (l *Local) Job(_ context.Context, namespace, name string) (Job, error) {
	if namespace != l.job.Namespace || name != l.job.Name {
		return Job{}, NotFoundError(fmt.Sprintf("this process runs the job %q, and no other", l.job.Name))
	}
	status := l.latest.Load()
	job := Job{
		Summary: Summary{Namespace: namespace, Name: name, Phase: string(status.Phase), Size: len(l.workers)},
		Local:   true, Location: l.job.Checkpoint.URL,
	}
	if status.Phase == control.Held {
		job.Phase = "Stopped"
	}
	if failure := status.Failure; failure != nil {
		job.Notices = append(job.Notices, Notice{Title: string(failure.Reason), Text: failure.Message})
	}
	if trouble := status.Lead.CheckpointError; trouble != "" {
		job.Notices = append(job.Notices, Notice{Title: "Checkpoints fail", Text: trouble})
	}
	l.history.Fill(&job, status.Lead, status.Phase == control.Running, l.workers, l.job.MaxParallelism)
	return job, nil
}

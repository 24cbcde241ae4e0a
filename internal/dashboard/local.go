package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/redact"
)

// pageInterval is longer than an open page waits between two requests.
const pageInterval = 3 * time.Second

// Local is the [Source] of the one job that runs in this process.
type Local struct {
	job     jobconfig.Config
	script  Script
	workers []string
	history History

	mu     sync.Mutex
	latest control.Status
	// ended is set once the run has returned, and failure is its error.
	ended   bool
	failure error
	asked   time.Time
	// endShown has a value once a page has been told of the end.
	endShown chan struct{}
}

// NewLocal returns the source of a job that stands in for a number of workers.
func NewLocal(job jobconfig.Config, workers int, script Script) *Local {
	l := &Local{job: job.WithDefaults(), script: script, endShown: make(chan struct{}, 1)}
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
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latest = status
}

// End takes the outcome of the run, after its last status.
func (l *Local) End(failure error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended, l.failure = true, failure
}

// AwaitPage returns when a page has been told of the end, or at once if none is open.
func (l *Local) AwaitPage() {
	l.mu.Lock()
	asked := l.asked
	l.mu.Unlock()
	select {
	case <-l.endShown:
	case <-time.After(time.Until(asked.Add(pageInterval))):
	}
}

// Overview lists the job.
func (l *Local) Overview(context.Context) (Overview, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Overview{Scope: "this process", Jobs: []Summary{l.describe().Summary}}, nil
}

// Job describes the job.
func (l *Local) Job(_ context.Context, namespace, name string) (Job, error) {
	if namespace != l.job.Namespace || name != l.job.Name {
		return Job{}, NotFoundError(fmt.Sprintf("this process runs the job %q, and no other", l.job.Name))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.asked = time.Now()
	if l.ended && len(l.endShown) == 0 {
		l.endShown <- struct{}{}
	}
	return l.describe(), nil
}

func (l *Local) describe() Job {
	lead := l.latest.Lead
	job := Job{
		Summary: Summary{Namespace: l.job.Namespace, Name: l.job.Name, Phase: l.phase(), Size: len(l.workers)},
		Local:   true, Ended: l.ended, Location: l.job.Checkpoint.URL, Script: l.script,
	}
	if l.failure != nil {
		job.Notices = append(job.Notices, Notice{Title: "Failed", Text: redact.Text(l.failure.Error())})
	}
	if lead.CheckpointError != "" {
		job.Notices = append(job.Notices, Notice{Title: "Checkpoints fail", Text: lead.CheckpointError})
	}
	l.history.Fill(&job, lead, job.Phase == string(control.Running), l.workers, l.job.MaxParallelism)
	job.KeepsNothing = job.Location == ""
	return job
}

func (l *Local) phase() string {
	switch phase := l.latest.Phase; {
	case l.failure != nil:
		return "Failed"
	case phase == control.Held, l.ended && phase != control.Finished:
		return "Stopped"
	default:
		return string(phase)
	}
}

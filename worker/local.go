package worker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/peer"
	"github.com/weirstream/weir/worker/internal/scratch"
)

// Local is a job to run in this process.
type Local struct {
	Graph *graph.Graph
	Job   jobconfig.Config
	// Parallelism is the number of pods that the process stands in for, with their slots and budgets.
	Parallelism int
	Storage     objstore.Config
	Logger      *slog.Logger
	// Warn, if set, is given the job's warnings in place of the Logger.
	Warn func(warning.Warning)
	// Observe, if set, is given each status.
	Observe func(control.Status)
	// Script and Plan are what a dashboard shows of a job in SQL.
	Script, Plan string
}

var errSettled = errors.New("the run has settled")

// RunLocal makes one attempt, and returns its last status. When ctx ends first, the job
// checkpoints and stops, and the status is Held; or Starting, if it had not begun.
func RunLocal(ctx context.Context, run Local) (last control.Status, err error) {
	dir, remove, err := scratch.New()
	if err != nil {
		return last, err
	}
	defer remove()
	w := New(Options{
		Build: func(jobconfig.Config) (*graph.Graph, error) { return run.Graph, nil },
		Dir:   filepath.Join(dir, "state"), Storage: run.Storage, Logger: run.Logger, Warn: run.Warn,
	})

	job := run.Job.WithDefaults()
	job.Slots *= run.Parallelism
	job.State.MemoryBytes *= int64(run.Parallelism)
	job.State.DiskBytes *= int64(run.Parallelism)
	if job.Checkpoint.URL == "" && job.Restore.URL != "" {
		job.Checkpoint.URL = filepath.Join(dir, "checkpoints") // a restore needs a folder of its own, if only for now
		job.Checkpoint.Scratch = true
	}
	const sequence, stop = 1, "stop"
	if err := w.Deploy(control.Deployment{Sequence: sequence, Peers: []string{"this process"}, Job: job}); err != nil {
		return last, errors.Join(err, w.Close())
	}
	defer context.AfterFunc(ctx, func() {
		_ = w.Wish(control.Wishes{Sequence: sequence, Hold: stop, HoldFor: time.Hour}) // the deployment is this worker's own
	})()

	err = w.Watch(context.WithoutCancel(ctx), func(status control.Status) error {
		last = status
		if run.Observe != nil {
			run.Observe(status)
		}
		switch {
		case status.Failure != nil:
			return status.Failure
		case status.Phase == control.Finished, status.Phase == control.Held, status.Phase == control.Starting && ctx.Err() != nil:
			return errSettled
		case status.Lead != nil && status.Lead.ReleasedHold == stop:
			return errors.New("stopped without a last checkpoint: " + status.Lead.CheckpointError)
		}
		return nil
	})
	a, closeErr := w.current(), w.Close()
	last.Lead = withFinalCounts(last.Lead, a.crew.Load().reports())
	if run.Observe != nil {
		run.Observe(last)
	}
	if errors.Is(err, errSettled) {
		return last, closeErr
	}
	// A successor clears away this run's staged output, so being displaced may first show as a sink's error.
	if closeErr == nil && a.lead != nil {
		err = cmp.Or(a.lead.Displaced(context.WithoutCancel(ctx)), err)
	}
	return last, err
}

// withFinalCounts returns the lead's status, which may be nil, with what the tasks did after their last report to it.
func withFinalCounts(status *control.LeadStatus, reports []peer.TaskReport) *control.LeadStatus {
	if status == nil || len(status.Steps) == 0 {
		return status
	}
	final := *status
	final.Steps = slices.Clone(status.Steps)
	for i := range final.Steps {
		final.Steps[i].Tasks = slices.Clone(final.Steps[i].Tasks)
	}
	for _, report := range reports {
		first := slices.IndexFunc(final.Steps, func(step control.StepStats) bool { return step.Stage == report.Stage })
		for i, stats := range report.Steps {
			final.Steps[first+i].Tasks[report.Task] = stats
		}
	}
	return &final
}

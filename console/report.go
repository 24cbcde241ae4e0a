package console

import (
	"cmp"
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/dashboard"
)

// report is what can be learned of a job at one moment.
type report struct {
	job        *v1alpha1.StreamJob
	figures    control.LeadStatus
	savepoints []dashboard.Savepoint
	events     []dashboard.Event
	// gaps says which of those could not be read. A user may well have the right to see a job and no more.
	gaps []dashboard.Notice
}

func (c *Cluster) reportOn(ctx context.Context, job *v1alpha1.StreamJob) report {
	var (
		r       = report{job: job}
		reading sync.WaitGroup
		errs    [3]error
	)
	reading.Go(func() { r.figures, errs[0] = c.figuresOf(ctx, job) })
	reading.Go(func() { r.savepoints, errs[1] = c.savepointsOf(ctx, job) })
	reading.Go(func() { r.events, errs[2] = c.eventsOf(ctx, job) })
	reading.Wait()
	for i, title := range []string{"No live figures", "No savepoints", "No Events"} {
		if errs[i] != nil {
			r.gaps = append(r.gaps, dashboard.Notice{Title: title, Text: errs[i].Error()})
		}
	}
	return r
}

func summarize(job *v1alpha1.StreamJob) dashboard.Summary {
	status := job.Status
	summary := dashboard.Summary{
		Namespace: job.Namespace, Name: job.Name, Phase: string(cmp.Or(status.Phase, v1alpha1.JobPending)),
		Message: readyMessage(status.Conditions), Size: int(status.Parallelism), Restarts: int(status.Restarts),
	}
	if status.Phase != "" && status.ObservedGeneration < job.Generation {
		summary.Message = "The operator has not yet seen the latest edit. " + summary.Message
	}
	hasRun := len(status.Workers) > 0 || status.LastCheckpoint != nil // before that, no job has a location
	summary.KeepsNothing = hasRun && status.Location == ""
	if last := status.LastCheckpoint; last != nil {
		summary.Checkpoint = &control.CheckpointStats{
			ID: uint64(last.ID), Time: last.Time.Time, SizeBytes: last.SizeBytes, UploadedBytes: last.UploadedBytes, Duration: last.Duration.Duration,
		}
	}
	return summary
}

// amiss gives the status with which a condition calls for attention.
var amiss = map[string]metav1.ConditionStatus{
	v1alpha1.ConditionStalled:       metav1.ConditionTrue,
	v1alpha1.ConditionRolledBack:    metav1.ConditionTrue,
	v1alpha1.ConditionCheckpointing: metav1.ConditionFalse,
	v1alpha1.ConditionRestored:      metav1.ConditionFalse,
	v1alpha1.ConditionAutoscaling:   metav1.ConditionFalse,
}

//go:build e2e

package e2e

import (
	"strconv"
	"testing"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func TestAutoscaling(t *testing.T) {
	t.Parallel()
	s := cluster.Space(t)
	queue, arrived, last := s.Root+"/queue", 0.0, time.Now()
	// feed lets records arrive at a rate a second, for the time since it was last called.
	feed := func(rate float64) {
		now := time.Now()
		arrived, last = arrived+rate*now.Sub(last).Seconds(), now
		s.Put(queue, "count", []byte(strconv.Itoa(int(arrived))))
	}
	// A record costs time rather than CPU, so a pod does 50 a second on any machine.
	const low, high = 8, 90
	feed(0)
	job := s.Tally("tally", kubetest.Flags("-arrivals", queue, "-cost=20ms"), func(spec *kubetest.Spec) {
		spec.Autoscale = &v1alpha1.AutoscaleSpec{Min: 1, Max: 4, Window: "6s", CatchUp: "30s", ScaleDownDelay: "10s"}
	})
	under := func(rate float64, what string, holds func(*v1alpha1.StreamJobStatus) bool) {
		t.Helper()
		job.Until(what, func(status *v1alpha1.StreamJobStatus) bool {
			feed(rate)
			return holds(status)
		})
	}
	under(low, "a checkpoint", func(status *v1alpha1.StreamJobStatus) bool { return status.LastCheckpoint != nil })

	under(high, "the job to grow", func(status *v1alpha1.StreamJobStatus) bool { return status.Parallelism >= 3 })
	parts, written := 0, 0
	under(high, "the backlog to drain", func(*v1alpha1.StreamJobStatus) bool {
		if names := job.PartNames(); len(names) >= parts+8 {
			parts, written = len(names), len(job.Lines(names...))
			return arrived-float64(written) < 4*high
		}
		return false
	})
	grown := job.Get().Status.Parallelism
	under(low, "the job to shrink", func(status *v1alpha1.StreamJobStatus) bool { return status.Parallelism == 1 })
	t.Logf("the job grew to %d pods and shrank to 1: %s", grown, s.Announced("tally", "ScaledDown"))

	s.Await("all that arrived to be written", func() bool { return len(job.Rows()) >= int(arrived) })
	if rows := job.StopAndCheck(); len(rows) != int(arrived) {
		t.Errorf("%d records arrived, and %d were written", int(arrived), len(rows))
	}
	if now := job.Get(); now.Spec.Parallelism != 1 || now.Generation != 2 || now.Status.Restarts != 0 {
		t.Errorf("the autoscaler touched the spec or restarted the job: %+v", now)
	}
}

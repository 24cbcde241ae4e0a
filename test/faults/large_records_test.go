package faults_test

import (
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/rig"
	"github.com/weirstream/weir/test/internal/workload"
)

// Each record is larger than all that a sender may have in flight, and all go to one task.
func TestLargeRecordsAndBarriersPassBetweenWorkers(t *testing.T) {
	job := workload.Shuffles{Rate: 1000, Splits: 6, Users: 1, Padding: 6_000_000}
	r := rig.New(t, testenv.MinIO(t), workload.Spec{Shuffles: &job})
	r.Job.State.MemoryBytes, r.Job.Checkpoint.Interval = 16<<20, 200*time.Millisecond
	r.Grow(3)
	r.Deploy()
	r.Until("records have passed both shuffles between checkpoints", func() bool {
		if failure := r.Workers[0].Status().Failure; failure != nil {
			t.Fatal(failure)
		}
		_, status := r.Lead()
		if status.Checkpoints < 2 {
			return false
		}
		var arrived int64
		for _, task := range status.Steps[len(status.Steps)-1].Tasks {
			arrived += task.Records
		}
		return arrived >= 30
	})
}

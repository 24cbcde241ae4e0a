//go:build large

// Package large_test measures rescaling and recovery with much state, on real worker
// processes and real MinIO. `make bench-large` runs it.
package large_test

import (
	"encoding/json"
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/rig"
	"github.com/weirstream/weir/test/internal/workload"
)

var (
	smallMB = flag.Int64("small-mb", 500, "the smaller state, in MB")
	largeMB = flag.Int64("large-mb", 5000, "the larger state, in MB")
	repeats = flag.Int("repeats", 3, "how often each pause is measured; the median is reported")
)

var latencies = []time.Duration{0, 20 * time.Millisecond}

// steadyRate is the load under which pauses are measured, in records a second. One in ten is a write.
const steadyRate = 5000

// bench is a job that holds much state.
type bench struct {
	*rig.Rig
	b      *testing.B
	bucket testenv.Bucket
	bulk   workload.Bulk
}

// load returns a job on two workers that has written all its keys and goes on at the steady rate.
func load(b *testing.B, megabytes int64, configure func(*rig.Rig)) *bench {
	b.Helper()
	j := &bench{b: b, bucket: testenv.MinIO(b), bulk: workload.Bulk{Keys: megabytes * 1e6 / workload.BulkValueBytes}}
	j.Rig = rig.New(b, j.bucket, workload.Spec{Bulk: &j.bulk})
	j.Patience = 20 * time.Minute
	configure(j.Rig)
	j.Grow(2)
	j.Deploy()
	j.must(j.Await("all keys are written", func(control.Phase, control.LeadStatus) bool { return j.processed() > j.bulk.Keys }))
	j.bulk.WriteEvery = 10
	j.setRate(steadyRate)
	j.must(j.AwaitCheckpoints(2))
	return j
}

func (j *bench) must(err error) {
	j.b.Helper()
	if err != nil {
		j.b.Fatal(err)
	}
}

func (j *bench) setRate(rate float64) {
	j.bulk.Rate = rate
	j.rescale(len(j.Workers), false)
}

// processed counts the records that the stateful step has taken in this attempt.
func (j *bench) processed() int64 {
	_, job := j.Lead()
	return processedIn(job)
}

func processedIn(job control.LeadStatus) (records int64) {
	if len(job.Steps) > 1 {
		for _, task := range job.Steps[1].Tasks {
			records += task.Records
		}
	}
	return records
}

// rate measures records a second over a span.
func (j *bench) rate(span time.Duration) float64 {
	_, from := j.Lead()
	time.Sleep(span)
	j.must(j.Broken())
	_, to := j.Lead()
	return float64(processedIn(to)-processedIn(from)) / to.SampledAt.Sub(from.SampledAt).Seconds()
}

func (j *bench) rescale(workers int, warm bool) {
	j.bulk.FormerTasks = len(j.Workers)
	j.Run(workload.Spec{Bulk: &j.bulk})
	j.must(j.Rescale(workers, warm))
}

// moments waits until workers have printed so many of each event, and returns their times in order.
func (j *bench) moments(since time.Time, counts map[string]int) map[string][]time.Time {
	seen := map[string][]time.Time{}
	j.Until("every task has read state", func() bool {
		j.must(j.Broken())
		for _, line := range j.Printed() {
			var moment workload.Moment
			if j.must(json.Unmarshal([]byte(line), &moment)); moment.At.After(since) {
				seen[moment.Event] = append(seen[moment.Event], moment.At)
				slices.SortFunc(seen[moment.Event], time.Time.Compare)
			}
		}
		for event, count := range counts {
			if len(seen[event]) < count {
				return false
			}
		}
		return true
	})
	return seen
}

// mark returns a time after which every task has had a record.
func (j *bench) mark() time.Time {
	now, before := time.Now(), j.processed()
	j.must(j.Await("records flow", func(_ control.Phase, job control.LeadStatus) bool {
		return job.SampledAt.Sub(now) > 200*time.Millisecond && processedIn(job) > before+200
	}))
	return now
}

// pause rescales between two and four workers. It returns the time from the earliest task's last
// record before to the slowest task's first read in a key group that it has gained.
func (j *bench) pause(workers int, warm bool) time.Duration {
	before, began := len(j.Workers), j.mark()
	j.rescale(workers, warm)
	gainers := workers
	if workers > before {
		gainers-- // the first task only gives groups away
	}
	seen := j.moments(began, map[string]int{"last": before, "gained": gainers})
	_, job := j.Lead()
	stopped, resumed := seen["last"][0], seen["gained"][gainers-1]
	j.b.Logf("%d→%d: the old attempt took %v to checkpoint and end, the new %v to restore and %v to read", before, workers,
		j.Deployed.Sub(stopped), job.RunningSince.Sub(j.Deployed), resumed.Sub(job.RunningSince))
	j.Reap()
	return resumed.Sub(stopped)
}

// bucketBytes adds up everything in the bucket.
func (j *bench) bucketBytes() (total int64) {
	store, err := objstore.Open(j.Job.Checkpoint.URL, j.bucket.Config)
	j.must(err)
	for object, err := range store.List(j.b.Context(), "") {
		j.must(err)
		total += object.Size
	}
	return total
}

// close frees the disk that the next benchmark needs.
func (j *bench) close() {
	j.Close()
	store, err := objstore.Open(j.bucket.URL, j.bucket.Config)
	j.must(err)
	var names []string
	for object, err := range store.List(j.b.Context(), "") {
		j.must(err)
		names = append(names, object.Name)
	}
	j.must(store.Delete(j.b.Context(), names...))
}

func median(spans []time.Duration) float64 {
	slices.Sort(spans)
	return float64(spans[len(spans)/2].Milliseconds())
}

//go:build large

package large_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/test/internal/rig"
	"github.com/weirstream/weir/test/internal/workload"
)

func BenchmarkState(b *testing.B) {
	for _, megabytes := range []int64{*smallMB, *largeMB} {
		b.Run(fmt.Sprintf("%dMB", megabytes), func(b *testing.B) {
			j := load(b, megabytes, func(r *rig.Rig) { r.Job.Checkpoint.Interval = 5 * time.Second })
			defer j.close()
			for _, latency := range latencies {
				j.Storage.Latency.Store(int64(latency))
				measure := func(name string, run func(*bench, *testing.B)) {
					b.Run(fmt.Sprintf("s3+%v/%s", latency, name), func(b *testing.B) {
						run(j, b)
						b.ReportMetric(0, "ns/op")
					})
				}
				if megabytes == *largeMB {
					measure("upload", (*bench).measureUploads)
				}
				measure("pause", (*bench).measurePauses)
				measure("recovery", (*bench).measureRecovery)
				if megabytes == *smallMB {
					measure("throughput", (*bench).measureThroughput)
				}
			}
		})
	}
}

func (j *bench) measurePauses(b *testing.B) {
	var out, in []time.Duration
	for range *repeats {
		out = append(out, j.pause(4, true))
		time.Sleep(time.Second)
		in = append(in, j.pause(2, true))
		time.Sleep(time.Second)
	}
	b.ReportMetric(median(out), "ms/2→4")
	b.ReportMetric(median(in), "ms/4→2")

	// The baseline: new owners download all their files while the job stands still.
	j.Grow(4)
	began := j.mark()
	j.must(j.Hold())
	j.must(j.Prepare(4))
	j.bulk.FormerTasks = 2
	j.Run(workload.Spec{Bulk: &j.bulk})
	j.Deploy()
	seen := j.moments(began, map[string]int{"last": 2, "gained": 3})
	b.ReportMetric(float64(seen["gained"][2].Sub(seen["last"][0]).Milliseconds()), "ms/2→4-full-download")
	j.pause(2, true)
}

// measureRecovery replaces a worker by one with an empty disk, and waits until every task has read state.
func (j *bench) measureRecovery(b *testing.B) {
	var spans []time.Duration
	for range *repeats {
		j.must(j.AwaitCheckpoints(1))
		j.Workers[1].Kill()
		j.Replace(1, false)
		ready := time.Now()
		j.Deploy()
		spans = append(spans, j.moments(ready, map[string]int{"first": 2})["first"][1].Sub(ready))
		j.Reap()
		j.must(j.Prepare(2)) // lets the download end, so that it does not weigh on the next figure
	}
	b.ReportMetric(median(spans), "ms/recovery")
}

// measureThroughput finds how long after each rescale the job, with no rate limit, first does 90% of
// its steady rate on two workers, over a span of one second. Four workers have twice the memory, so
// their rate is not one that two could return to.
func (j *bench) measureThroughput(b *testing.B) {
	j.setRate(0)
	time.Sleep(3 * time.Second)
	steady := j.rate(5 * time.Second)
	b.ReportMetric(steady, "records/s")
	for _, workers := range []int{4, 2} {
		from := len(j.Workers)
		j.pause(workers, true)
		resumed := time.Now()
		for j.rate(time.Second) < 0.9*steady && time.Since(resumed) < 20*time.Second {
			continue
		}
		b.ReportMetric(time.Since(resumed).Seconds(), fmt.Sprintf("s-to-90%%/%d→%d", from, workers))
	}
	j.setRate(steadyRate)
}

// measureUploads changes a random 1% of the keys between checkpoints, and then takes a savepoint.
func (j *bench) measureUploads(b *testing.B) {
	const checkpoints = 12
	size := float64(j.bulk.Keys * workload.BulkValueBytes)
	interval := j.Job.Checkpoint.Interval
	j.Job.Checkpoint.Interval, j.bulk.WriteEvery = time.Hour, 1
	j.setRate(float64(j.bulk.Keys) / 100 / 3)
	sent := j.Storage.Sent.Load()
	for n := range int64(checkpoints) {
		j.must(j.Await("1% has changed", func(control.Phase, control.LeadStatus) bool { return j.processed() >= (n+1)*j.bulk.Keys/100 }))
		_, job := j.Lead()
		j.Wish(control.Wishes{Checkpoint: job.LastStarted + 1})
		j.must(j.AwaitCheckpoints(1))
	}
	changed := float64(j.processed()) / float64(j.bulk.Keys)
	b.ReportMetric(float64(j.Storage.Sent.Load()-sent)/size/changed, "%-uploaded/1%-changed")

	j.must(j.Hold())
	_, job := j.Lead()
	sent, fetched := j.Storage.Sent.Load(), j.Storage.Fetched.Load()
	wish := control.SavepointWish{ID: fmt.Sprint(job.LastStarted), URL: fmt.Sprintf("%s/savepoint-%d", j.bucket.URL, job.LastStarted)}
	j.Wish(control.Wishes{Hold: job.Hold, HoldFor: time.Hour, Savepoints: []control.SavepointWish{wish}})
	j.must(j.Await("the savepoint is done", func(_ control.Phase, job control.LeadStatus) bool { return job.Savepoints[wish.ID].Done }))
	b.ReportMetric(float64(j.Storage.Sent.Load()-sent+j.Storage.Fetched.Load()-fetched)/1e6, "MB-through-workers/savepoint")

	j.Job.Checkpoint.Interval, j.bulk.WriteEvery = interval, 10
	j.setRate(steadyRate)
}

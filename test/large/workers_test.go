//go:build large

package large_test

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/rig"
	"github.com/weirstream/weir/test/internal/workload"
)

var shuffleRate = flag.Float64("shuffle-rate", 500, "the records a second that many workers share")

// BenchmarkWorkers runs the same input through two shuffles on more and more worker processes. It needs Linux.
func BenchmarkWorkers(b *testing.B) {
	for _, workers := range []int{8, 32, 64} {
		b.Run(strconv.Itoa(workers), func(b *testing.B) {
			j := startShuffles(b, workers, 0, workload.Shuffles{Rate: *shuffleRate, Splits: 64, Users: 100_000})
			defer j.close()
			j.checkpoint()
			j.measureCheckpoints()
			j.measureProcesses()
			j.measureShrinking(workers - workers/8)
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkWorkersWithLargeRecords has eight workers send records of 15 MB to one key, as fast as it takes them.
func BenchmarkWorkersWithLargeRecords(b *testing.B) {
	j := startShuffles(b, 8, 16*mebibyte, workload.Shuffles{Rate: 1000, Splits: 64, Users: 1, Padding: 15_000_000})
	defer j.close()
	j.must(j.Await("records arrive", func(control.Phase, control.LeadStatus) bool { return j.processed() >= 32 }))
	b.ReportMetric(float64(j.checkpoint().Milliseconds()), "ms/checkpoint")
	j.measureProcesses()
	b.ReportMetric(0, "ns/op")
}

// startShuffles returns a running job. A budget of zero is the default.
func startShuffles(b *testing.B, workers int, budget int64, job workload.Shuffles) *bench {
	j := &bench{b: b, bucket: testenv.MinIO(b)}
	j.Rig = rig.New(b, j.bucket, workload.Spec{Shuffles: &job})
	j.Job.State.MemoryBytes = budget
	j.Job.Checkpoint.Interval = time.Hour // they are asked for
	j.Silence = time.Minute               // all their TLS handshakes share a few cores
	j.Grow(workers)
	j.Deploy()
	j.must(j.AwaitPhase(control.Running))
	return j
}

// checkpoint takes one, and returns how long the lead says that it took.
func (j *bench) checkpoint() time.Duration {
	_, job := j.Lead()
	j.Wish(control.Wishes{Checkpoint: job.LastStarted + 1})
	j.must(j.AwaitCheckpoints(1))
	_, job = j.Lead()
	return job.LastCheckpoint.Duration
}

func (j *bench) measureCheckpoints() {
	const checkpoints, apart = 5, 2 * time.Second
	var requests atomic.Int64
	j.Storage.Plan(func(*http.Request) rig.Mischief {
		requests.Add(1)
		return rig.None
	})
	var spans []time.Duration
	_, from := j.Lead()
	began, cpu := time.Now(), j.cpuTime()
	for range checkpoints {
		time.Sleep(apart)
		spans = append(spans, j.checkpoint())
	}
	_, to := j.Lead()
	j.b.ReportMetric(float64(processedIn(to)-processedIn(from))/to.SampledAt.Sub(from.SampledAt).Seconds(), "records/s")
	j.b.ReportMetric(100*float64(j.cpuTime()-cpu)/float64(time.Since(began))/float64(len(j.Workers)), "%-core/worker")
	j.b.ReportMetric(median(spans), "ms/checkpoint")
	j.b.ReportMetric(float64(slices.Max(spans).Milliseconds()), "ms/longest-checkpoint")
	j.b.ReportMetric(float64(requests.Load())/checkpoints, "requests/checkpoint")

	store := testenv.Must(objstore.Open(j.Job.Checkpoint.URL, j.bucket.Config))(j.b)
	var manifest int64
	for object, err := range store.List(j.b.Context(), "") {
		if j.must(err); strings.Contains(object.Name, "/checkpoints/") {
			manifest = max(manifest, object.Size)
		}
	}
	j.b.ReportMetric(float64(manifest)/1000, "kB/manifest")
}

func (j *bench) measureProcesses() {
	var peaks, own, connections []float64
	for _, p := range j.Workers {
		peaks, own = append(peaks, j.memoryOf(p, "VmHWM")), append(own, j.memoryOf(p, "RssAnon"))
		const listeners = 2
		sockets := -listeners
		for _, fd := range testenv.Must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.PID())))(j.b) {
			if target, _ := os.Readlink(fd); strings.HasPrefix(target, "socket:") { // it may just have closed
				sockets++
			}
		}
		connections = append(connections, float64(sockets))
	}
	j.b.ReportMetric(peaks[0], "MiB-peak/lead")
	j.b.ReportMetric(slices.Max(peaks[1:]), "MiB-peak/worker")
	j.b.ReportMetric(slices.Max(own[1:]), "MiB-unshared/worker")
	j.b.ReportMetric(slices.Max(connections), "connections/worker")
}

// measureShrinking reports the last checkpoint, which stops the sources, plus the time until every task has restored.
func (j *bench) measureShrinking(workers int) {
	fetched := j.Storage.Fetched.Load()
	j.must(j.Prepare(workers))
	j.b.ReportMetric(float64(j.Storage.Fetched.Load()-fetched)/1000/float64(workers), "kB-fetched-ahead/worker")
	j.must(j.Hold())
	_, held := j.Lead()
	j.Workers = j.Workers[:workers]
	j.Deploy()
	j.must(j.AwaitPhase(control.Running))
	_, job := j.Lead()
	pause := held.LastCheckpoint.Duration + job.RunningSince.Sub(held.HeldSince)
	j.b.ReportMetric(float64(pause.Milliseconds()), "ms/rescale-pause")
}

func (j *bench) procFile(p *rig.Process, name string) string {
	return string(testenv.Must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.PID(), name)))(j.b))
}

// memoryOf returns a figure of the process's status, in MiB.
func (j *bench) memoryOf(p *rig.Process, figure string) float64 {
	_, rest, _ := strings.Cut(j.procFile(p, "status"), figure+":")
	return testenv.Must(strconv.ParseFloat(strings.Fields(rest)[0], 64))(j.b) / 1024
}

func (j *bench) cpuTime() (total time.Duration) {
	const userField, systemField, tick = 13, 14, 10 * time.Millisecond
	for _, p := range j.Workers {
		fields := strings.Fields(j.procFile(p, "stat"))
		for _, field := range []int{userField, systemField} {
			total += tick * time.Duration(testenv.Must(strconv.Atoi(fields[field]))(j.b))
		}
	}
	return total
}

//go:build linux

package operator

import (
	"context"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/kubetest"
)

// standIn speaks a worker's side of the protocol and does none of its work, because no one machine
// holds 500 real workers. It checkpoints whenever it is asked to, and reports three steps.
type standIn struct {
	// hang, unless nil, blocks every deployment until it is closed.
	hang <-chan struct{}

	mu         sync.Mutex
	deployment control.Deployment
	checkpoint control.CheckpointStats
}

func (w *standIn) Deploy(d control.Deployment) error {
	if w.hang != nil {
		<-w.hang
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.deployment = d
	return nil
}

func (w *standIn) Prepare(control.Preparation) error { return nil }

func (w *standIn) Wish(wishes control.Wishes) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.checkpoint = control.CheckpointStats{ID: wishes.Checkpoint, Time: time.Now()}
	return nil
}

func (w *standIn) Watch(ctx context.Context, report func(control.Status) error) error {
	for ; ctx.Err() == nil; time.Sleep(control.Heartbeat) {
		w.mu.Lock()
		status, last := control.Status{Version: control.Version, Sequence: w.deployment.Sequence, Phase: control.Idle}, w.checkpoint
		w.mu.Unlock()
		if status.Sequence != 0 {
			status.Phase, status.Lead = control.Running, &control.LeadStatus{
				Workers: 1, LastStarted: last.ID, Checkpoints: int(last.ID), SampledAt: time.Now(),
				Steps: slices.Repeat([]control.StepStats{{Name: "step", Kind: "Step", Tasks: make([]control.TaskStats, 1)}}, 3),
			}
			if last.ID != 0 {
				status.Lead.LastCheckpoint = &last
			}
		}
		if err := report(status); err != nil {
			return err
		}
	}
	return nil
}

func runStandIn(c container) (int, error) {
	config, err := rpc.WorkerTLS(c.env[control.EnvTLSDir])
	if err != nil {
		return 0, err
	}
	listener, err := net.Listen("tcp", c.env[control.EnvListen])
	if err != nil {
		return 0, err
	}
	server, worker, stopped := rpc.NewServer(config), &standIn{}, make(chan struct{})
	if slices.Contains(c.args, "-hang") {
		worker.hang = stopped
	}
	control.Register(server, worker)
	go func() {
		<-c.signals
		close(stopped)
		server.Stop()
	}()
	return 0, server.Serve(listener)
}

// peakMiB is the most memory that a process has had resident.
func peakMiB(s *kubetest.Space, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	s.Must(err)
	kib, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]), 64)
	s.Must(err)
	return kib / 1024
}

// writes counts the requests that have changed, or tried to change, anything that the operator may write.
func writes(s *kubetest.Space) (total float64) {
	line := regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(streamjobs|savepoints|pods|secrets|events|jobs|controllerrevisions|poddisruptionbudgets)".*verb="(POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$`)
	for _, match := range line.FindAllStringSubmatch(s.Kubectl("get", "--raw=/metrics"), -1) {
		count, err := strconv.ParseFloat(match[3], 64)
		s.Must(err)
		total += count
	}
	return total
}

// BenchmarkManyJobs has one operator hold 500 jobs of one pod each that checkpoint every 10 s.
func BenchmarkManyJobs(b *testing.B) {
	const jobs, hung, rest = 500, 20, time.Minute
	s := newSpace(b)
	startNode(s, runStandIn)
	operator := startOperator(s, plane.operator)
	for i := range jobs {
		job := s.Tally(fmt.Sprint("job-", i), func(spec *kubetest.Spec) { spec.Checkpoint.Interval = "10s" })
		if i%50 == 49 {
			job.Ready(v1alpha1.JobRunning)
		}
	}
	s.Await("all jobs to be ready", func() bool {
		time.Sleep(2 * time.Second)
		var list v1alpha1.StreamJobList
		s.Must(s.Client.List(b.Context(), &list, client.InNamespace(s.Namespace)))
		return !slices.ContainsFunc(list.Items, func(job v1alpha1.StreamJob) bool {
			return job.Status.LastCheckpoint == nil || !meta.IsStatusConditionTrue(job.Status.Conditions, v1alpha1.ConditionReady)
		})
	})

	before, start := writes(s), time.Now()
	time.Sleep(rest)
	b.ReportMetric((writes(s)-before)/jobs/time.Since(start).Seconds()*10, "writes/job/10s")

	timeStart := func(name string) float64 {
		start := time.Now()
		s.Tally(name).Ready(v1alpha1.JobRunning)
		return time.Since(start).Seconds()
	}
	b.ReportMetric(timeStart("alone"), "s-to-ready")
	// More hung jobs than the operator has reconcilers.
	for i := range hung {
		s.Tally(fmt.Sprint("hung-", i), kubetest.Flags("-hang"))
	}
	s.Job(fmt.Sprint("hung-", hung-1)).Says(v1alpha1.ConditionReady, "Restoring", "")
	b.ReportMetric(timeStart("beside-hung"), "s-to-ready-beside-hung")
	b.ReportMetric(peakMiB(s, operator.Process.Pid), "operator-peak-MiB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkIdleWorker measures the stock worker while its pipeline has a record a second to handle.
func BenchmarkIdleWorker(b *testing.B) {
	s := newSpace(b)
	pids := make(chan int, 1)
	startNode(s, func(c container) (int, error) {
		c.started = func(pid int) { pids <- pid }
		return processes(testenv.Build(b, "github.com/weirstream/weir/cmd/weir"))(c)
	})
	startOperator(s, plane.operator)
	s.Create(object(s, "StreamJob", "idle", fmt.Sprintf(`
pipeline: {sources: [{name: in, generator: {}, rateLimit: 1}], steps: [{name: count, aggregate: {fields: {all: "count()"}}}], sinks: [{name: out, stdout: {}}]},
checkpoint: {storage: {url: %q, endpoint: %q, credentialsSecretRef: {name: s3}}}`, s.Root, s.Storage.Endpoint)))
	s.Job("idle").Running()
	time.Sleep(30 * time.Second)
	b.ReportMetric(peakMiB(s, <-pids), "worker-peak-MiB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkRecovery deletes a pod of a real job, and times from the start of its replacement until status says that the job runs.
func BenchmarkRecovery(b *testing.B) {
	const rounds = 5
	s := newSpace(b)
	var lastStart atomic.Pointer[time.Time]
	run := processes(testenv.Build(b, "github.com/weirstream/weir/test/internal/tally"))
	startNode(s, func(c container) (int, error) {
		lastStart.Store(new(time.Now()))
		return run(c)
	})
	startOperator(s, plane.operator)
	job := s.Tally("tally", kubetest.Pods(2))
	var slowest time.Duration
	for round := range rounds {
		job.Writes("v1")
		restarts(job, func(workers []string) { s.Kubectl("delete", "pod", workers[round%2], "--wait=false") })
		slowest = max(slowest, time.Since(*lastStart.Load()))
	}
	b.ReportMetric(slowest.Seconds(), "s-slowest")
	b.ReportMetric(0, "ns/op")
}

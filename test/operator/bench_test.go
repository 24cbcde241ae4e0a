//go:build linux

package operator

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/test/internal/kubetest"
)

var manyJobs = flag.Int("jobs", 500, "the number of jobs in BenchmarkManyJobs")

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

// reportMemory reports the most that a process has had resident, and how much of its own and of its program's file it has now.
func reportMemory(b *testing.B, s *kubetest.Space, pid int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	s.Must(err)
	for field, unit := range map[string]string{"VmHWM": "peak-MiB", "RssAnon": "own-MiB", "RssFile": "file-MiB"} {
		kib, err := strconv.ParseFloat(string(regexp.MustCompile(field + `:\s+(\d+)`).FindSubmatch(status)[1]), 64)
		s.Must(err)
		b.ReportMetric(kib/1024, unit)
	}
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
	const hung, rest = 20, time.Minute
	jobs := *manyJobs
	s := newSpace(b)
	startNode(s, runStandIn)
	operator := startOperator(s, plane.operator)
	for i := range jobs {
		job := s.Tally(fmt.Sprint("job-", i), func(spec *kubetest.Spec) { spec.Checkpoint.Interval = "10s" })
		if i%50 == 49 {
			job.Ready(v1alpha1.JobRunning)
		}
	}
	anyJob := func(is func(v1alpha1.StreamJobStatus) bool) bool {
		var list v1alpha1.StreamJobList
		s.Must(s.Client.List(b.Context(), &list, client.InNamespace(s.Namespace)))
		return slices.ContainsFunc(list.Items, func(job v1alpha1.StreamJob) bool { return strings.HasPrefix(job.Name, "job-") && is(job.Status) })
	}
	s.Await("all jobs to be ready", func() bool {
		time.Sleep(2 * time.Second)
		return !anyJob(func(status v1alpha1.StreamJobStatus) bool {
			return status.LastCheckpoint == nil || !meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady)
		})
	})

	before, start := writes(s), time.Now()
	time.Sleep(rest)
	b.ReportMetric((writes(s)-before)/float64(jobs)/time.Since(start).Seconds()*10, "writes/job/10s")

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
	reportMemory(b, s, operator.Process.Pid)
	if anyJob(func(status v1alpha1.StreamJobStatus) bool { return status.Restarts > 0 }) {
		b.Error("a job that did not hang was restarted")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkIdleWorker measures the stock worker while its pipeline has a record and a checkpoint a second to handle.
func BenchmarkIdleWorker(b *testing.B) {
	s := newSpace(b)
	pids, run := make(chan int, 1), processes(b)
	// Start from disk, as on a node: a file fresh from the linker is cached in large pieces, which Linux maps whole.
	program, err := os.Open(build(b, "cmd/weir-entrypoint"))
	s.Must(err)
	s.Must(errors.Join(program.Sync(), unix.Fadvise(int(program.Fd()), 0, 0, unix.FADV_DONTNEED), program.Close()))
	startNode(s, func(c container) (int, error) {
		c.started = func(pid int) { pids <- pid }
		return run(c)
	})
	startOperator(s, plane.operator)
	job := s.Job("idle")
	createPipeline(job, 1, `
sources: [{name: in, generator: {}, rateLimit: 1}], steps: [{name: count, aggregate: {fields: {all: "count()"}}}], sinks: [{name: out, stdout: {}}]`)
	job.Running()
	time.Sleep(30 * time.Second)
	reportMemory(b, s, <-pids)
	b.ReportMetric(0, "ns/op")
}

// BenchmarkRecovery deletes a pod of a real job, and times from the start of its replacement until status says that the job runs.
func BenchmarkRecovery(b *testing.B) {
	const rounds = 5
	s := newSpace(b)
	var lastStart atomic.Pointer[time.Time]
	run := processes(b)
	startNode(s, func(c container) (int, error) {
		lastStart.Store(new(time.Now()))
		return run(c)
	})
	startOperator(s, plane.operator)
	job := s.Tally("tally", kubetest.Pods(2))
	var slowest time.Duration
	for round := range rounds {
		job.Writes("v1")
		job.RestartsAfter(func(workers []string) { s.Kubectl("delete", "pod", workers[round%2], "--wait=false") })
		slowest = max(slowest, time.Since(*lastStart.Load()))
	}
	b.ReportMetric(slowest.Seconds(), "s-slowest")
	b.ReportMetric(0, "ns/op")
}

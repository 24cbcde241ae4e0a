package runtime_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/test/internal/rig"
	"github.com/weirstream/weir/worker"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/jobgraph"
)

var quiet = slog.New(slog.DiscardHandler)

// localRun is a job on two tasks, whose settings and status a test can get at.
type localRun struct {
	// stop has the job checkpoint.
	stop   func()
	status atomic.Pointer[control.LeadStatus]
}

func keptIn(dir string) jobconfig.Config {
	return jobconfig.Config{Name: "job", Checkpoint: jobconfig.Checkpoint{URL: dir, Interval: 50 * time.Millisecond}}
}

func startLocal(t *testing.T, define func(*stream.Job), config jobconfig.Config) *localRun {
	t.Helper()
	run := &localRun{}
	local := worker.Local{
		Graph: testenv.Must(jobgraph.Of(define))(t), Job: config, Parallelism: 2, Logger: quiet,
		Observe: func(status control.Status) { run.status.Store(status.Lead) },
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if _, err := worker.RunLocal(ctx, local); err != nil {
			t.Error(err)
		}
	})
	run.stop = func() { cancel(); running.Wait() }
	t.Cleanup(run.stop)
	return run
}

func (r *localRun) await(t *testing.T, holds func(*control.LeadStatus) bool) {
	t.Helper()
	eventually(t, func() bool {
		status := r.status.Load()
		return status != nil && !status.RunningSince.IsZero() && holds(status)
	})
}

// awaitCheckpoint waits for one that begins after now.
func (r *localRun) awaitCheckpoint(t *testing.T) {
	t.Helper()
	since := time.Now()
	r.await(t, func(job *control.LeadStatus) bool {
		last := job.LastCheckpoint
		return last != nil && last.Time.Add(-last.Duration).After(since)
	})
}

func stepOf(job *control.LeadStatus, name string) control.StepStats {
	return job.Steps[slices.IndexFunc(job.Steps, func(step control.StepStats) bool { return step.Name == name })]
}

// finishOnWorkers runs a job to its end on workers that reach each other over loopback.
func finishOnWorkers(t testing.TB, define func(*stream.Job), count int) {
	t.Helper()
	const uid = "uid"
	tlsDir := t.TempDir()
	rig.Certify(t, nil, uid, tlsDir)
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	defer serving.Wait()
	defer cancel()

	var workers []*worker.Worker
	deployment := control.Deployment{Sequence: 1, Job: jobconfig.Config{Name: "job", UID: uid}}
	for range count {
		w := worker.New(worker.Options{
			Build: func(jobconfig.Config) (*graph.Graph, error) { return jobgraph.Of(define) },
			Dir:   t.TempDir(), TLS: testenv.Must(rpc.WorkerTLS(tlsDir))(t), Logger: quiet,
		})
		defer func() { testenv.Check(t, w.Close()) }()
		listener := testenv.Must(new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0"))(t)
		serving.Go(func() { _ = w.Serve(ctx, listener) }) // a fault shows as the job's
		workers, deployment.Peers = append(workers, w), append(deployment.Peers, listener.Addr().String())
	}
	for i, w := range workers {
		deployment.Index = i
		testenv.Check(t, w.Deploy(deployment))
	}
	errFinished := errors.New("finished")
	err := workers[0].Watch(ctx, func(status control.Status) error {
		switch {
		case status.Failure != nil:
			return status.Failure
		case status.Phase == control.Finished:
			return errFinished
		}
		return nil
	})
	if !errors.Is(err, errFinished) {
		t.Fatal(err)
	}
}

// Package worker runs a job's graph. It is not part of Weir's Go API.
//
// A [Worker] outlives attempts, and so do its local disk and its connections. Each deployment
// replaces the attempt before it; an attempt that fails stays failed until then. A laptop and a
// cluster run the same code: [RunLocal] is one worker with many slots.
//
// A Worker is safe for concurrent use.
package worker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/worker/graph"
)

// Options is what a worker is given once, as opposed to with each deployment.
type Options struct {
	// Build makes the job's graph, anew for each attempt.
	Build func(jobconfig.Config) (*graph.Graph, error)
	// Dir is the local folder that caches state.
	Dir string
	// SecretsDir, if not empty, holds <secret>/<key> for each value that Build may read.
	SecretsDir string
	// MemoryLimit is the container's, in bytes, or zero.
	MemoryLimit int64
	Storage     objstore.Config
	// TLS serves and dials, with the job's identity as its ServerName. It is nil for a worker that has no peers.
	TLS    *tls.Config
	Logger *slog.Logger
	// Warn, if set, is given the job's warnings in place of the Logger.
	Warn func(warning.Warning)
}

// Worker runs its share of one job's attempts.
type Worker struct {
	options   Options
	resources resources
	peers     connections
	warnings  *warning.Log
	// wedged is set when an attempt had to give up waiting for the one before.
	wedged atomic.Bool
	// restored is set once an attempt has been seen to run.
	restored atomic.Bool

	mu          sync.Mutex
	attempt     *attempt
	preparation *preparation
	draining    bool
	closed      bool
	// changed is closed, and replaced, whenever the status changes in substance.
	changed chan struct{}
}

// New returns a worker that waits for a deployment.
func New(options Options) *Worker {
	w := &Worker{options: options, changed: make(chan struct{})}
	w.resources.options = options
	w.peers.tls = options.TLS
	w.warnings = warning.Open(w.warn)
	return w
}

func (w *Worker) warn(given warning.Warning) {
	if w.options.Warn != nil {
		w.options.Warn(given)
	} else {
		w.options.Logger.Warn(given.Message, "reason", given.Reason)
	}
	w.notify()
}

var errClosed = errors.New("the worker is shutting down")

func checkVersion(version int) error {
	if version > control.Version {
		return fmt.Errorf("the operator speaks protocol version %d and this job's image only %d; rebuild it with a newer Weir", version, control.Version)
	}
	return nil
}

// Deploy starts an attempt in place of the present one.
func (w *Worker) Deploy(d control.Deployment) error {
	if err := checkVersion(d.Version); err != nil {
		return err
	}
	if d.Index < 0 || d.Index >= len(d.Peers) {
		return fmt.Errorf("worker %d is not among the deployment's %d peers", d.Index, len(d.Peers))
	}
	d.Job = d.Job.WithDefaults()

	w.mu.Lock()
	defer w.mu.Unlock()
	previous := w.attempt
	switch {
	case w.closed || w.draining:
		return errClosed
	case previous == nil:
	case d.Sequence == previous.Sequence:
		return nil
	case d.Sequence < previous.Sequence:
		return fmt.Errorf("deployment %d is older than this worker's %d", d.Sequence, previous.Sequence)
	}
	var predecessors []<-chan struct{}
	if previous != nil {
		previous.stop(control.Failf(control.ReasonSuperseded, "deployment %d has taken over", d.Sequence))
		predecessors = append(predecessors, previous.done)
	}
	if w.preparation != nil {
		w.preparation.cancel()
		predecessors = append(predecessors, w.preparation.done)
	}
	w.attempt = startAttempt(w, d, predecessors)
	w.notifyLocked()
	return nil
}

// Wish passes the operator's wishes to the lead.
func (w *Worker) Wish(wishes control.Wishes) error {
	a := w.current()
	if a == nil || a.Sequence != wishes.Sequence || a.Index != 0 {
		return fmt.Errorf("this worker does not lead deployment %d", wishes.Sequence)
	}
	a.wishes.Put(wishes)
	return nil
}

// Watch reports the status at once, after each change of substance, and at every heartbeat.
func (w *Worker) Watch(ctx context.Context, report func(control.Status) error) error {
	heartbeat := time.NewTicker(control.Heartbeat * 4 / 5)
	defer heartbeat.Stop()
	for {
		changed := w.nextChange()
		if err := report(w.Status()); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-heartbeat.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Status returns where the worker stands.
func (w *Worker) Status() control.Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	status := control.Status{Phase: control.Idle}
	if w.attempt != nil {
		status = w.attempt.status()
	}
	status.Version, status.Draining, status.GuardsEarlier = control.Version, w.draining, true
	status.Warnings = w.warnings.Latest()
	if w.preparation != nil {
		status.Prepared = w.preparation.outcome.Load()
	}
	return status
}

// ready holds a drain back until a new pod has restored. It stays true through later attempts,
// because a disruption budget does not protect a pod that is not ready.
func (w *Worker) ready() bool {
	switch w.Status().Phase {
	case control.Running, control.Held, control.Finished:
		w.restored.Store(true)
	}
	return w.restored.Load()
}

// Drain has the job checkpoint and hold, so that this worker's exit replays nothing.
// It returns when that is done or cannot be, or when ctx ends.
func (w *Worker) Drain(ctx context.Context) {
	w.mu.Lock()
	w.draining = true
	a := w.attempt
	w.notifyLocked()
	w.mu.Unlock()
	if a != nil {
		a.draining.Store(true)
		select {
		case <-a.mayExit:
		case <-a.ctx.Done():
		case <-ctx.Done():
		}
	}
}

// Close ends the attempt where it stands, and frees everything.
func (w *Worker) Close() error {
	defer w.warnings.Close()
	w.mu.Lock()
	w.closed = true
	a, p := w.attempt, w.preparation
	w.mu.Unlock()
	if p != nil {
		p.cancel()
		<-p.done
	}
	if a != nil {
		a.stop(control.Failf(control.ReasonWorkerLost, "worker %d has shut down", a.Index))
		select {
		case <-a.done:
		case <-time.After(a.patience()):
			return errStuck
		}
	}
	w.peers.keepOnly(nil)
	return w.resources.close()
}

func (w *Worker) current() *attempt {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.attempt
}

func (w *Worker) nextChange() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.changed
}

func (w *Worker) notify() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notifyLocked()
}

func (w *Worker) notifyLocked() {
	close(w.changed)
	w.changed = make(chan struct{})
}

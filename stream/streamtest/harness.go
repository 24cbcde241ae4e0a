// Package streamtest runs a job inside a unit test, one record at a time.
//
// A [Harness] takes the function that defines the real job, and runs its real steps on the real state
// engine. It never opens the job's sources and sinks: [Push] stands in for the first and [Take] for the second.
// When a call returns, all that follows from it has happened, and time moves only when the test moves it,
// so a test gives the same result on every run.
//
// A failing step fails the test, except within [Harness.Try]. A Harness belongs to its test's goroutine.
package streamtest

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/jobgraph"
)

// A Harness is a running job whose input and time a test controls.
type Harness struct {
	t       testing.TB
	graph   *graph.Graph
	engine  *statebackend.Engine
	storage *storage
	attempt *attempt
	now     int64
	// output holds what each sink has been given and the test has not taken.
	output   map[string][]Timed[any]
	counters map[string]*graph.Counters
	trying   bool
	// background is set by [CallsInBackground].
	background bool
	failure    error
}

// An Option adjusts a [Harness].
type Option struct{ apply func(*settings) }

type settings struct {
	tasks      int
	job        jobconfig.Config
	now        int64
	background bool
}

// Parallelism runs each step as n tasks. The default is 1. Records that pass from
// one task to another are encoded and decoded, as they are between workers.
func Parallelism(n int) Option { return Option{func(s *settings) { s.tasks = n }} }

// DropState lets [Restore] leave the stored state of these steps behind.
func DropState(steps ...string) Option {
	return Option{func(s *settings) { s.job.Restore.DropState = append(s.job.Restore.DropState, steps...) }}
}

// Clock sets processing time at the start. The default is 2020-01-01T00:00:00Z, or the time of a restored snapshot.
func Clock(now time.Time) Option {
	return Option{func(s *settings) { s.now = eventtime.FromTime(now) }}
}

// New starts the job that define describes, with no state. It is closed when the test ends.
func New(t testing.TB, define func(*stream.Job), options ...Option) *Harness {
	t.Helper()
	storage, err := newStorage(t)
	if err != nil {
		t.Fatal(err)
	}
	h, err := Restore(t, &Snapshot{storage: storage, now: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano()}, define, options...)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// Restore starts a job from a snapshot, which may be of other code. It refuses state as a real restore does.
func Restore(t testing.TB, from *Snapshot, define func(*stream.Job), options ...Option) (*Harness, error) {
	t.Helper()
	if from == nil || from.storage == nil {
		return nil, errors.New("there is no snapshot to restore; take one with Harness.Snapshot")
	}
	s := settings{tasks: 1, now: from.now}
	for _, option := range options {
		if option.apply != nil {
			option.apply(&s)
		}
	}
	if err := checkTasks(s.tasks); err != nil {
		return nil, err
	}
	g, err := jobgraph.Of(define)
	if err != nil {
		return nil, err
	}
	job := s.job.WithDefaults()
	stored, err := g.Restorable(job, from.manifest, true)
	if err != nil {
		return nil, err
	}
	engine, err := statebackend.NewEngine(statebackend.Options{
		Dir: t.TempDir(), State: job.State, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, err
	}
	h := &Harness{
		t: t, graph: g, engine: engine, storage: from.storage, now: s.now, background: s.background,
		output: map[string][]Timed[any]{}, counters: map[string]*graph.Counters{},
	}
	for _, node := range g.Nodes {
		h.counters[node.Name] = &graph.Counters{}
	}
	t.Cleanup(h.close)
	if err := h.catch(func() { h.start(s.tasks, stored) }); err != nil {
		return nil, err
	}
	return h, nil
}

func checkTasks(n int) error {
	if n < 1 || n > keygroup.DefaultCount {
		return fmt.Errorf("a parallelism of %d is not possible; use 1 to %d", n, keygroup.DefaultCount)
	}
	return nil
}

func (h *Harness) start(tasks int, stored *checkpoint.Manifest) {
	h.attempt = newAttempt(h, tasks, stored)
	h.attempt.open()
	h.attempt.settle()
}

func (h *Harness) close() {
	h.attempt.close()
	if err := h.engine.Close(); err != nil {
		h.t.Errorf("closing the state engine: %v", err)
	}
}

// Try runs f, and returns the job's failure instead of failing the test. f stops at the call in
// which the job failed. After that only [Take] and [Harness.Counts] work; go on with [Restore].
func (h *Harness) Try(f func()) (err error) {
	h.trying = true
	defer func() {
		h.trying = false
		if cause := recover(); cause != nil {
			if _, failed := cause.(jobFailed); !failed {
				panic(cause)
			}
			err = h.failure
		}
	}()
	f()
	return nil
}

// jobFailed unwinds the function that was given to Try.
type jobFailed struct{}

// do runs the job's code on the test's behalf.
func (h *Harness) do(f func()) {
	h.t.Helper()
	if h.failure == nil {
		h.failure = h.catch(f)
	}
	switch {
	case h.failure == nil:
	case h.trying:
		panic(jobFailed{})
	default:
		h.t.Fatal(h.failure)
	}
}

// catch returns a panic in the job's code as an error that names the step.
func (h *Harness) catch(f func()) (err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		var passed bool
		err, passed = cause.(error)
		if !passed || errors.As(err, new(runtime.Error)) {
			h.t.Logf("panic: %v\n%s", cause, debug.Stack())
			err = fmt.Errorf("panic: %v", cause)
		}
		if node := h.attempt.running; node != nil {
			err = fmt.Errorf("%s %q: %w", strings.ToLower(node.Kind()), node.Name, err)
		}
	}()
	f()
	return nil
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

package runtime_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/worker"
	"github.com/weirstream/weir/worker/jobgraph"
	"github.com/weirstream/weir/worker/launch"
)

// hanging is a sink with commits, and a step, that never return from one of their calls.
type hanging struct {
	in       string
	released chan struct{}
}

func (h hanging) call(name string) error {
	if name == h.in {
		<-h.released
	}
	return nil
}

func (h hanging) Open(context.Context, stream.SinkTask) (stream.Writer[event], error) {
	return h, h.call("Open")
}
func (h hanging) Write(event, time.Time) error                { return h.call("Write") }
func (h hanging) Flush() error                                { return nil }
func (h hanging) Close() error                                { return nil }
func (h hanging) Commit(context.Context, [][]byte) error      { return h.call("Commit") }
func (h hanging) Abort(context.Context, stream.Attempt) error { return h.call("Abort") }

func (h hanging) Prepare(stream.Barrier) (stream.Prepared, error) {
	return stream.Prepared{Ready: [][]byte{{1}}}, h.call("Prepare")
}

func (h hanging) define(job *stream.Job) {
	in := stream.Read(job, "in", newTopic(true, map[string][]event{"0": {{Key: "a"}}}))
	first := stream.Process(stream.KeyBy(in, func(e event) string { return e.Key }), "first", h.step("first"))
	stream.Write(stream.Process(first, "second", h.step("second")), "out", h)
}

func (h hanging) step(name string) func(*stream.Setup) stream.Func[event, event] {
	return func(*stream.Setup) stream.Func[event, event] {
		return func(ctx *stream.Context[event], e event) error {
			ctx.Emit(e)
			return h.call(name)
		}
	}
}

// runHanging runs the job until it fails or observe returns true.
func runHanging(t *testing.T, in string, settings jobconfig.Checkpoint, observe func(control.Status) bool) error {
	h := hanging{in: in, released: make(chan struct{})}
	release := sync.OnceFunc(func() { close(h.released) })
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	settings.Interval = 20 * time.Millisecond
	return launch.Run(ctx, worker.Local{
		Graph: testenv.Must(jobgraph.Of(h.define))(t), Job: jobconfig.Config{Name: "job", Checkpoint: settings},
		Observe: func(status control.Status) {
			if status.Failure != nil || observe(status) {
				release()
				cancel()
			}
		},
	}, launch.Flags{Quiet: true, Parallelism: 2})
}

func TestAStuckJobFailsAndNamesWhatHoldsIt(t *testing.T) {
	const limit = 2 * time.Second
	var runs sync.WaitGroup // they only wait, so all run at once
	run := func(in, holder, setting string, settings jobconfig.Checkpoint) {
		runs.Go(func() {
			t.Run(in+" past "+setting, func(t *testing.T) {
				err := runHanging(t, in, settings, func(control.Status) bool { return false })
				testenv.WantError(t, err, holder, setting)
			})
		})
	}
	const sink = `sink "out"`
	for in, holder := range map[string]string{
		"first": `step "first"`, "second": `step "second"`, "Write": sink, "Prepare": sink, "Commit": sink,
	} {
		run(in, holder, "checkpoint.timeout", jobconfig.Checkpoint{Timeout: limit})
		run(in, holder, "checkpoint.progressDeadline", jobconfig.Checkpoint{ProgressDeadline: limit})
	}
	for _, in := range []string{"Open", "Abort"} {
		run(in, sink, "checkpoint.progressDeadline", jobconfig.Checkpoint{ProgressDeadline: limit})
	}
	runs.Wait()
}

func TestBusyTimeCountsWhileACallIsStillRunning(t *testing.T) {
	busy := func(status control.Status) bool {
		if status.Lead == nil {
			return false
		}
		sink := status.Lead.Steps[len(status.Lead.Steps)-1]
		return sink.Tasks[0].Busy+sink.Tasks[1].Busy > time.Second
	}
	testenv.Check(t, runHanging(t, "Write", jobconfig.Checkpoint{Timeout: time.Minute}, busy))
}

package stream

import (
	"context"
	"log/slog"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/ledger"
	"github.com/weirstream/weir/internal/lent"
	"github.com/weirstream/weir/stream/internal/seam"
	"github.com/weirstream/weir/worker/graph"
)

// Write ends a stream in a sink.
func Write[T any](in Stream[T], name string, sink Sink[T]) {
	s := newStep("sink", name, in.feed())
	s.validate(sink)
	s.node.Sink = &graph.Sink{}
	if committer, ok := sink.(Committer); ok {
		s.node.Sink.Commit = committer.Commit
		s.node.Sink.Abort = func(ctx context.Context, attempt graph.Attempt) error {
			return committer.Abort(ctx, sinkAttempt(name, attempt))
		}
	}
	s.node.Sink.Keeper, _ = sink.(ledger.Keeper)
	connectInheritance(s.node, sink)
	s.node.New = func(env *graph.Env) (*graph.Operator, error) {
		if capture := seam.CaptureFrom(env.Context); capture != nil {
			keeper := lent.NewKeeper[T]()
			return unkeyedOperator(func(v T, at int64) {
				env.Counters.Records++
				if keeper != nil {
					keeper.Keep(&v)
				}
				capture(name, v, at)
			}), nil
		}
		return sinkOperator(newTask(s, env), sink), nil
	}
}

func sinkAttempt(name string, a graph.Attempt) Attempt {
	return Attempt{Step: name, JobUID: a.JobUID, Number: a.Number, FormerUIDs: a.FormerUIDs, CheckpointInterval: a.CheckpointInterval}
}

func sinkOperator[T any](t *task, sink Sink[T]) *graph.Operator {
	var writer Writer[T]
	env, name := t.env, t.step.node.Name
	op := unkeyedOperator(func(v T, at int64) {
		caller := t.enter()
		env.Counters.Records++
		check(writer.Write(v, eventtime.ToTime(at)))
		t.leave(caller)
	})
	op.Open = t.hook(func() error {
		opened, err := sink.Open(env.Context, SinkTask{Attempt: sinkAttempt(name, env.Attempt), Index: env.Task, Count: env.Tasks})
		if err == nil {
			writer = opened
		}
		return err
	})
	op.Flush = t.hook(func() error { return writer.Flush() })
	op.Prepare = func(barrier graph.Barrier) checkpoint.SinkState {
		caller := t.enter()
		if listener, ok := writer.(WatermarkListener); ok && env.Watermark != nil {
			listener.Watermark(eventtime.ToTime(env.Watermark()))
		}
		prepared, err := writer.Prepare(Barrier(barrier))
		check(err)
		t.leave(caller)
		return checkpoint.SinkState{Ready: prepared.Ready, Open: prepared.Open}
	}
	op.Committed = func(id uint64) {
		if listener, ok := writer.(CommitListener); ok {
			caller := t.enter()
			listener.Committed(id)
			t.leave(caller)
		}
	}
	op.Close = t.hook(func() error {
		if writer == nil {
			return nil
		}
		// The attempt is over, and all that counts has been prepared.
		if err := writer.Close(); err != nil && env.Context.Err() == nil {
			slog.Warn("closing a sink failed", "sink", name, "error", err)
		}
		return nil
	})
	return op
}

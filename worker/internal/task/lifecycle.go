package task

import (
	"context"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/faults"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/peer"
)

func (t *Task) groups() keygroup.Range {
	return keygroup.Owned(t.Task, t.Layout.KeyGroups, t.Layout.Tasks())
}

// restore makes the operators and gives them their state back.
func (t *Task) restore(ctx context.Context) error {
	steps := map[*graph.Node]*step{}
	for _, s := range t.steps {
		steps[s.node] = s
		if s.node.Stateful() {
			s.state = t.Engine.NewBackend(statebackend.Task{
				Step: s.node.Name, Key: s.node.Key,
				Index: t.Task, Count: t.Layout.Tasks(), MaxParallelism: t.Layout.KeyGroups,
				FirstOfWorker: t.Task%t.Layout.Slots == 0,
				Attempt:       t.Attempt.Number, Files: t.Files, Now: now, Wake: t.Signal.Ring,
			})
		}
	}
	operators, err := t.Graph.Wire(t.Stage, func(node *graph.Node) *graph.Env {
		return &graph.Env{
			Context: ctx, Attempt: t.Attempt, Task: t.Task, Tasks: t.Layout.Tasks(), KeyGroups: t.Layout.KeyGroups,
			State: steps[node].state, Now: now, Running: &t.running, Counters: &steps[node].counters,
			Wake: t.Signal.Ring, Await: t.await, Watermark: t.watermark,
			Stored: func(step string) *checkpoint.Step { return t.Stored[step] },
		}
	}, t.Outbox.Inlet)
	if err != nil {
		return err
	}
	t.hooks = graph.NewHooks(operators)
	for i, s := range t.steps {
		s.Operator, t.running = operators[i], s.node
		if s.state == nil {
			continue
		}
		if err := s.state.Restore(ctx, t.Stored[s.node.Name]); err != nil {
			return storageError{err}
		}
	}

	faults.Reach(faults.AfterRestore)
	head := t.steps[0]
	t.running = head.node
	if head.node.Source != nil {
		t.source = newSourceFeed(ctx, t)
		t.feed = t.source
		return nil
	}
	restored := storedWatermark(t.Stored[head.node.Name], t.groups())
	if head.node.Key != nil && restored > head.state.Watermark() {
		head.state.SetWatermark(restored)
	}
	t.feed = &inputFeed{task: t, head: head, restored: restored}
	return nil
}

// storedWatermark is the greatest that any of these key groups has seen, so that no window opens twice.
func storedWatermark(stored *checkpoint.Step, groups keygroup.Range) int64 {
	watermark := eventtime.None
	if stored != nil {
		for _, part := range stored.Parts {
			if part.Groups.Intersect(groups).Len() > 0 {
				watermark = max(watermark, part.Watermark)
			}
		}
	}
	return watermark
}

// watermark is the one that the task has passed on.
func (t *Task) watermark() int64 {
	if t.ended {
		return eventtime.End
	}
	return t.Outbox.Watermark()
}

// Checkpoint passes a barrier on, and cuts the task's state. The slow part runs on another goroutine.
func (t *Task) Checkpoint(barrier graph.Barrier) {
	if !t.ended {
		t.hooks.BeforeBarrier()
	}
	t.passed = barrier.Checkpoint
	t.Outbox.Barrier(barrier)
	faults.Reach(faults.AtBarrier)

	shares := make([]peer.StepShare, len(t.steps))
	cuts := make([]*statebackend.Cut, len(t.steps))
	for i, s := range t.steps {
		t.running = s.node
		shares[i] = peer.StepShare{Step: s.node.Name, Task: t.Task}
		if s.Prepare != nil {
			shares[i].Sink = s.Prepare(barrier)
		}
		if s.state != nil {
			cuts[i] = s.state.Cut(barrier.Checkpoint)
			shares[i].Part = &checkpoint.Part{Groups: t.groups(), Watermark: s.state.Watermark()}
		}
	}
	t.running = t.Stage.Head()
	if t.source != nil {
		shares[0].Splits = t.source.states()
	}
	t.meter.cut = barrier.Checkpoint
	t.publish()
	faults.Reach(faults.AfterCut)

	t.upload(func(ctx context.Context) {
		var firstErr error
		for i, cut := range cuts {
			if cut == nil {
				continue
			}
			// Every cut is uploaded even after a failure: that is what ends its epoch.
			part, err := cut.Upload(ctx)
			if firstErr == nil {
				firstErr = err
			}
			part.Groups, part.Watermark = shares[i].Part.Groups, shares[i].Part.Watermark
			shares[i].Part = &part
		}
		faults.Reach(faults.AfterUpload)
		t.Acknowledge(barrier.Checkpoint, shares, firstErr)
	})
}

func (t *Task) committed(id uint64) {
	t.each(func(s *step) func() {
		if s.Committed == nil {
			return nil
		}
		return func() { s.Committed(id) }
	})
}

// close releases every step, whatever the others do.
func (t *Task) close() {
	for _, s := range t.steps {
		if s.Operator != nil && s.Close != nil {
			if err := Catch(func() error { s.Close(); return nil }); err != nil {
				t.Logger.Debug("closing a step failed", "step", s.node.Name, "error", err)
			}
		}
		if s.state != nil {
			s.state.Close()
		}
	}
}

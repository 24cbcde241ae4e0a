package stream

import (
	"errors"
	"slices"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/stream/internal/link"
	"github.com/weirstream/weir/worker/graph"
)

// Process is the general step. Its setup function declares state, outputs and hooks on s, and returns
// the function that handles each record. On a [Keyed] stream the step has keyed state and timers.
func Process[In, Out any](in Input[In], name string, setup func(s *Setup) Func[In, Out], options ...StepOption) Stream[Out] {
	s := newStep("step", name, feedOf(in))
	s.apply(options)
	if s.require(setup != nil, "setup function") {
		build(s, func(s *Setup, ctx *Context[Out]) []slot {
			return []slot{recordSlot(ctx, setup(s))}
		})
	}
	return mainOutput[Out](s)
}

// CoProcess is [Process] for two streams that share their keys, and with them state and timers.
// The two arrive in no particular order, and the watermark is the lower of theirs.
func CoProcess[K, A, B, Out any](a Keyed[K, A], b Keyed[K, B], name string,
	setup func(s *Setup) (Func[A, Out], Func[B, Out]), options ...StepOption,
) Stream[Out] {
	s := newStep("step", name, a.feed(), b.feed())
	s.apply(options)
	if s.require(setup != nil, "setup function") {
		build(s, func(s *Setup, ctx *Context[Out]) []slot {
			onA, onB := setup(s)
			return []slot{recordSlot(ctx, onA), recordSlot(ctx, onB)}
		})
	}
	return mainOutput[Out](s)
}

// ProcessBroadcast is [Process] with a second stream that every worker gets in full, to keep a [BroadcastMap] up to date.
//
// The update function runs on only one task of each worker, which shares the map with the others. So it must change
// nothing but broadcast state, and cannot emit. Updates hold no watermark, and are not ordered
// with the records of in; read a table with [Preload] to have it complete before the first of those.
func ProcessBroadcast[In, B, Out any](in Input[In], updates Stream[B], name string,
	setup func(s *Setup) (onRecord Func[In, Out], onUpdate func(B) error), options ...StepOption,
) Stream[Out] {
	s := newStep("step", name, feedOf(in), updates.routed(graph.Broadcast))
	s.broadcast = true
	s.apply(options)
	if s.require(setup != nil, "setup function") {
		build(s, func(s *Setup, ctx *Context[Out]) []slot {
			onRecord, onUpdate := setup(s)
			return []slot{recordSlot(ctx, onRecord), updateSlot(ctx.task, onUpdate)}
		})
	}
	return mainOutput[Out](s)
}

func feedOf[T any](in Input[T]) feed {
	if in == nil {
		return feed{}
	}
	return in.feed()
}

// A slot is a task's end of one input.
type slot struct {
	inlet   graph.Inlet
	consume func(graph.Batch)
}

// build runs setup once to describe the step, and has it run again for each task.
func build[Out any](s *step, setup func(*Setup, *Context[Out]) []slot) {
	run := func(t *task, emit func(Out, int64)) (hooks *Setup, slots []slot, err error) {
		ctx := &Context[Out]{task: t, emit: emit}
		hooks = &Setup{task: t, context: ctx}
		err = catch(func() { slots = setup(hooks, ctx) })
		hooks.done = true
		return hooks, slots, err
	}

	described := &task{step: s, state: statebackend.Describing(s.node.Name, s.node.Key)}
	if _, _, err := run(described, nil); err != nil {
		s.mistake("%w", err)
	}
	s.node.States = described.state.Describe()

	s.node.New = func(env *graph.Env) (*graph.Operator, error) {
		t := newTask(s, env)
		if t.state == nil {
			// Should setup declare state after all, the check below says so.
			t.state = statebackend.Describing(s.node.Name, nil)
		}
		hooks, slots, err := run(t, emitter[Out](t, mainPort))
		if err != nil {
			return nil, err
		}
		if !slices.EqualFunc(t.state.Describe(), s.node.States, func(a, b checkpoint.StateInfo) bool {
			return a.Name == b.Name && a.Kind == b.Kind && a.Value.Type == b.Value.Type
		}) {
			return nil, errUnsteadySetup
		}
		return hooks.operator(slots), nil
	}
}

func (s *Setup) operator(slots []slot) *graph.Operator {
	t := s.task
	op := &graph.Operator{
		Consume: func(slot int, batch graph.Batch) { slots[slot].consume(batch) },
		OnTimer: t.fire,
		Open:    t.hook(inOrder(s.onOpen)),
		Prepare: func(graph.Barrier) checkpoint.SinkState {
			t.run(idle, eventtime.None, inOrder(s.onCheckpoint))
			return checkpoint.SinkState{}
		},
		Close: t.hook(func() error {
			for _, f := range slices.Backward(s.onClose) {
				f()
			}
			return nil
		}),
	}
	t.operator = op
	if t.waits != nil {
		op.Waiting = t.waits
	}
	for _, slot := range slots {
		op.Inlets = append(op.Inlets, slot.inlet)
	}
	return op
}

func recordSlot[In, Out any](ctx *Context[Out], f Func[In, Out]) slot {
	t := ctx.task
	if f == nil {
		panic(errors.New("its function for records is nil"))
	}
	if t.step.mutable {
		if clone, handle := codec.CloneFor[In](), f; clone != nil {
			f = func(ctx *Context[Out], v In) error { return handle(ctx, clone(v)) }
		}
	}
	if t.step.node.Key != nil {
		return slot{consume: func(batch graph.Batch) { consumeKeyed(ctx, batch.(*link.Batch[In]), f) }}
	}
	inlet := func(v In, at int64) {
		caller := t.enter()
		t.env.Counters.Records++
		t.doing, t.time, t.inBatch = unkeyed, at, true
		check(f(ctx, v))
		t.doing = idle
		t.leave(caller)
	}
	return slot{inlet: inlet, consume: func(batch graph.Batch) { drain(batch, inlet) }}
}

func consumeKeyed[In, Out any](ctx *Context[Out], b *link.Batch[In], f Func[In, Out]) {
	t := ctx.task
	caller := t.enter()
	t.env.Counters.Records += int64(b.Len())
	t.inBatch = true
	b.Warm()
	for i := 0; i < b.Len(); t.doing = idle {
		end := t.state.Prefetch(i, b.Len(), b.Key)
		for t.doing = keyed; i < end; i++ {
			key, hash := b.Key(i)
			t.time = b.Times[i]
			t.state.SetKey(key, hash, t.time)
			check(f(ctx, b.Values[i]))
		}
	}
	t.leave(caller)
}

func updateSlot[B any](t *task, f func(B) error) slot {
	if f == nil {
		panic(errors.New("its function for updates is nil"))
	}
	apply := copying(t, func(v B, _ int64) { check(f(v)) })
	return slot{consume: func(batch graph.Batch) {
		t.run(updating, eventtime.None, func() error {
			t.env.Counters.Records += int64(batch.Len())
			drain(batch, apply)
			t.state.Publish()
			return nil
		})
	}}
}

package streamtest

import (
	"context"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/stream/internal/seam"
	"github.com/weirstream/weir/worker/graph"
)

// An attempt is the job's tasks between two restores, laid out as the slots of one worker.
type attempt struct {
	h       *Harness
	ctx     context.Context
	cancel  func()
	number  uint64
	files   *checkpoint.Files
	stored  *checkpoint.Manifest
	stages  []*stage
	stageOf map[*graph.Node]*stage
	running *graph.Node
	// woken has a value when a step has been woken from another goroutine.
	woken chan struct{}
	// resumed is set when a woken step has run.
	resumed bool
}

type stage struct {
	*graph.Stage
	tasks []*task
	// clock.Watermark is what the stage's input allows. Only a source uses the rest.
	clock graph.SplitClock
	ended bool
	// passed is what the stage has promised to those after it.
	passed int64
	// earlier is the source that this one continues.
	earlier *stage
}

// A task has an operator and maybe a state for each of its stage's nodes.
type task struct {
	operators []*graph.Operator
	states    []*statebackend.Backend
	senders   []graph.Sender
	inbox     []delivery
	hooks     *graph.Hooks
}

type delivery struct {
	slot  int
	batch graph.Batch
}

func newAttempt(h *Harness, tasks int, stored *checkpoint.Manifest) *attempt {
	a := &attempt{h: h, stored: stored, stageOf: map[*graph.Node]*stage{}, woken: make(chan struct{}, 1)}
	a.ctx, a.cancel = context.WithCancel(seam.WithCapture(context.Background(), h.capture))
	if h.background {
		a.ctx = seam.WithCallsInBackground(a.ctx)
	}
	a.number, a.files = h.storage.nextAttempt()
	for _, fused := range h.graph.Stages() {
		s := &stage{Stage: fused, clock: graph.SplitClock{Latest: eventtime.None, Watermark: eventtime.None}}
		s.passed = eventtime.None
		for range tasks {
			s.tasks = append(s.tasks, &task{states: make([]*statebackend.Backend, len(s.Nodes))})
		}
		for _, node := range s.Nodes {
			a.stageOf[node] = s
		}
		if source := s.Head().Source; source != nil {
			s.clock.MaxDelay, s.earlier = source.MaxDelay, a.stageOf[source.After]
			if step := stored.Step(s.Head().Name); step != nil && step.Source != nil {
				split := step.Source.Splits[0]
				s.clock.Latest, s.clock.Watermark, s.ended = split.Latest, split.Watermark, split.Finished
			}
		}
		a.stages = append(a.stages, s)
	}
	return a
}

func (a *attempt) open() {
	for _, s := range a.stages {
		for index := range s.tasks {
			a.restore(s, index)
		}
	}
	a.eachOperator(func(op *graph.Operator) {
		if op.Open != nil {
			op.Open()
		}
	})
}

func (a *attempt) restore(s *stage, index int) {
	t, now := s.tasks[index], func() int64 { return a.h.now }
	envs := map[*graph.Node]*graph.Env{}
	for i, node := range s.Nodes {
		if node.Stateful() {
			t.states[i] = a.h.engine.NewBackend(statebackend.Task{
				Step: node.Name, Key: node.Key, Index: index, Count: len(s.tasks), MaxParallelism: keygroup.DefaultCount,
				FirstOfWorker: index == 0, Attempt: a.number, Files: a.files, Now: now, Wake: func() {},
			})
		}
		envs[node] = &graph.Env{
			Context: a.ctx, Attempt: graph.Attempt{Number: a.number}, Task: index, Tasks: len(s.tasks),
			State: t.states[i], Now: now, Running: &a.running, Counters: a.h.counters[node.Name],
			Wake: a.wake, Await: await, Stored: a.stored.Step,
		}
	}
	var err error
	t.operators, err = a.h.graph.Wire(s.Stage, func(node *graph.Node) *graph.Env { return envs[node] },
		func(to *graph.Node, input int) graph.Inlet {
			in := to.Inputs[input]
			sender := in.Link.NewSender(&outbox{input: in, from: index, to: a.stageOf[to].tasks})
			t.senders = append(t.senders, sender)
			return sender.Inlet()
		})
	check(err)
	t.hooks = graph.NewHooks(t.operators)
	for i, node := range s.Nodes {
		a.running = node
		if t.states[i] != nil {
			check(t.states[i].Restore(a.ctx, a.stored.Step(node.Name)))
		}
	}
	if step := a.stored.Step(s.Head().Name); step != nil && len(step.Parts) > 0 && s.Head().Key != nil {
		// All tasks of a harness have the same watermark.
		t.states[0].SetWatermark(step.Parts[0].Watermark)
	}
}

func (a *attempt) eachOperator(f func(*graph.Operator)) {
	for _, s := range a.stages {
		for _, t := range s.tasks {
			for i, op := range t.operators {
				a.running = s.Nodes[i]
				f(op)
			}
		}
	}
}

// work gives every state one slice of background duty.
func (a *attempt) work() (more bool) {
	for _, s := range a.stages {
		for _, t := range s.tasks {
			for i, state := range t.states {
				a.running = s.Nodes[i]
				if state != nil {
					more = state.Work() || more
				}
			}
		}
	}
	return more
}

// settle delivers all that is on its way, and fires all that is due.
func (a *attempt) settle() { a.pass(false) }

// pass takes each stage as far as it can go. One pass does, as each stage follows its inputs.
func (a *attempt) pass(barrier bool) {
	select {
	case <-a.woken:
	default:
	}
	for _, s := range a.stages {
		head, watermark := s.Head(), eventtime.End
		for _, in := range head.Inputs {
			if in.CarriesWatermark() {
				watermark = min(watermark, a.stageOf[in.From].passed)
			}
		}
		if head.Source == nil {
			s.clock.Watermark, s.ended = eventtime.Add(watermark, -head.WatermarkLag), watermark == eventtime.End
		}
		passed := eventtime.End
		for _, t := range s.tasks {
			a.running = head
			t.consume()
			if s.passed != eventtime.End {
				a.resumed = t.hooks.Resume() || a.resumed
				passed = min(passed, t.emitDue(s, watermark, a.h.now, barrier))
			}
			for _, sender := range t.senders {
				sender.Flush()
			}
		}
		s.passed = max(s.passed, passed)
	}
	a.work()
}

func (t *task) consume() {
	for _, d := range t.inbox {
		t.operators[0].Consume(d.slot, d.batch)
		t.hooks.EndBatch()
		d.batch.Release()
	}
	t.inbox = nil
}

// emitDue runs the task's timers and hooks, and returns the watermark that it passes on.
func (t *task) emitDue(s *stage, watermark, now int64, barrier bool) int64 {
	if s.Head().Key != nil {
		t.fire(watermark, now)
	}
	if barrier {
		t.hooks.BeforeBarrier()
	}
	passed, _ := t.hooks.Pass(s.allowed())
	return passed
}

func (t *task) fire(watermark, now int64) {
	state, always := t.states[0], func() bool { return true }
	watermark = max(watermark, state.Watermark())
	for due := true; due; {
		graph.FireTimers(state, t.operators[0], statebackend.ProcessingTime, now, always)
		graph.FireTimers(state, t.operators[0], statebackend.EventTime, watermark, always)
		due = state.NextTimer(statebackend.ProcessingTime) <= now && watermark != eventtime.End
	}
}

func (s *stage) allowed() int64 {
	switch {
	case s.ended:
		return eventtime.End
	case s.earlier != nil && !s.earlier.ended:
		return s.earlier.allowed()
	case s.earlier != nil:
		return max(s.clock.Watermark, s.earlier.clock.Watermark)
	}
	return s.clock.Watermark
}

// endEarlier ends the sources that this one continues, and takes over their watermark.
func (s *stage) endEarlier() {
	if s.earlier != nil {
		s.earlier.endEarlier()
		s.earlier.ended = true
		s.clock.Watermark = max(s.clock.Watermark, s.earlier.clock.Watermark)
	}
}

func (a *attempt) close() {
	a.cancel()
	a.eachOperator(func(op *graph.Operator) {
		if op.Close != nil {
			op.Close()
		}
	})
	for _, s := range a.stages {
		for _, t := range s.tasks {
			for _, state := range t.states {
				if state != nil {
					state.Close()
				}
			}
		}
	}
	a.stages = nil
}

// outbox puts one input's batches in the inboxes of its step's tasks.
type outbox struct {
	input graph.Input
	from  int
	to    []*task
}

func (o *outbox) Targets() int {
	if o.input.Route == graph.Forward || o.input.Route == graph.Broadcast {
		return 1
	}
	return len(o.to)
}

func (o *outbox) Owner(hash uint64) int {
	return keygroup.Owner(keygroup.Of(hash, keygroup.DefaultCount), keygroup.DefaultCount, len(o.to))
}

func (o *outbox) Limit(int) int { return 64 }

func (o *outbox) LimitBytes() int { return 1 << 20 }

func (o *outbox) Send(target int, batch graph.Batch) {
	if o.input.Route == graph.Forward {
		target = o.from
	}
	if target != o.from {
		data, err := batch.Encode(nil)
		check(err)
		batch.Release()
		batch, err = o.input.Link.Decode(data)
		check(err)
	}
	o.to[target].inbox = append(o.to[target].inbox, delivery{o.input.Slot, batch})
}

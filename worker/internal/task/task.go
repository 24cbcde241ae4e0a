// Package task runs one stage's share of a job on one goroutine.
//
// That goroutine alone touches the stage's operators and state, so the path of a record takes
// no lock. Other goroutines talk to a task through its mailbox, and read its published report.
package task

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/exchange"
	"github.com/weirstream/weir/worker/internal/memory"
	"github.com/weirstream/weir/worker/internal/peer"
)

const (
	// tellEvery bounds how long a busy task sits on records, and how often any task sends bare watermarks.
	tellEvery = 10 * time.Millisecond
	// longestSleep keeps the state's background duties and the task's report going while there is no input.
	longestSleep = 100 * time.Millisecond
)

// Shared is what all tasks of one worker have in common during an attempt.
type Shared struct {
	Graph     *graph.Graph
	Layout    exchange.Layout
	Attempt   graph.Attempt
	Engine    *statebackend.Engine
	ReadAhead *memory.ReadAhead
	// Files is nil when nothing is kept.
	Files *checkpoint.Files
	// Stored holds the state to restore, by step.
	Stored        map[string]*checkpoint.Step
	UploadTimeout time.Duration
	Logger        *slog.Logger

	// Acknowledge takes each task's share of a checkpoint, and why its upload failed.
	Acknowledge func(checkpoint uint64, shares []peer.StepShare, err error)
	// Changed asks for a report sooner than the next regular one.
	Changed func()

	fronts fronts
}

// feed is where a task's records come from: splits, or other tasks.
type feed interface {
	// step does a bounded piece of work, and returns false if there was none.
	step() bool
	// due returns how long the task may sleep, and whether that sleep is really work done elsewhere.
	due() (sleep time.Duration, busy bool)
}

// Task is one stage's share of the work.
type Task struct {
	*Shared
	*exchange.Endpoint
	stageIndex int
	mail       *peer.Mailbox[func()]
	done       <-chan struct{}
	// helpers counts the goroutines that read splits and upload cuts.
	helpers sync.WaitGroup

	steps []*step
	hooks *graph.Hooks
	// running is the node whose code is on the stack.
	running *graph.Node
	feed    feed
	source  *sourceFeed // the feed again, if the stage begins with a source

	started, ended bool
	// announced is the newest checkpoint that the lead has started, and passed the newest that this task has cut.
	announced, passed uint64
	upload            func(work func(ctx context.Context))
	lastTold          time.Time
	sleeper           *time.Timer
	meter             meter
}

// step is a node's part of this task.
type step struct {
	*graph.Operator
	node     *graph.Node
	state    *statebackend.Backend
	counters graph.Counters
}

// New returns a task that takes mail at once, and acts on it when it runs.
func New(shared *Shared, stageIndex int, endpoint *exchange.Endpoint) *Task {
	t := &Task{Shared: shared, Endpoint: endpoint, stageIndex: stageIndex, mail: peer.NewMailbox[func()](endpoint.Signal)}
	for _, node := range endpoint.Stage.Nodes {
		t.steps = append(t.steps, &step{node: node})
	}
	endpoint.Outbox.Wait = t.waitForRoom
	t.publish()
	return t
}

// Run restores the task and runs it until ctx ends or the task fails.
// It calls failed before it cleans up, which may take a while.
func (t *Task) Run(ctx context.Context, failed func(*control.Failure)) {
	ctx, cancel := context.WithCancel(ctx)
	t.done = ctx.Done()
	t.sleeper = time.NewTimer(longestSleep)
	t.upload = func(work func(context.Context)) {
		t.helpers.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, t.UploadTimeout)
			defer cancel()
			work(ctx)
		})
	}
	err := Catch(func() error {
		if err := t.restore(ctx); err != nil {
			return err
		}
		t.meter.awakeSince.Store(int64(sinceBoot()))
		t.loop()
		return nil
	})
	t.publishCounts()
	if ctx.Err() == nil {
		failed(Blame(t.running, err, t.Logger))
	}
	cancel()
	t.helpers.Wait()
	t.close()
}

// loop ends only by a panic: a failure, or errStopped.
func (t *Task) loop() {
	for {
		blockedBefore := t.meter.blocked
		for _, act := range t.mail.Take() {
			act()
		}
		select {
		case <-t.done:
			panic(errStopped)
		default:
		}
		worked := t.started && !t.ended && t.hooks.Resume()
		stepped := t.started && t.feed.step()
		worked = stepped || worked
		worked = t.tendState((*statebackend.Backend).Work) || worked
		t.tellIfDue()
		if worked {
			continue
		}
		t.flush()
		// Waiting for room may have swallowed the signal of new input.
		if t.meter.blocked == blockedBefore {
			t.rest()
		}
	}
}

// tendState gives each state backend one slice of background work.
func (t *Task) tendState(slice func(*statebackend.Backend) bool) (more bool) {
	interrupted := t.running
	for _, s := range t.steps {
		if s.state != nil {
			t.running = s.node
			more = slice(s.state) || more
		}
	}
	t.running = interrupted
	return more
}

// flush sends what the task holds before it waits. While a reader is busy with the next chunk, batches go on filling.
func (t *Task) flush() {
	if _, readerIsBusy := t.due(); !readerIsBusy {
		t.Outbox.Flush()
	}
	t.flushSteps()
}

func (t *Task) due() (sleep time.Duration, busy bool) {
	if !t.started {
		return longestSleep, false
	}
	sleep, busy = t.feed.due()
	return min(sleep, longestSleep), busy
}

func (t *Task) flushSteps() {
	if t.started {
		t.each(func(s *step) func() { return s.Flush })
	}
}

// each calls one optional function of every step.
func (t *Task) each(pick func(*step) func()) {
	for _, s := range t.steps {
		if call := pick(s); call != nil {
			t.running = s.node
			call()
		}
	}
	t.running = t.Stage.Head()
}

// rest sleeps until there may be work.
func (t *Task) rest() {
	sleep, busy := t.due()
	if t.Outbox.Untold() || t.meter.stale {
		sleep = min(sleep, tellEvery-time.Since(t.lastTold))
	}
	t.meter.awaitsReader.Store(busy)
	slept := t.sleep(sleep)
	t.meter.awaitsReader.Store(false)
	if !busy {
		t.meter.idle += slept
	}
}

// waitForRoom runs in the middle of a record, while a slower step holds this one up.
func (t *Task) waitForRoom() {
	if t.tendState((*statebackend.Backend).Drain) {
		select {
		case <-t.done:
			panic(errStopped)
		default:
			return
		}
	}
	t.meter.blocked += max(t.sleep(longestSleep), 1)
	if time.Since(t.meter.published) >= longestSleep {
		t.publish()
	}
}

func (t *Task) sleep(longest time.Duration) time.Duration {
	began := time.Now()
	t.meter.awakeSince.Store(0)
	t.sleeper.Reset(longest)
	select {
	case <-t.Signal:
	case <-t.sleeper.C:
	case <-t.done:
		panic(errStopped)
	}
	woke := time.Now()
	t.meter.awakeSince.Store(int64(woke.Sub(boot)))
	return woke.Sub(began)
}

// end tells later steps that no record follows. The task goes on passing barriers.
func (t *Task) end() {
	t.advance(eventtime.End, false)
	t.ended = true
	t.Outbox.End()
	t.flushSteps()
	t.publish()
	t.Changed()
}

// Obey queues what an order means for this task.
func (t *Task) Obey(order peer.Order) {
	isSource := t.Stage.Head().Source != nil
	concernsAll := order.Go || order.Trigger != nil || order.Committed != 0
	if !concernsAll && !isSource {
		return
	}
	t.mail.Put(func() {
		if isSource {
			t.source.take(order)
		}
		if order.Go {
			t.each(func(s *step) func() { return s.Open })
			t.started, t.meter.began = true, time.Now()
			t.meter.idle = 0
			t.publish()
			t.Changed()
		}
		if order.Trigger != nil {
			t.announced = order.Trigger.Barrier.Checkpoint
			for _, s := range t.steps {
				if order.Trigger.Calm && s.state != nil {
					s.state.Calm(calmFor)
				}
			}
			if isSource {
				t.source.held = t.source.held || order.Trigger.Hold
				t.source.trigger(order.Trigger.Barrier)
			}
		}
		if order.Committed != 0 {
			t.committed(order.Committed)
		}
	})
}

func now() int64 { return eventtime.FromTime(time.Now()) }

// calmFor outlasts the checkpoints that lead up to a hold.
const calmFor = 10 * time.Second

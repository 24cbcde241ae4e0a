package task

import (
	"time"

	"github.com/weirstream/weir/statebackend"
)

// advance passes on the watermark that the task's input allows, as far as its steps let it.
// A feed calls it after each piece of work, and never [exchange.Outbox.Advance] itself.
func (t *Task) advance(watermark int64, idle bool) {
	watermark, held := t.hooks.Pass(watermark)
	// Later steps would not wait for an idle task.
	t.Outbox.Advance(watermark, idle && !held)
}

// await runs in the middle of a step's code, and keeps output and checkpoint uploads going until woken has a value.
// The time counts as busy: more tasks would get more done.
func (t *Task) await(woken <-chan struct{}) {
	waiting := t.running
	for {
		t.tellIfDue()
		pause := tellEvery
		if t.tendState((*statebackend.Backend).Drain) {
			pause = 0
		}
		t.running = waiting
		t.sleeper.Reset(pause)
		select {
		case <-woken:
			return
		case <-t.sleeper.C:
		case <-t.done:
			panic(errStopped)
		}
	}
}

// tellIfDue keeps a busy task from sitting on its records, its watermark and its figures.
func (t *Task) tellIfDue() {
	if now := time.Now(); now.Sub(t.lastTold) >= tellEvery {
		t.lastTold = now
		t.Outbox.Tell()
		t.flushSteps()
		t.publish()
	}
}

package streamtest

import (
	"fmt"
	"time"
)

// patience is how long a harness waits for another goroutine before it fails the test.
const patience = time.Minute

// CallsInBackground has [Push] return while the calls of [stream.Async] steps are under way, so that a test can
// finish them in an order of its choice, and follow each with [Harness.AwaitWake]. By default Push waits for them.
// Either way a checkpoint and the end of input wait, a timeout goes by the real clock, and retries make no pause.
func CallsInBackground() Option { return Option{func(s *settings) { s.background = true }} }

// AwaitWake waits until another goroutine wakes a step, and runs all that follows from that. It returns at once if one
// has done so since the harness last ran the job. See [stream.OnWake].
func (h *Harness) AwaitWake() {
	h.t.Helper()
	h.do(func() {
		// A signal may be left over from a wake that the last run has handled.
		for h.attempt.resumed = false; !h.attempt.resumed; h.attempt.settle() {
			h.attempt.running = nil
			await(h.attempt.woken)
		}
	})
}

func (a *attempt) wake() {
	select {
	case a.woken <- struct{}{}:
	default:
	}
}

func await(woken <-chan struct{}) {
	select {
	case <-woken:
	case <-time.After(patience):
		panic(fmt.Errorf("nothing has woken the job for %v", patience))
	}
}

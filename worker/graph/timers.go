package graph

import (
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend"
)

// FireTimers fires a keyed node's timers that are due at upTo, in time order, for as long as goOn allows.
// It returns the time up to which none is left: upTo, unless goOn stopped it.
//
// In event time the step's watermark moves with the timers, so that to the step an early stop
// looks like a watermark that has not arrived yet.
func FireTimers(state *statebackend.Backend, op *Operator, domain statebackend.Domain, upTo int64, goOn func() bool) int64 {
	isEnd := domain == statebackend.EventTime && upTo == eventtime.End
	op.InputEnded = op.InputEnded || isEnd
	reach := func(t int64) {
		if domain == statebackend.EventTime && t > state.Watermark() {
			state.SetWatermark(t)
		}
	}
	for state.NextTimer(domain) <= upTo {
		timer, ok := state.PopTimer(domain, upTo)
		if !ok {
			break
		}
		reach(timer.Time)
		if op.OnTimer != nil {
			op.OnTimer(timer)
		}
		if next := state.NextTimer(domain); next <= upTo && !goOn() {
			return max(next, timer.Time) - 1
		}
	}
	reach(upTo)
	return upTo
}

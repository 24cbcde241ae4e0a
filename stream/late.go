package stream

import (
	"slices"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/worker/graph"
)

// warnEvery spaces out one task's warnings of the late records that it drops.
const warnEvery = 10 * time.Second

// timeUse is what the steps behind a source do with its event time.
type timeUse struct {
	// waits says that one of them waits for the watermark, and looks that one could tell a late record from others.
	waits, looks bool
}

// settleLateness decides, for each source, whether its watermark and the order of its records matter.
// Steps must come after their inputs.
func settleLateness(steps []*step) {
	uses, lateRead := map[*graph.Node]timeUse{}, map[*graph.Node]bool{}
	for _, s := range slices.Backward(steps) {
		own := uses[s.node]
		if source := s.node.Source; source != nil {
			ignoresTime := !own.waits && !own.looks && !lateRead[s.node]
			source.KeepsLate = s.keepsLate || ignoresTime
			source.Awaited = own.waits
			judgesLateness := source.Timed && !s.keepsLate && !source.Preload
			latenessMatters := own.waits || lateRead[s.node]
			source.NeedsMaxDelay = judgesLateness && latenessMatters
			continue
		}
		findsLate := s.ports[latePort].carries != nil && s.node.Key != nil
		own.waits = own.waits || s.waits || findsLate
		own.looks = own.looks || s.node.Key != nil
		for _, in := range s.node.Inputs {
			use := uses[in.From]
			switch {
			case in.Port == badPort: // bad records have no time
			case in.Route == graph.Broadcast: // it carries no watermark, but a late update would undo a newer one
				use.looks = true
			default:
				use.waits, use.looks = use.waits || own.waits, use.looks || own.looks
			}
			uses[in.From] = use
			lateRead[in.From] = lateRead[in.From] || in.Port == latePort
		}
	}
}

// noteWaiting records that the step waits for the watermark.
func (t *task) noteWaiting() {
	if t.env == nil {
		t.step.waits = true
	}
}

// countLate counts a late record, and reports whether it is dropped and a warning is due.
func (t *task) countLate() bool {
	t.env.Counters.Late++
	if len(t.env.Outputs[latePort]) > 0 {
		return false
	}
	now := t.env.Now()
	due := t.env.Counters.Late == 1 || now >= t.warnOfLateAt
	if due {
		t.warnOfLateAt = eventtime.Add(now, warnEvery)
	}
	return due
}

// lateEmitter returns what takes the late records of a step.
func lateEmitter[T any](t *task) func(T, int64) {
	emit := emitter[T](t, latePort)
	return func(v T, at int64) {
		warns := t.countLate()
		switch {
		case !warns:
		case at > t.watermark(): // The record's own split had passed it.
			warning.Recurring("LateRecords", t.step.node.Name,
				"Step %q drops records or changes that were late at their source, such as one with the event time %s. "+
					"Raise the source's maxDelay (in SQL, its watermark's delay) or a window's allowedLateness.",
				t.step.node.Name, showTime(at))
		default:
			warning.Recurring("LateRecords", t.step.node.Name,
				"Step %q drops late records, such as one with the event time %s when its watermark was %s. "+
					"They come from a file or partition that is new or was idle. Raise the source's maxDelay (in SQL, its "+
					"watermark's delay) or idleTimeout. YAML and Go can keep them by reading %[1]s.late (stream.Late). "+
					"If a wrong time moved the watermark, use restore.resetWatermarks (--reset-watermarks).",
				t.step.node.Name, showTime(at), showTime(eventtime.Add(t.watermark(), 1)))
		}
		emit(v, at)
	}
}

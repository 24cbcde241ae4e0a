package aggregate

import (
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/timegrid"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/worker/window"
)

// firstOpen returns the first of a row's windows that has not closed. For a late row its own split's watermark
// decides that, which does not depend on timing.
func (w *closingWindows) firstOpen(r operator.Keyed, at int64) (_ timegrid.Span, found bool) {
	passed := w.state.Watermark()
	if r.Late {
		passed = max(passed, r.Watermark)
	}
	// The watermark may lie where the arithmetic on windows would overflow.
	if passed > at+w.reach {
		return timegrid.Span{}, false
	}
	first := w.geometry.EndingAt(w.geometry.EndsAround(max(at, passed+1)).End)
	return first, first.Start <= at
}

// addLate adds a late row to those of its tumbling or sliding windows that are open, and reports whether any is.
func (w *closingWindows) addLate(ctx *context, r operator.Keyed, at int64) bool {
	span, found := w.firstOpen(r, at)
	if !found {
		return false
	}
	if span.End == w.geometry.EndsAround(at).End {
		w.windower.Add(r.Values, at)
		return true
	}
	for ; span.Start <= at; span = w.geometry.Next(span) {
		if w.Add(stragglersOf(span), r.Values, at) {
			ctx.SetTimer(eventtime.ToTime(span.End - 1))
		}
	}
	return true
}

// stragglersOf names the pane with the rows that count in a sliding window, but came too late for an earlier one that
// shares their pane. No other pane starts a nanosecond before a window's end.
func stragglersOf(span timegrid.Span) int64 { return span.End - 1 }

func (s *slider) hasStragglers(closing *window.Closing) bool {
	return s.windows.geometry != nil && s.windows.Has(stragglersOf(closing.Span))
}

package stream

import (
	"fmt"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/worker/window"
)

// A Window is the event times from Start up to, but without, End. Both are in UTC.
type Window struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// Windowed is one key's result for one window. Its event time is the window's last instant, so windows can be chained.
type Windowed[K, V any] struct {
	Key   K         `json:"key"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	Value V         `json:"value"`
}

// Aggregate emits one result for each key and window that has records, once the watermark has passed
// the window, and then frees its state. It keeps accumulators, not records.
// Records at or behind the step's watermark are counted, and go to its [Late] output.
func Aggregate[K, In, Acc, Out any](in Keyed[K, In], name string, windows Windows,
	aggregator Aggregator[In, Acc, Out], options ...StepOption,
) Stream[Windowed[K, Out]] {
	s := newStep("step", name, in.feed())
	switch {
	case !aggregator.complete():
		s.mistake(incompleteAggregator)
	case windows.kind == session && aggregator.Merge == nil:
		s.mistake("a record can join two sessions, so its Aggregator needs Merge")
	}
	return foldWindows(s, in, windows, aggregator.folder(), options)
}

// Reduce is [Aggregate] with records as their own accumulators. For results not to
// depend on arrival order, neither the order nor the grouping of reduce's calls must matter.
func Reduce[K, T any](in Keyed[K, T], name string, windows Windows, reduce func(a, b T) T, options ...StepOption) Stream[Windowed[K, T]] {
	s := newStep("step", name, in.feed())
	s.require(reduce != nil, "function")
	return foldWindows(s, in, windows, reducer(reduce), options)
}

func foldWindows[K, In, Acc, Out any](s *step, in Keyed[K, In], windows Windows, f folder[In, Acc, Out], options []StepOption) Stream[Windowed[K, Out]] {
	canMerge := f.merge != nil
	return buildWindows(s, windows, canMerge, options, func(s *Setup, ctx *Context[Windowed[K, Out]]) window.Panes[In] {
		f := f
		if add, clone := f.add, copier[In](); !canMerge && windows.every != windows.size && s.task.step.mutable {
			// The record goes into several accumulators, each of which may keep and change it.
			f.add = func(acc *Acc, started bool, v In) { add(acc, started, clone(v)) }
		}
		panes := newAccumulators(s, f, func(w Window, result Out) {
			ctx.Emit(Windowed[K, Out]{Key: in.Key(ctx), Start: w.Start, End: w.End, Value: result})
		})
		if canMerge && windows.size/windows.every > fewPanes {
			return newRollingAccumulators(s, panes)
		}
		return panes
	})
}

// ProcessWindow is [Aggregate] for a function that needs all of a window's records at once. It keeps
// them in state, and loads one window's into memory for the call. They are sorted by event time, then by their
// stored bytes. What f emits has the window's last instant as its time.
func ProcessWindow[K, T, Out any](in Keyed[K, T], name string, windows Windows,
	f func(ctx *Context[Out], w Window, records []T) error, options ...StepOption,
) Stream[Out] {
	s := newStep("step", name, in.feed())
	s.require(f != nil, "function")
	return buildWindows(s, windows, true, options, func(s *Setup, ctx *Context[Out]) window.Panes[T] {
		return newRecordPanes(s, func(w Window, records []T) { check(f(ctx, w, records)) })
	})
}

func buildWindows[T, Out any](s *step, windows Windows, canMerge bool, options []StepOption,
	newPanes func(*Setup, *Context[Out]) window.Panes[T],
) Stream[Out] {
	s.node.Fingerprint = windows.String()
	if windows.sharesPanes(canMerge) {
		s.node.Fingerprint += " in shared panes"
	}
	s.apply(options)
	if !s.timed {
		s.mistake("windows need event time, which its input lacks; read every source behind it with stream.EventTime")
	}
	if err := windows.validate(); err != nil {
		s.mistake("%w", err)
		return mainOutput[Out](s)
	}
	earliest, latest := eventtime.None+windows.reach(), eventtime.End-windows.reach()
	build(s, func(s *Setup, ctx *Context[Out]) []slot {
		t, late := s.task, LateOutput[T](s)
		windower := window.New(t.state, windows.spec(canMerge), newPanes(s, ctx))
		t.onTimer[statebackend.EventTime] = func(at int64) error {
			windower.OnTimer(at)
			return nil
		}
		t.ownsTimers = true
		return []slot{recordSlot(ctx, func(_ *Context[Out], v T) error {
			switch at := t.time; {
			case at <= t.state.Watermark():
				late.Emit(v)
			case at < earliest || at > latest:
				t.reject(badRecord(v, "", fmt.Sprintf("its event time %s has a window that reaches outside the years 1678 to 2261",
					eventtime.ToTime(at).Format(time.RFC3339))))
			default:
				windower.Add(v, at)
			}
			return nil
		})}
	})
	return mainOutput[Out](s)
}

package planner

import (
	"fmt"
	"time"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

const (
	longestSpan = 36500 * 24 * time.Hour
	// maxOverlap is the most windows that one row may lie in.
	maxOverlap = 100_000
)

var windowKinds = map[string]bool{"TUMBLE": true, "HOP": true, "CUMULATE": true, "SESSION": true}

var (
	wallTime = types.Type{Kind: types.Timestamp, Precision: 3, NotNull: true}
	// instants has a window for each millisecond. It serves rows that travel at the end of a window of their own.
	instants = plan.Window{
		Kind: plan.Tumbling, Size: plan.Length{Time: time.Millisecond}, Every: plan.Length{Time: time.Millisecond},
		Bounds: wallTime,
	}
)

// A window is one use of a window function.
type window struct {
	at   syntax.Pos
	kind string
	// size is a session's gap. step equals it unless the windows hop or cumulate.
	size, step, offset time.Duration
	// zone is the one whose clocks the windows follow. It is nil for a time without a zone.
	zone *time.Location
	// time is the column that it goes by, and partition has the keys of sessions.
	time      *expr.Expr
	partition []*expr.Expr
	// byClock says that the time is a processing time.
	byClock bool
	// The columns that it adds.
	start, end, last *column
}

// newWindow takes the spans in the order of a table function's arguments.
func (b binder) newWindow(e *syntax.Expr, column *expr.Expr, spans []*syntax.Expr) *window {
	w := &window{at: e.Pos, kind: e.Name, time: column}
	needed := len(windowParameters[w.kind]) - 2
	hasOffset := w.kind != "SESSION"
	most := needed
	if hasOffset {
		needed--
	}
	if len(spans) < needed || len(spans) > most {
		e.Fail("%s takes these intervals: %v", e.Name, windowParameters[w.kind][2:])
	}
	w.step, w.size = b.span(spans[0]), b.span(spans[needed-1])
	if len(spans) > needed {
		w.offset = b.span(spans[needed])
	}
	switch {
	case w.step <= 0 || w.size <= 0:
		e.Fail("the intervals of a window must be longer than zero")
	case w.kind == "CUMULATE" && w.size%w.step != 0:
		e.Fail("the size of CUMULATE, %v, must be a multiple of its step, %v", w.size, w.step)
	case w.size/w.step > maxOverlap:
		e.Fail("each row would lie in more than the limit of %d windows; make the step longer", maxOverlap)
	}
	last := wallTime
	if column.Type.Kind == types.Instant {
		w.zone, last.Kind = b.settings.zone, types.Instant
	}
	w.start = b.newColumn(plan.WindowStart, wallTime, plan.WindowStart)
	w.end = b.newColumn(plan.WindowEnd, wallTime, plan.WindowEnd)
	w.last = b.newColumn("window_time", last, "window_time")
	return w
}

// span returns a constant interval.
func (b binder) span(e *syntax.Expr) time.Duration {
	bound := b.value(e)
	v, isConstant := constant(bound)
	switch {
	case bound.Type.Kind == types.Months:
		e.Fail("months and years differ in length, so they are not supported here; use days")
	case !isConstant || v.Kind() != row.Duration:
		e.Fail("this must be a constant interval, such as INTERVAL '5' MINUTE")
	case v.Duration().Abs() > longestSpan:
		e.Fail("this is longer than the limit of 100 years")
	}
	return v.Duration()
}

// native returns the plan's own kind of window that is the same, if there is one.
func (w *window) native() *plan.Window {
	native := &plan.Window{Size: plan.Length{Time: w.size}, Every: plan.Length{Time: w.step}, Bounds: wallTime}
	if w.zone != time.UTC {
		native.Zone = w.zone
	}
	native.ByClock, native.TakesLate = w.byClock, true
	native.Offset = (w.offset%w.step + w.step) % w.step
	overlaps := w.kind == "HOP" && w.size > w.step
	switch {
	case w.kind == "SESSION":
		// Rows that are exactly the gap apart share a session in Flink, but not in the plan.
		native.Kind = plan.Session
		native.Size.Time++
		native.Every.Time++
	case w.size == w.step:
		native.Kind = plan.Tumbling
	case w.kind == "CUMULATE":
		native.Kind, native.Offset = plan.Cumulating, (w.offset%w.size+w.size)%w.size
	case overlaps && (native.Zone == nil || w.size%w.step == 0):
		native.Kind = plan.Sliding
	default:
		return nil
	}
	return native
}

// sessionEnd takes the nanosecond off again that [window.native] has added to the gap.
func sessionEnd(end *expr.Expr) *expr.Expr {
	return helper("SESSION_END", wallTime, func(v []row.Value) (row.Value, error) {
		return row.OfTimestamp(v[0].Time().Add(-time.Nanosecond)), nil
	}, end).Spelled(plan.WindowEnd)
}

var boundNames = []string{"start", "end"}

// bounds returns an array with the start and the end of each window that a row lies in.
func (w *window) bounds() *expr.Expr {
	t := types.ArrayOf(types.RowOf(types.Schema{{Name: "start", Type: wallTime}, {Name: "end", Type: wallTime}}))
	name := fmt.Sprintf("%s %v every %v offset %v in %v", w.kind, w.size, w.step, w.offset, w.zone)
	return helper(name, t, expr.Strict(func(v []row.Value) (row.Value, error) {
		var b row.Builder
		var all []row.Value
		add := func(start time.Time, length time.Duration) {
			all = append(all, b.Of(boundNames, []row.Value{row.OfTimestamp(start), row.OfTimestamp(start.Add(length))}))
		}
		wall := w.onTheWall(v[0].Time())
		if w.kind == "CUMULATE" {
			start := w.floor(wall, w.size)
			for length := wall.Sub(start).Truncate(w.step) + w.step; length <= w.size; length += w.step {
				add(start, length)
			}
			return row.OfList(all), nil
		}
		for start := w.floor(wall, w.step); wall.Sub(start) < w.size; start = start.Add(-w.step) {
			add(start, w.size)
		}
		return row.OfList(all), nil
	}), w.time)
}

// onTheWall returns the time in UTC that looks as t does in the window's zone.
func (w *window) onTheWall(t time.Time) time.Time {
	if w.zone == nil {
		return t.UTC()
	}
	_, ahead := t.In(w.zone).Zone()
	return t.UTC().Add(time.Duration(ahead) * time.Second)
}

func (w *window) floor(t time.Time, every time.Duration) time.Time {
	past := (time.Duration(t.UnixNano()) - w.offset) % every
	return t.Add(-(past + every) % every)
}

// lastBefore returns the time of a window with that end.
func (w *window) lastBefore(end *expr.Expr) *expr.Expr {
	return helper("LAST_BEFORE", w.last.Type, expr.Strict(func(v []row.Value) (row.Value, error) {
		t := v[0].Time().UTC().Add(-time.Millisecond)
		if w.zone == nil {
			return row.OfTimestamp(t), nil
		}
		at := time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), w.zone)
		// An hour that the clocks show twice is over only the second time.
		if again := at.Add(time.Hour); w.onTheWall(again).Equal(t) {
			at = again
		}
		return row.OfInstant(at), nil
	}), end).Spelled(w.last.meaning)
}

package join

import (
	"errors"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// reach returns how much later than a row of one side its earliest and its latest partner can be.
func reach(within *plan.Interval, side int) (earliest, latest time.Duration) {
	if side == 0 {
		return within.Earliest, within.Latest
	}
	return -within.Latest, -within.Earliest
}

// candidates returns where the rows of the other side are that are close enough in time to a row of one's own.
func candidates(within *plan.Interval, side int, at int64) (start, end place) {
	earliest, latest := reach(within, side)
	return place{Time: eventtime.Add(at, earliest)}, place{Time: eventtime.Add(at, latest+1)}
}

// An intervalTask keeps each row until the watermark has passed the last instant at which a partner could come.
type intervalTask struct {
	*task
	late     *stream.Output[operator.Keyed]
	rejecter *operator.Rejecter[row.Row]
	// moments has the state of format 1, and hasMoments says that there may be some left.
	moments    [2]*stream.MapState[int64, moment]
	hasMoments bool
}

// moment is how format 1 stored the records of one side, key and event time.
type moment struct {
	Rows    []row.Packed `cbor:"rows"`
	Matched bool         `cbor:"matched,omitempty"`
}

func newIntervalTask(s *stream.Setup, w operator.Wiring, shared *task, l layout.Layout) *intervalTask {
	t := &intervalTask{
		task: shared, late: stream.LateOutput[operator.Keyed](s), rejecter: operator.NewRejecter[row.Row](s, w, false),
		hasMoments: l.FromFormat1(),
	}
	for i, name := range []string{"own", "other"} {
		t.moments[i] = stream.MapOf[int64, moment](s, name)
	}
	stream.OnTimer(s, t.expire)
	return t
}

func (t *intervalTask) handlers() (onLeft, onRight stream.Func[operator.Keyed, row.Row]) {
	return t.timely(t.sides[0]), t.timely(t.sides[1])
}

var errTooFar = errors.New("its event time and the join's interval reach past the year 2261")

func (t *intervalTask) timely(own *side) stream.Func[operator.Keyed, row.Row] {
	handle := t.handler(own)
	_, wait := reach(t.op.Interval, own.index)
	return func(ctx *context, r operator.Keyed) error {
		switch deadline := eventtime.Add(operator.TimeOf(ctx), wait); {
		case r.Late || ctx.IsLate():
			t.late.Emit(r)
			return nil
		case deadline == eventtime.End-1:
			return t.rejecter.Reject(ctx, r.Row, r.Whole(), errTooFar)
		default:
			t.migrate()
			ctx.SetTimer(eventtime.ToTime(deadline))
			return handle(ctx, r)
		}
	}
}

func (t *intervalTask) expire(ctx *context, deadline time.Time) error {
	t.migrate()
	for _, own := range t.sides {
		_, wait := reach(t.op.Interval, own.index)
		at := eventtime.Add(deadline.UnixNano(), -wait)
		for expired, e := range own.rows.Range(place{Time: at}, place{Time: at + 1}) {
			own.rows.Delete(expired)
			t.emitAlone(ctx, own, e, row.Insert)
		}
	}
	return nil
}

// migrate moves what the current key has of format 1. Its timers are the same in both.
func (t *intervalTask) migrate() {
	if !t.hasMoments {
		return
	}
	for i, moments := range t.moments {
		for at, m := range moments.All() {
			for _, stored := range m.Rows {
				t.sides[i].rows.Update(place{at, operator.IDOf(stored.Bytes())}, func(e *entry) {
					*e = entry{Row: stored, Count: e.Count + 1, Time: at, Partners: present(m.Matched)}
				})
			}
			moments.Delete(at)
		}
	}
}

package aggregate

import (
	"cmp"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// running is the state of one key of an aggregate without a window. Its fields are part of the stored format.
type running struct {
	Totals group `cbor:"totals"`
	// Latest is the greatest event time so far or, where there is none, the number of rows that have arrived.
	Latest int64 `cbor:"latest"`
	// Timer is when the key's timer is due, and zero if it has none.
	Timer int64 `cbor:"timer"`
}

// runningTask is an aggregate without a window. All its groups are in pane 0.
type runningTask struct {
	*step
	summarizer
	in    keyed
	ttl   time.Duration
	state *stream.ValueState[running]
	// publisher is nil where each row adds one with its key's result.
	publisher *publisher
	rejecter  *operator.Rejecter[row.Row]
	// width is above every slot that there has been.
	width int
	// current is a field because its address escapes.
	current running
}

func buildRunning(s *step, op *plan.Aggregate) operator.Outputs {
	input := s.input()
	in := operator.ByKey(input)
	out := stream.Process(in, s.Name, func(setup *stream.Setup) stream.Func[operator.Keyed, row.Row] {
		l := s.Stored.In(setup)
		t := &runningTask{step: s, in: in, ttl: op.TTL, width: l.Width(aggregateList)}
		var options []stream.StateOption
		if t.ttl > 0 && !s.Timed {
			options = append(options, stream.TTL(t.ttl))
			stream.OnProcessingTimer(setup, t.sweep)
		}
		t.state, t.summarizer = stream.Value[running](setup, runningState, options...), s.start(l, s.functions(setup))
		if t.ttl > 0 && s.Timed {
			stream.OnTimer(setup, t.expire)
		}
		// Whether results are a table may be edited, so the states for that are always declared.
		publisher := newPublisher(s, setup, in, &t.summarizer, t.revisit)
		t.rejecter = publisher.rejecter
		if !op.Running {
			t.publisher = publisher
		}
		return t.add
	}, s.Stored.Option())
	return operator.Outputs{Main: out, Bad: operator.BadOf(input, out)}
}

func (t *runningTask) add(ctx *context, r operator.Keyed) error {
	state, at := &t.current, operator.TimeOf(ctx)
	var found bool
	*state, found = t.state.Get()
	mayExpire := found && t.Timed && t.ttl > 0
	if mayExpire && at > t.lastAlive(state) {
		if err := t.forget(ctx, state); err != nil {
			return err
		}
		found = false
	}
	place := at
	if !t.Timed && !t.changes() {
		place = state.Latest + 1
	}
	state.Latest = max(state.Latest, place)
	if !found {
		state.Latest = place
	}
	t.open(&state.Totals, 0)
	t.totals.add(&state.Totals, r.Values, place, r.Change.Sign())
	t.watch(ctx, state)
	if t.publisher != nil {
		t.publisher.touch(&state.Totals, r.Key, 0)
	}
	t.state.Set(*state)
	if t.publisher != nil {
		return nil
	}
	failed := t.results(&state.Totals, spot{key: r.Key, time: at}, func(values []row.Value) {
		ctx.Emit(row.Row{Values: values, Late: r.Late, Watermark: r.Watermark})
	})
	return failed.reject(ctx, t.rejecter)
}

func (t *runningTask) revisit(_ *context, key row.Key, _ int64, visit func(*group, spot) (keep bool)) {
	state := &t.current
	var found bool
	*state, found = t.state.Get()
	if !found {
		return
	}
	t.open(&state.Totals, 0)
	if visit(&state.Totals, t.spotOf(key, state)) {
		t.state.Set(*state)
	} else {
		t.state.Clear()
	}
}

func (t *runningTask) spotOf(key row.Key, state *running) spot {
	if t.Timed {
		return spot{key: key, time: state.Latest}
	}
	return spot{key: key, time: eventtime.None}
}

// lastAlive returns the last instant at which a key has not expired.
func (t *runningTask) lastAlive(state *running) int64 { return eventtime.Add(state.Latest, t.ttl-1) }

// watch keeps one timer for each key that needs one, which is moved on only when it fires.
// In event time the state's own TTL would count from the last row to arrive, which need not be the latest.
func (t *runningTask) watch(ctx *context, state *running) {
	switch {
	case t.ttl == 0:
		state.Timer = 0
	case state.Timer != 0:
	case t.Timed:
		state.Timer = cmp.Or(t.lastAlive(state), 1)
		ctx.SetTimer(eventtime.ToTime(state.Timer))
	case state.Totals.spilled():
		state.Timer = eventtime.Add(ctx.Now().UnixNano(), t.ttl)
		ctx.SetProcessingTimer(eventtime.ToTime(state.Timer))
	}
}

func (t *runningTask) expire(ctx *context, at time.Time) error {
	state := &t.current
	var found bool
	*state, found = t.state.Get()
	if !found {
		return nil
	}
	if t.lastAlive(state) <= at.UnixNano() {
		err := t.forget(ctx, state)
		t.state.Clear()
		return err
	}
	state.Timer = 0
	t.watch(ctx, state)
	t.state.Set(*state)
	return nil
}

// forget empties a key's state. The result that it has given stands.
func (t *runningTask) forget(ctx *context, state *running) (err error) {
	g := &state.Totals
	isPublished := t.publisher != nil && g.Shown != nil
	if isPublished && (g.Shown.Touched || g.Shown.Doubtful) {
		t.open(g, 0)
		err = t.publisher.settle(ctx, g, t.spotOf(t.in.Key(ctx), state))
	}
	t.freeGroup(&state.Totals)
	state.Totals = group{}
	return err
}

// sweep removes what a key has spilled, once the clock has let its state expire.
func (t *runningTask) sweep(ctx *context, _ time.Time) error {
	if _, alive := t.state.Get(); alive {
		ctx.SetProcessingTimer(eventtime.ToTime(eventtime.Add(ctx.Now().UnixNano(), t.ttl)))
		return nil
	}
	for tag := range rankedTag(t.width) {
		t.at(t.home(tag)).Clear()
	}
	return nil
}

package steps

import (
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/formula"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/stream"
)

// matching is what join and lookup share.
type matching struct {
	keys, withKeys keys
	// as holds the one name under which the other side's record appears.
	as []string
}

func newMatching(at check.Place, spec *v1alpha1.JoinKeys, timed Timing) matching {
	m := matching{keys: newKeys(at.Field("key"), spec.Key, 1, formula.Options{Timed: timed.In}), as: []string{string(spec.With)}}
	switch {
	case len(spec.WithKey) == 0:
		m.withKeys = newKeys(at.Field("key"), spec.Key, 1, formula.Options{Timed: timed.With})
	case len(spec.WithKey) != len(spec.Key):
		at.Field("withKey").Fail("it has %d entries and key has %d, but they are compared one by one", len(spec.WithKey), len(spec.Key))
	default:
		m.withKeys = newKeys(at.Field("withKey"), spec.WithKey, 1, formula.Options{Timed: timed.With})
	}
	return m
}

func (m matching) reads(wanted row.Selection) row.Selection {
	return wanted.Except(m.as...).And(readsOf(m.keys...))
}

func (m matching) readsWith() row.Selection { return readsOf(m.withKeys...).And(row.All()) }

func (m matching) pair(b *row.Builder, own row.Row, other row.Value) row.Row {
	return b.With(own, m.as, []row.Value{other})
}

type join struct {
	matching
	within time.Duration
	left   bool
}

// moment is the records of one side, key and event time, which all have the same partners.
type moment struct {
	Rows    []row.Row `cbor:"rows"`
	Matched bool      `cbor:"matched,omitempty"`
}

func newJoin(at check.Place, spec *v1alpha1.JoinStep, timed Timing) Step {
	j := &join{
		matching: newMatching(at, &spec.JoinKeys, timed),
		within:   at.Field("within").Duration(spec.Within),
		left:     at.Field("type").OneOf(spec.Type, "Inner", "Left") == "Left",
	}
	at.Field("within").Require(string(spec.Within))
	if j.within > maxWindow {
		at.Field("within").Fail("%s is longer than the limit of 100 years", spec.Within)
	}
	if !timed.In || !timed.With {
		at.Fail(needsEventTime)
	}
	return Step{HasLate: true, Build: j.build, ReadsWith: j.readsWith(), Reads: func(wanted row.Selection) row.Selection {
		return j.reads(wanted).And(row.All())
	}}
}

func (j *join) build(w Wiring) Outputs {
	own, other := withKeys(w, w.In, "input", j.keys, !j.left), withKeys(w, w.With, "with", j.withKeys, true)
	kind, lag := "inner", time.Duration(0)
	if j.left {
		kind, lag = "left", j.within
	}
	out := stream.CoProcess(byKey(own), byKey(other), w.Name, func(s *stream.Setup) (onOwn, onOther stream.Func[keyedRow, row.Row]) {
		t := &joinTask{
			join: j, wiring: w, late: stream.LateOutput[keyedRow](s),
			own: stream.MapOf[int64, moment](s, "own"), other: stream.MapOf[int64, moment](s, "other"),
		}
		stream.OnTimer(s, t.expire)
		return t.timely(t.addOwn), t.timely(t.addOther)
	}, stream.Fingerprint(fmt.Sprintf("%s join within %v %v and %v", kind, j.within, j.keys, j.withKeys)), stream.WatermarkLag(lag))
	return Outputs{Main: out, Late: lateRows(w, out), Bad: bad(own, other, out)}
}

// joinTask keeps each record until the watermark has passed the last instant at which a partner could come.
type joinTask struct {
	*join
	wiring     Wiring
	own, other *stream.MapState[int64, moment]
	late       *stream.Output[keyedRow]
	builder    row.Builder
}

var errTooFar = errors.New("its event time and the join's interval reach past the year 2261")

func (t *joinTask) timely(add func(*stream.Context[row.Row], keyedRow)) stream.Func[keyedRow, row.Row] {
	return func(ctx *stream.Context[row.Row], r keyedRow) error {
		switch deadline := eventtime.Add(r.at, t.within); {
		case ctx.IsLate():
			t.late.Emit(r)
		case deadline == eventtime.End-1:
			return reject(t.wiring, ctx, r.record, errTooFar)
		default:
			ctx.SetTimer(eventtime.ToTime(deadline))
			r.record = r.record.Bare()
			add(ctx, r)
		}
		return nil
	}
}

func (t *joinTask) partners(side *stream.MapState[int64, moment], at int64) iter.Seq2[int64, moment] {
	return side.Range(eventtime.Add(at, -t.within), eventtime.Add(at, t.within+1))
}

func (t *joinTask) addOwn(ctx *stream.Context[row.Row], r keyedRow) {
	matched := false
	for at, partners := range t.partners(t.other, r.at) {
		matched = true
		for _, partner := range partners.Rows {
			ctx.EmitAt(t.pair(&t.builder, r.record, partner.Object()), eventtime.ToTime(max(at, r.at)))
		}
	}
	t.own.Update(r.at, func(m *moment) { m.Rows, m.Matched = append(m.Rows, r.record), m.Matched || matched })
}

func (t *joinTask) addOther(ctx *stream.Context[row.Row], r keyedRow) {
	var object row.Value
	for at, partners := range t.partners(t.own, r.at) {
		if object.IsNull() {
			object = r.record.Object()
		}
		for _, partner := range partners.Rows {
			ctx.EmitAt(t.pair(&t.builder, partner, object), eventtime.ToTime(max(at, r.at)))
		}
		if t.left && !partners.Matched {
			partners.Matched = true
			t.own.Set(at, partners)
		}
	}
	t.other.Update(r.at, func(m *moment) { m.Rows = append(m.Rows, r.record) })
}

func (t *joinTask) expire(ctx *stream.Context[row.Row], deadline time.Time) error {
	at := deadline.Add(-t.within)
	if t.left {
		if expired, _ := t.own.Get(at.UnixNano()); !expired.Matched {
			for _, r := range expired.Rows {
				ctx.EmitAt(t.pair(&t.builder, r, row.Value{}), at)
			}
		}
	}
	t.own.Delete(at.UnixNano())
	t.other.Delete(at.UnixNano())
	return nil
}

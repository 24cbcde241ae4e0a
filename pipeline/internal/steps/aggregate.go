package steps

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/formula"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/stream"
)

type aggregate struct {
	keys keys
	// keyNames has each key's name in a result, or "" if it has none. keyFields has the name that formulas know it by.
	keyNames, keyFields []string
	accumulators        accumulators
	names               []string
	formulas            []*formula.Formula
	// ordered says that an aggregate needs records themselves, to settle ties.
	ordered bool
	timed   bool
	windows stream.Windows
	ttl     time.Duration
}

func newAggregate(at check.Place, spec *v1alpha1.AggregateStep, options formula.Options) Step {
	a := &aggregate{keys: newKeys(at.Field("key"), spec.Key, 0, options), timed: options.Timed, ttl: at.Field("ttl").Positive(spec.TTL)}
	group, build := &formula.Group{Keys: a.keys}, a.buildRunning
	if spec.Window != nil {
		a.windows, group.Bounds, build = newWindows(at.Field("window"), spec.Window, a.timed), boundNames, a.buildWindowed
		if spec.TTL != "" {
			at.Field("ttl").Fail("a window frees its state when it closes, so only an aggregate without one takes a ttl")
		}
	}
	options.Group = group
	at.Field("fields").Count(len(spec.Fields), 1, 256)
	a.names, a.formulas = at.Field("fields").Formulas(spec.Fields, spec.Order, options)
	a.accumulators = newAccumulators(group.Aggregates)
	a.nameKeys(at, group.Bounds)

	reads := readsOf(a.keys...)
	for _, acc := range a.accumulators {
		reads = reads.And(acc.Argument.Reads)
		a.ordered = a.ordered || a.timed && acc.ranking.limit > 0
	}
	if a.ordered {
		reads = reads.And(row.All())
	}
	return Step{Reads: func(row.Selection) row.Selection { return reads }, Build: build, HasLate: spec.Window != nil}
}

// nameKeys gives each key that is a field path its last name, unless the window's bound or a field that repeats the key has it.
func (a *aggregate) nameKeys(at check.Place, bounds []string) {
	for i, key := range a.keys {
		name := key.Name
		if slices.Contains(bounds, name) || slices.ContainsFunc(a.formulas, func(f *formula.Formula) bool { return f.Text == key.Text }) &&
			(slices.Contains(a.keyNames, name) || slices.Contains(a.names, name)) {
			name = ""
		}
		if name != "" && (slices.Contains(a.keyNames, name) || slices.Contains(a.names, name)) {
			at.Field("key").Index(i).Fail("the result would have two fields named %q; name this key in fields, as in other: %s", name, key.Text)
		}
		a.keyNames, a.keyFields = append(a.keyNames, name), append(a.keyFields, formula.KeyField(key))
	}
	for _, name := range bounds {
		if slices.Contains(a.names, name) {
			at.Field("fields").Field(name).Fail("the window adds a field of that name; choose another")
		}
	}
}

// fingerprint leaves out the result's fields, which may be renamed and recombined freely. [Presenter] reads it back.
func (a *aggregate) fingerprint() stream.StepOption {
	texts := make([]string, len(a.accumulators))
	for i, acc := range a.accumulators {
		texts[i] = acc.Text
	}
	return stream.Fingerprint(a.keys.String() + " of [" + strings.Join(texts, ", ") + "]")
}

// input adds the helper step that turns records into keys and arguments.
func (a *aggregate) input(w Wiring) stream.Stream[keyedRow] {
	return perRow(w, w.In, w.Name+".input", func(ctx *stream.Context[keyedRow], b *row.Builder, r row.Row) (err error) {
		out := keyedRow{at: timeOf(ctx)}
		if out.key, _, err = a.keys.of(r, out.at); err != nil {
			return err
		}
		for i := range a.accumulators {
			v, err := a.accumulators[i].prepare(r, out.at)
			if err != nil {
				return err
			}
			b.Add("", v)
		}
		out.values = b.Row(connectors.Origin{})
		if a.ordered || w.LateRead {
			out.record = r
		}
		ctx.Emit(out)
		return nil
	})
}

// closed is the totals of a window that has ended.
type closed struct{ Totals totals }

// Immutable spares the totals a deep copy, since nothing changes them any more.
func (closed) Immutable() {}

func (a *aggregate) buildWindowed(w Wiring) Outputs {
	input := a.input(w)
	results := stream.Aggregate(byKey(input), w.Name, a.windows, stream.Aggregator[keyedRow, totals, closed]{
		Add:    a.accumulators.add,
		Merge:  a.accumulators.merge,
		Result: func(t *totals) closed { return closed{*t} },
	}, a.fingerprint())
	out := stream.Process(results, w.Name+".output", func(*stream.Setup) stream.Func[stream.Windowed[row.Key, closed], row.Row] {
		var b row.Builder
		return func(ctx *stream.Context[row.Row], result stream.Windowed[row.Key, closed]) error {
			return a.emit(w, ctx, &b, result.Key, boundsOf(result.Start, result.End), &result.Value.Totals)
		}
	})
	return Outputs{Main: out, Late: lateRows(w, results), Bad: bad(input, results, out)}
}

// running is the state of one key of an aggregate without a window.
type running struct {
	Totals totals `cbor:"totals"`
	// Latest is the greatest event time so far or, where there is none, the number of records.
	Latest int64 `cbor:"latest"`
	// Timer is when the key's timer is due, and zero if it has none.
	Timer int64 `cbor:"timer,omitempty"`
}

func (a *aggregate) buildRunning(w Wiring) Outputs {
	input := a.input(w)
	keyed := byKey(input)
	out := stream.Process(keyed, w.Name, func(s *stream.Setup) stream.Func[keyedRow, row.Row] {
		var options []stream.StateOption
		if a.ttl > 0 && !a.timed {
			options = append(options, stream.TTL(a.ttl))
		}
		state := stream.Value[running](s, "totals", options...)
		// The state's own TTL would count from the last record to arrive, which need not be the latest.
		stream.OnTimer(s, func(ctx *stream.Context[row.Row], at time.Time) error {
			current, _ := state.Get()
			if a.ttl > 0 && lastAlive(current.Latest, a.ttl) <= at.UnixNano() {
				state.Clear()
			} else {
				a.setTimer(ctx, &current)
				state.Set(current)
			}
			return nil
		})
		var b row.Builder
		return func(ctx *stream.Context[row.Row], r keyedRow) error {
			current, found := state.Get()
			if !a.timed {
				r.at = current.Latest + 1
			}
			if !found || a.timed && a.ttl > 0 && r.at > lastAlive(current.Latest, a.ttl) {
				current = running{Latest: r.at, Timer: current.Timer}
			}
			current.Latest = max(current.Latest, r.at)
			a.accumulators.add(&current.Totals, r)
			if current.Timer == 0 {
				a.setTimer(ctx, &current)
			}
			state.Set(current)
			return a.emit(w, ctx, &b, r.key, nil, &current.Totals)
		}
	}, stream.Fingerprint("running on "+clockName(a.timed)), a.fingerprint())
	return Outputs{Main: out, Bad: bad(input, out)}
}

// setTimer keeps one timer for each key, which is moved on only when it fires.
func (a *aggregate) setTimer(ctx *stream.Context[row.Row], state *running) {
	if state.Timer = 0; a.timed && a.ttl > 0 {
		state.Timer = cmp.Or(lastAlive(state.Latest, a.ttl), 1)
		ctx.SetTimer(eventtime.ToTime(state.Timer))
	}
}

// lastAlive returns the last instant at which something from that time has not expired.
func lastAlive(at int64, ttl time.Duration) int64 { return eventtime.Add(at, ttl-1) }

func clockName(timed bool) string {
	if timed {
		return "event time"
	}
	return "processing time"
}

func (a *aggregate) emit(w Wiring, ctx *stream.Context[row.Row], b *row.Builder, key row.Key, bounds []row.Value, t *totals) error {
	keyValues := key.Values(len(a.keys))
	var space [8]row.Value
	values, err := a.evalFields(space[:0], b, keyValues, bounds, t, timeOf(ctx))
	b.Reset()
	for i, name := range a.keyNames {
		if name != "" {
			b.Add(name, keyValues[i])
		}
	}
	for i, bound := range bounds {
		b.Add(boundNames[i], bound)
	}
	if err != nil {
		return reject(w, ctx, b.Row(connectors.Origin{}), err)
	}
	for i, name := range a.names {
		b.Add(name, values[i])
	}
	ctx.Emit(b.Row(connectors.Origin{}))
	return nil
}

// evalFields evaluates the result's fields against the row that [formula.Group] describes.
func (a *aggregate) evalFields(dst []row.Value, b *row.Builder, keyValues, bounds []row.Value, t *totals, at int64) ([]row.Value, error) {
	for i := range a.accumulators {
		v, err := a.accumulators[i].result(&t.Parts[i])
		if err != nil {
			return nil, err
		}
		b.Add(a.accumulators[i].Text, v)
	}
	for i, v := range keyValues {
		b.Add(a.keyFields[i], v)
	}
	for i, bound := range bounds {
		b.Add(boundNames[i], bound)
	}
	return evalAll(dst, a.formulas, b.Row(connectors.Origin{}), at)
}

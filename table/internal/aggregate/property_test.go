package aggregate

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/timegrid"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

const listLimit = 25

var everyCall = []plan.AggregateCall{
	{Function: plan.Count}, {Function: plan.Count, Argument: n}, {Function: plan.Sum, Argument: n},
	{Function: plan.Min, Argument: n}, {Function: plan.Max, Argument: s}, {Function: plan.Stddev, Argument: n},
	{Function: plan.First, Argument: n}, {Function: plan.Last, Argument: n},
	{Function: plan.Collect, Argument: s, Limit: listLimit}, {Function: plan.Count, Argument: s, Distinct: true},
	{Function: plan.Sum, Argument: n, Distinct: true}, {Function: plan.ApproxCountDistinct, Argument: n},
	{Function: plan.Percentile, Argument: n, Fraction: 1},
}

// naiveCalls gives the results of everyCall.
func naiveCalls(rows []row.Row) []row.Value {
	rows = slices.SortedFunc(slices.Values(rows), inOrder)
	var numbers, texts []row.Value
	for _, r := range rows {
		if texts = append(texts, r.Values[2]); !r.Values[1].IsNull() {
			numbers = append(numbers, r.Values[1])
		}
	}
	count := func(values []row.Value) row.Value { return row.OfInt(int64(len(values))) }
	sorted := func(values []row.Value) []row.Value { return slices.SortedFunc(slices.Values(values), row.Compare) }
	var sum, least, first, last, distinctSum, greatest row.Value
	distinct := slices.Compact(sorted(numbers))
	if len(numbers) > 0 {
		sum, distinctSum = row.OfDouble(floatOf(naiveSum(numbers))), row.OfDouble(floatOf(naiveSum(distinct)))
		least, first, last = distinct[0], numbers[0], numbers[len(numbers)-1]
		greatest = row.OfDouble(valueOfBin(binOf(distinct[len(distinct)-1].Float())))
	}
	return []row.Value{
		count(texts), count(numbers), sum, least, slices.MaxFunc(texts, row.Compare), naiveDeviation(numbers), first, last,
		row.OfArray(texts[:min(len(texts), listLimit)]), count(slices.Compact(sorted(texts))),
		distinctSum, count(distinct), greatest,
	}
}

func inOrder(a, b row.Row) int {
	if a.Time != b.Time {
		return cmp.Compare(a.Time, b.Time)
	}
	return strings.Compare(lineOf(a.Values...), lineOf(b.Values...))
}

func floatOf(r *big.Rat) float64 { f, _ := r.Float64(); return f }

func naiveSum(numbers []row.Value) *big.Rat {
	sum := new(big.Rat)
	for _, v := range numbers {
		sum.Add(sum, new(big.Rat).SetFloat64(v.Float()))
	}
	return sum
}

func naiveDeviation(numbers []row.Value) row.Value {
	if len(numbers) < 2 {
		return row.Value{}
	}
	mean, squares := naiveSum(numbers), new(big.Rat)
	mean.Quo(mean, big.NewRat(int64(len(numbers)), 1))
	for _, v := range numbers {
		distance := new(big.Rat).SetFloat64(v.Float())
		distance.Sub(distance, mean)
		squares.Add(squares, distance.Mul(distance, distance))
	}
	variance := new(big.Float).SetPrec(200).SetRat(squares.Quo(squares, big.NewRat(int64(len(numbers)-1), 1)))
	root, _ := variance.Sqrt(variance).Float64()
	return row.OfDouble(root)
}

// naiveWindows returns the windows that hold some of a key's rows, and one without bounds if w is nil.
func naiveWindows(w *plan.Window, rows []row.Row) map[timegrid.Span][]row.Row {
	if w == nil {
		return map[timegrid.Span][]row.Row{{}: rows}
	}
	windows, size, every := map[timegrid.Span][]row.Row{}, int64(w.Size.Time), int64(w.Every.Time)
	var session timegrid.Span
	for _, r := range slices.SortedFunc(slices.Values(rows), inOrder) {
		if w.Kind != plan.Session {
			for start := r.Time - r.Time%every; start+size > r.Time; start -= every {
				span := timegrid.Span{Start: start, End: start + size}
				windows[span] = append(windows[span], r)
			}
			continue
		}
		var members []row.Row
		if r.Time < session.End {
			members = windows[session]
			delete(windows, session)
		} else {
			session.Start = r.Time
		}
		session.End = min(r.Time+size, session.Start+int64(cmp.Or(w.MaxDuration, time.Hour)))
		windows[session] = append(members, r)
	}
	return windows
}

func naiveResults(op plan.Op, w *plan.Window, live []row.Row) (lines []string) {
	byKey := map[row.Value][]row.Row{}
	for _, r := range live {
		byKey[r.Values[0]] = append(byKey[r.Values[0]], r)
	}
	for key, all := range byKey {
		for span, rows := range naiveWindows(w, all) {
			bounds := appendBounds(nil, w, spot{window: span})
			if _, isAggregate := op.(*plan.Aggregate); isAggregate {
				lines = append(lines, lineOf(slices.Concat([]row.Value{key}, bounds, naiveCalls(rows))...))
				continue
			}
			rows = slices.DeleteFunc(rows, func(r row.Row) bool { return r.Values[1].IsNull() })
			slices.SortStableFunc(rows, func(a, b row.Row) int { return row.Compare(b.Values[1], a.Values[1]) })
			for i, r := range rows[:min(len(rows), listLimit)] {
				lines = append(lines, lineOf(slices.Concat(r.Values, bounds, []row.Value{row.OfInt(int64(i + 1))})...))
			}
		}
	}
	return slices.Sorted(slices.Values(lines))
}

// randomRow has text so long that bags spill, and that over rows which are only added does not differ early.
// Its floats add up exactly unless rows change.
func randomRow(random *rand.Rand, second int, changes bool) row.Row {
	number, text := row.OfInt(random.Int64N(9)-2), strings.Repeat("x", 1500)+fmt.Sprint(random.IntN(60))
	switch choice := random.IntN(8); {
	case choice == 0:
		number = row.Value{}
	case choice == 1 && changes:
		number = row.OfDouble(math.Pow(10, float64(random.IntN(30)-16)) / 3)
	case choice == 1:
		number = row.OfDouble(float64(random.IntN(9)) + 0.25)
	}
	if changes {
		text = fmt.Sprint(random.IntN(60)) + text[:1500]
	}
	return rowOf(second, string(rune('a'+random.IntN(7)/6)), number, text)
}

func TestResultsEqualThoseOfPlainLoops(t *testing.T) {
	const second = time.Second
	with := func(w *plan.Window, edit func(*plan.Window)) *plan.Window { edit(w); return w }
	for name, w := range map[string]*plan.Window{
		"no window": nil,
		"tumbling":  windowOf(plan.Tumbling, 40*second, 40*second),
		"few panes": windowOf(plan.Sliding, 45*second, 20*second),
		"rolling":   windowOf(plan.Sliding, 33*second, 3*second),
		"sessions":  windowOf(plan.Session, 3*second, 3*second),
		"capped":    with(windowOf(plan.Session, 3*second, 3*second), func(w *plan.Window) { w.MaxDuration = 40 * second }),
		"late":      with(windowOf(plan.Sliding, 40*second, 20*second), func(w *plan.Window) { w.Lateness = 30 * second }),
		"early":     with(windowOf(plan.Tumbling, 40*second, 40*second), func(w *plan.Window) { w.EmitEvery = second }),
	} {
		ops := map[string]plan.Op{"aggregate": byKey(w, everyCall...)}
		if w != nil {
			ops["topN"] = &plan.WindowTopN{Key: []*expr.Expr{k}, Window: w, By: n, Limit: listLimit, Columns: plan.AllOf(schema)}
		}
		for kind, op := range ops {
			for seed, changes := range []bool{false, true} {
				if w == nil || w.Check(plan.Properties{Changes: changes}) == nil {
					t.Run(fmt.Sprintf("%s/%s/changes=%v", name, kind, changes), func(t *testing.T) {
						runRandomly(t, job{op: op, changes: changes}, w, rand.New(rand.NewPCG(uint64(seed), uint64(len(name)))))
					})
				}
			}
		}
	}
}

// runRandomly pushes rounds of changes in any order, with restores between them.
func runRandomly(t *testing.T, j job, w *plan.Window, random *rand.Rand) {
	h, results := streamtest.New(t, j.define), table{}
	var live []row.Row
	check := func() {
		wantLines(t, slices.Sorted(slices.Values(results.update(t, h))), naiveResults(j.op, w, live)...)
	}
	for round := range 5 {
		earliest := 100 + 15*round
		h.AdvanceWatermark(time.Unix(int64(earliest), -1))
		if w != nil {
			earliest -= int(w.Lateness / time.Second)
		}
		var batch []row.Row
		for range 40 {
			r := randomRow(random, earliest+random.IntN(40), j.changes)
			batch, live = append(batch, r), append(live, r)
			if at := random.IntN(3 * len(live)); j.changes && at < len(live) && live[at].Time >= int64(earliest)*1e9 {
				batch, live = append(batch, removalOf(live[at])), slices.Delete(live, at, at+1)
			}
		}
		random.Shuffle(len(batch), func(i, j int) { batch[i], batch[j] = batch[j], batch[i] })
		for part := range slices.Chunk(batch, 1+random.IntN(20)) {
			push(h, part...)
			h.AdvanceClock(400 * time.Millisecond)
		}
		if w == nil || round == 3 {
			h.Rescale(2 - round%2)
		}
		if w == nil {
			check()
		}
	}
	if w == nil && j.changes {
		for i, r := range live {
			live[i] = removalOf(r)
		}
		push(h, live...)
		live = nil
	}
	h.AdvanceClock(time.Minute)
	h.Finish()
	check()
	if left := h.Entries("s"); left > 0 && (w != nil || j.changes) {
		t.Errorf("%d entries of state are left", left)
	}
}

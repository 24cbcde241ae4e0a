package aggregate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var (
	counting      = plan.AggregateCall{Function: plan.Count}
	summing       = plan.AggregateCall{Function: plan.Sum, Argument: n}
	distinctTexts = plan.AggregateCall{Function: plan.Count, Argument: s, Distinct: true}
)

func numbered(second int, number int64) row.Row { return rowOf(second, "a", row.OfInt(number), "") }

// manyTexts returns rows with so many texts that a set of them spills.
func manyTexts(second, from int) (rows []row.Row) {
	for i := range 1000 {
		rows = append(rows, rowOf(second, "a", row.OfInt(1), fmt.Sprint(from+i)))
	}
	return rows
}

// warned returns whether a warning with that reason has been given since.
func warned(t *testing.T, reason string) func() bool {
	log := warning.Open(func(warning.Warning) {})
	t.Cleanup(log.Close)
	return func() bool {
		return slices.ContainsFunc(log.Latest(), func(w warning.Warning) bool { return w.Reason == reason })
	}
}

func TestABatchIsNetted(t *testing.T) {
	h := streamtest.New(t, job{op: byKey(nil, summing), changes: true}.define)
	push(h, numbered(1, 1), numbered(2, 2))
	push(h, numbered(3, 4), removalOf(numbered(3, 4)))
	push(h, removalOf(numbered(1, 1)), numbered(4, 8))
	push(h, removalOf(numbered(2, 2)), removalOf(numbered(4, 8)))
	wantLines(t, changes(h), `+I["a",3]`, `-U["a",3]`, `+U["a",10]`, `-D["a",10]`)
}

func TestWhatIsOwedAtACheckpointIsDropped(t *testing.T) {
	hasWarned := warned(t, "UnmatchedRemovals")
	h := streamtest.New(t, job{op: byKey(nil, counting, plan.AggregateCall{Function: plan.Min, Argument: n}), changes: true}.define)
	push(h, removalOf(numbered(1, 1)))
	push(h, numbered(1, 1))
	if h.Snapshot(); hasWarned() {
		t.Error("a removal that came early was warned of")
	}
	push(h, removalOf(numbered(1, 1)))
	if left := h.Entries("s"); left > 0 || !hasWarned() {
		t.Errorf("%d entries are left, and a warning was given: %v", left, hasWarned())
	}
	push(h, numbered(1, 1))
	wantLines(t, changes(h), `+I["a",1,1]`)
}

func TestAFailureCountsOnlyIfItLasts(t *testing.T) {
	h := streamtest.New(t, job{op: byKey(nil, plan.AggregateCall{Function: plan.Max, Argument: n}), changes: true}.define)
	text := rowOf(1, "a", row.OfString("n/a"), "")
	for _, r := range []row.Row{numbered(1, 1), text, removalOf(text)} {
		push(h, r)
	}
	h.Snapshot()
	push(h, text)
	h.Snapshot()
	h.Snapshot()
	wantLines(t, changes(h), `+I["a",1]`, `-D["a",1]`, `+I["a",1]`, `-D["a",1]`)
	bad := streamtest.Take[stream.BadRecord](h, "bad")
	if len(bad) != 1 || string(bad[0].Data) != `{"k":"a"}` || !strings.Contains(bad[0].Error, "max(n) has no result") {
		t.Errorf("the bad records are %q", bad)
	}
}

func TestATTLAlsoFreesWhatHasSpilled(t *testing.T) {
	for _, untimed := range []bool{false, true} {
		op := byKey(nil, distinctTexts)
		op.TTL = time.Minute
		h := streamtest.New(t, job{op: op, untimed: untimed}.define)
		push(h, manyTexts(1, 0)...)
		if h.AdvanceClock(3 * time.Minute); !untimed {
			h.AdvanceWatermark(time.Unix(180, 0))
		}
		if left := h.Entries("s"); left > 0 {
			t.Errorf("%d entries are left when untimed is %v", left, untimed)
		}
		push(h, manyTexts(200, 500)...)
		wantLines(t, table{}.update(t, h), `["a",1000]`, `["a",1000]`)
	}
}

func TestALargeSetIsCountedAtItsEnd(t *testing.T) {
	for _, w := range []*plan.Window{
		windowOf(plan.Sliding, time.Minute, 30*time.Second), windowOf(plan.Sliding, time.Minute, 10*time.Second),
		windowOf(plan.Session, 8*time.Second, 8*time.Second),
	} {
		op := byKey(w, distinctTexts)
		op.Columns = op.Columns[3:]
		h := streamtest.New(t, job{op: op}.define)
		for from := 0; from < 5000; from += 800 {
			push(h, slices.Concat(manyTexts(1, from), manyTexts(11, from+100))...)
		}
		h.Rescale(2)
		push(h, manyTexts(6, 0)...)
		h.Finish()
		if got := changes(h); !slices.Contains(got, "+I[5900]") || h.Entries("s") > 0 {
			t.Errorf("%v gave %q and left %d entries, want 5900 and none", w, got, h.Entries("s"))
		}
	}
}

func TestAnEditKeepsTheOtherAggregates(t *testing.T) {
	for _, w := range []*plan.Window{
		windowOf(plan.Tumbling, time.Hour, time.Hour), windowOf(plan.Sliding, time.Hour, 10*time.Minute),
	} {
		h := streamtest.New(t, job{op: byKey(w, distinctTexts, counting)}.define)
		push(h, manyTexts(1, 0)...)
		for _, calls := range [][]plan.AggregateCall{{counting, summing}, {distinctTexts, summing, counting}} {
			h = testenv.Must(streamtest.Restore(t, h.Snapshot(), job{op: byKey(w, calls...)}.define))(t)
			push(h, numbered(700, 5))
		}
		h.Finish()
		const want = `+I["a","1970-01-01T00:00:00Z","1970-01-01T01:00:00Z",1,10,1002]`
		if got := changes(h); !slices.Contains(got, want) || h.Entries("s") > 0 {
			t.Errorf("%v gave %q and left %d entries, want %s and none", w, got, h.Entries("s"), want)
		}
	}
}

func TestHowResultsAreGivenMayBeEdited(t *testing.T) {
	early := windowOf(plan.Tumbling, time.Hour, time.Hour)
	early.EmitEvery = time.Second
	running, expiring := byKey(nil, summing), byKey(nil, summing)
	running.Running, expiring.TTL = true, time.Hour
	for _, ops := range [][2]*plan.Aggregate{
		{byKey(windowOf(plan.Tumbling, time.Hour, time.Hour), summing), byKey(early, summing)}, {running, expiring},
	} {
		for first := range ops {
			h := streamtest.New(t, job{op: ops[first]}.define)
			push(h, numbered(1, 1))
			h.AdvanceClock(time.Minute)
			h = testenv.Must(streamtest.Restore(t, h.Snapshot(), job{op: ops[1-first]}.define))(t)
			push(h, numbered(2, 2))
			h.Finish()
			if got := changes(h); len(got) != 1 || !strings.HasPrefix(got[0], "+I") || !strings.HasSuffix(got[0], ",3]") {
				t.Errorf("after %+v came %q, want the sum 3", ops[first], got)
			}
		}
	}
}

func TestEarlyAndLateResults(t *testing.T) {
	w := windowOf(plan.Tumbling, time.Minute, time.Minute)
	w.EmitEvery, w.Lateness = time.Second, 30*time.Second
	op := byKey(w, summing)
	op.Columns = op.Columns[3:]
	h := streamtest.New(t, job{op: op}.define)
	for _, number := range []int64{1, 2} {
		push(h, numbered(1, number))
		push(h, numbered(2, number))
		h.AdvanceClock(5 * time.Second)
	}
	wantLines(t, changes(h), `+I[false,2]`, `-U[false,2]`, `+U[false,6]`)
	for _, watermark := range []int64{60, 90} {
		h.AdvanceWatermark(time.Unix(watermark, 0))
		push(h, numbered(3, 10))
	}
	wantLines(t, changes(h), `-U[false,6]`, `+U[true,6]`, `-U[true,6]`, `+U[true,16]`)
	if late := h.Counts("s").Late; late != 1 {
		t.Errorf("%d rows were dropped as late, want 1", late)
	}
}

func TestTypedResults(t *testing.T) {
	price := *n
	price.Type = types.DecimalOf(20, 2)
	var calls []plan.AggregateCall
	for _, function := range []plan.AggregateFunction{plan.Sum, plan.Avg, plan.Max} {
		calls = append(calls, plan.AggregateCall{Function: function, Argument: &price, Type: function.ResultType(price.Type)})
	}
	for _, changing := range []bool{false, true} {
		h := streamtest.New(t, job{op: byKey(nil, calls...), changes: changing}.define)
		for _, cents := range []int64{10, 20, math.MaxInt64} {
			push(h, rowOf(1, "a", row.OfDecimal(cents, 2), ""))
			h.Rescale(2)
		}
		wantLines(t, table{}.update(t, h), `["a",92233720368547758.37,30744573456182586.123333,92233720368547758.07]`)
	}
}

func TestALongTypedListKeepsItsKinds(t *testing.T) {
	call := plan.AggregateCall{Function: plan.Collect, Argument: n, Limit: 1000, Type: types.ArrayOf(types.DecimalOf(9, 2))}
	h := streamtest.New(t, job{op: byKey(windowOf(plan.Tumbling, time.Hour, time.Hour), call)}.define)
	var rows []row.Row
	var want []row.Value
	for i := range call.Limit {
		want = append(want, row.OfDecimal(int64(i), 2))
		rows = append(rows, rowOf(i, "a", want[i], ""))
	}
	push(h, rows...)
	h.Finish()
	if got := streamtest.Take[row.Row](h, "out"); len(got) != 1 || got[0].Values[3] != row.OfList(want) {
		t.Errorf("got %.200v", got)
	}
}

func TestSketchesAndExactSumsArePresented(t *testing.T) {
	op := byKey(nil, summing, plan.AggregateCall{Function: plan.Max, Argument: n}, distinctTexts,
		plan.AggregateCall{Function: plan.Percentile, Argument: n}, plan.AggregateCall{Function: plan.ApproxCountDistinct, Argument: n})
	for mode, want := range map[mode]string{onlyAdds: `2`, removesRows: `{"count":2,"values":[-1,0.25]}`} {
		f := functions{keyOf: row.KeyOf, mode: mode, store: &store{}}
		var g running
		var slots []checkpoint.Slot
		for i, call := range op.Calls {
			slots, g.Totals.Parts = append(slots, checkpoint.Slot{Number: i, Meaning: call.Meaning()}), append(g.Totals.Parts, part{Slot: i})
			for _, v := range []row.Value{row.OfDouble(0.25), row.OfInt(-1)} {
				f.of(&call).add(&g.Totals.Parts[i], input{value: v}, 1)
			}
		}
		stored := must(codec.For[running]())
		got := string(must(present(slots, must(codec.ValueJSON(stored.Info, must(stored.Append(nil, &g)))))))
		for _, piece := range []string{`"approxCountDistinct(n)":` + want, `"max(n)":0.25`, `"0.5":-0.37`, `"sum(n)":-0.75`} {
			if !strings.Contains(got, piece) {
				t.Errorf("%s lacks %s", got, piece)
			}
		}
	}
}

func TestAFilterLeavesRowsOutOfOneCall(t *testing.T) {
	filtered := plan.AggregateCall{Function: plan.Count, Filter: &expr.Expr{Op: expr.OpColumn, Index: 1, Text: "n"}}
	h := streamtest.New(t, job{op: byKey(nil, counting, filtered)}.define)
	push(h, rowOf(1, "a", row.OfBool(true), ""), rowOf(1, "a", row.OfBool(false), ""))
	wantLines(t, changes(h), `+I["a",2,1]`)
}

func TestCollectSaysWhenItCutsAListShort(t *testing.T) {
	hasWarned := warned(t, "ListCutShort")
	h := streamtest.New(t, job{op: byKey(nil, plan.AggregateCall{Function: plan.Collect, Argument: n, Limit: 2})}.define)
	for i := range 3 {
		if push(h, numbered(i, 1)); hasWarned() != (i == 2) {
			t.Errorf("with %d values, a warning was given: %v", i+1, hasWarned())
		}
	}
}

func TestPercentilesAreWithinTheirError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, sign := range []float64{1, -1} {
		var p part
		numbers := []float64{0, sign * 1e300, sign * 1e-300}
		for range 9998 {
			numbers = append(numbers, sign*math.Exp(5*random.NormFloat64()))
		}
		for _, number := range numbers {
			percentiles{}.add(&p, input{value: row.OfDouble(number)}, 1)
		}
		slices.Sort(numbers)
		for _, rank := range []int{0, 1, 2500, 5000, 9900, 10000} {
			got, _ := p.More.Bins.percentile(float64(rank) / 10000)
			if want := numbers[rank]; math.Abs(got-want) > 0.005001*math.Abs(want) {
				t.Errorf("number %d is %v, want about %v", rank, got, want)
			}
		}
	}
}

func TestASketchIsNearAndDependsOnItsValuesAlone(t *testing.T) {
	c := cardinality{keyOf: row.KeyOf}
	for _, count := range []int{7, 1000, 3000, 200_000} {
		var whole, merged part
		pieces := make([]part, 3)
		for i := range count {
			c.add(&whole, input{value: row.OfInt(int64(i))}, 1)
			c.add(&pieces[i*i%3], input{value: row.OfInt(int64(count - 1 - i))}, 1)
		}
		for _, piece := range pieces[:2] {
			check(piece.More.Sketch.UnmarshalBinary(must(piece.More.Sketch.MarshalBinary())))
			c.merge(&merged, &piece, 1)
		}
		got := whole.More.Sketch.estimate()
		if other := merged.More.Sketch.estimate(); other != got || math.Abs(float64(got)/float64(count)-1) > 0.025 {
			t.Errorf("%d values are estimated as %d, and in pieces as %d", count, got, other)
		}
	}
}

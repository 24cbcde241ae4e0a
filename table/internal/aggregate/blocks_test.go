package aggregate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

var distinctNumbers = plan.AggregateCall{Function: plan.Count, Argument: n, Distinct: true}

// mixedNumber gives integers that lie close and far apart, some of them spelled as floats, and what only looks like one.
func mixedNumber(random *rand.Rand) row.Value {
	near := random.Int64N(20_000) - 10_000
	switch random.IntN(8) {
	case 0:
		return row.OfDouble(float64(near))
	case 1:
		return row.OfDouble(float64(near) + 0.5)
	case 2:
		return row.OfString(fmt.Sprint(near&^(blockLen-1), blockMark))
	case 3:
		return row.OfInt(near * 1_000_003)
	case 4:
		return row.OfInt(math.MaxInt64 + near/100) // which wraps around
	}
	return row.OfInt(near)
}

func TestIntegersInBlocksAreCountedExactly(t *testing.T) {
	for _, w := range []*plan.Window{nil, windowOf(plan.Cumulating, time.Minute, 20*time.Second)} {
		op := byKey(w, distinctNumbers)
		op.Columns = op.Columns[len(op.Columns)-1:]
		h := streamtest.New(t, job{op: op}.define)
		random, want := rand.New(rand.NewPCG(1, 2)), map[row.Key]bool{}
		for round := range 3 {
			var rows []row.Row
			for range 15_000 {
				v := mixedNumber(random)
				rows, want[row.KeyOf(v)] = append(rows, rowOf(20*round, "a", v, "")), true
			}
			push(h, rows...)
			h.Rescale(round + 1)
		}
		h.Finish()
		if got := (table{}).update(t, h); !slices.Contains(got, fmt.Sprintf("[%d]", len(want))) {
			t.Errorf("the window %v gave %q, want %d", w, got, len(want))
		}
	}
}

func TestNeighbouringIntegersShareAnEntry(t *testing.T) {
	const count = 1000 * blockLen
	h := streamtest.New(t, job{op: byKey(nil, distinctNumbers)}.define)
	var rows []row.Row
	for i := range int64(count) {
		rows = append(rows, numbered(1, i))
	}
	push(h, rows...)
	wantLines(t, table{}.update(t, h), fmt.Sprintf(`["a",%d]`, count))
	if got, want := h.Entries("s"), 1+count/blockLen; got != want {
		t.Errorf("the state has %d entries, want %d", got, want)
	}
}

func TestABlockIsPresentedAsItsIntegers(t *testing.T) {
	var p partJSON
	p.Count = 4
	p.More.Seen.Entries = []entryJSON{{Key: "-64+", Value: []byte(fmt.Sprint(math.MinInt64 + 5))}, {Key: `"x"`}}
	got := fmt.Sprintf("%s", p.present("countDistinct").(map[string]any)["values"])
	if want := `[-64 -62 -1 "x"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

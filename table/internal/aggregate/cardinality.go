package aggregate

import (
	"math"

	"github.com/apache/datasketches-go/hll"

	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// sketchBits gives a sketch 16,384 registers, and so a standard error of 0.8%.
const sketchBits = 14

// A sketch is a HyperLogLog, stored in the format of Apache DataSketches.
type sketch struct {
	union hll.Union
	// merged says that the sums which an estimate is made of may be out of date.
	merged bool
}

// must fails the task. The library reports only misuse and damaged bytes.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func (p *part) sketch() *sketch {
	if p.more().Sketch == nil {
		p.More.Sketch = &sketch{union: must(hll.NewUnion(sketchBits))}
	}
	return p.More.Sketch
}

func (s *sketch) merge(other *sketch) {
	check(s.union.UpdateSketch(must(other.union.GetResult(hll.TgtHllTypeHll8))))
	s.merged = true
}

// estimate depends on the set of values alone. The library's usual estimate also depends on their order.
func (s *sketch) estimate() int64 {
	if s.merged {
		must(s.union.GetResult(hll.TgtHllTypeHll8))
		s.merged = false
	}
	return int64(math.Round(must(s.union.GetCompositeEstimate())))
}

func (s *sketch) heapSize() int {
	if s == nil {
		return 0
	}
	const fixed = 160
	return fixed + s.union.GetUpdatableSerializationBytes()
}

// Clone returns a sketch of its own.
func (s *sketch) Clone() sketch {
	clone := sketch{union: must(hll.NewUnion(sketchBits))}
	clone.merge(s)
	return clone
}

// MarshalBinary stores the sketch.
func (s *sketch) MarshalBinary() ([]byte, error) { return s.union.ToCompactSlice() }

// UnmarshalBinary reverses MarshalBinary.
func (s *sketch) UnmarshalBinary(data []byte) (err error) {
	s.union, err = hll.NewUnionFromSlice(data)
	s.merged = true
	return err
}

// cardinality is approxCountDistinct of values that are only added.
type cardinality struct{ keyOf func(...row.Value) row.Key }

func (c cardinality) add(p *part, in input, _ int64) {
	check(p.sketch().union.UpdateString(string(c.keyOf(in.value))))
}

func (cardinality) merge(p, from *part, _ int64) {
	if other := from.read().Sketch; other != nil {
		p.sketch().merge(other)
	}
}

func (cardinality) result(p *part, _ *plan.AggregateCall) (row.Value, error) {
	if s := p.read().Sketch; s != nil {
		return row.OfInt(s.estimate()), nil
	}
	return row.OfInt(0), nil
}

// runCardinality is [cardinality] in the total of a sliding window. A [slider] fills it from runs of panes.
type runCardinality struct{ cardinality }

func (runCardinality) merge(_, _ *part, _ int64) {}

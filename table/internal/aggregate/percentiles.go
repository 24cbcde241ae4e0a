package aggregate

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/DataDog/sketches-go/ddsketch/mapping"

	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// bins counts things by a small number. Counts may be negative. Its fields are part of the stored format.
type bins struct {
	// Counts is in order, and holds no zero.
	Counts []bin `cbor:"counts"`
	// Owed is how many of them are negative.
	Owed int `cbor:"owed"`
}

type bin struct {
	_     struct{} `cbor:",toarray"`
	Index int32
	Count int64
}

func (b *bins) add(index int32, count int64) {
	at, found := slices.BinarySearchFunc(b.Counts, index, func(b bin, index int32) int {
		return cmp.Compare(b.Index, index)
	})
	if !found {
		b.Counts = slices.Insert(b.Counts, at, bin{Index: index})
	}
	held := &b.Counts[at].Count
	if *held < 0 {
		b.Owed--
	}
	*held += count
	switch {
	case *held < 0:
		b.Owed++
	case *held == 0:
		b.Counts = slices.Delete(b.Counts, at, at+1)
	}
}

func (b *bins) forgive() {
	b.Counts, b.Owed = slices.DeleteFunc(b.Counts, func(b bin) bool { return b.Count < 0 }), 0
}

func (b *bins) heapSize() int { return cap(b.Counts) * int(unsafe.Sizeof(bin{})) }

// The bins of percentiles are those of a DDSketch, in which every number is within 0.5% of its bin's value.
// The library's own stores cannot count below zero. Stored state depends on the mapping and on zeroBin.
var binning, _ = mapping.NewLogarithmicMapping(0.005) // It fails only for an accuracy outside 0 to 1.

// zeroBin lies below the library's index of any float, so that the sign of a bin can be that of its numbers.
const zeroBin = -1 << 17

func binOf(f float64) int32 {
	size := math.Abs(f)
	if size < binning.MinIndexableValue() {
		return 0
	}
	index := binning.Index(min(size, binning.MaxIndexableValue())) - zeroBin
	return int32(math.Copysign(float64(index), f))
}

func valueOfBin(index int32) float64 {
	if index == 0 {
		return 0
	}
	return math.Copysign(binning.Value(int(max(index, -index))+zeroBin), float64(index))
}

// percentiles gives any percentile of one argument.
type percentiles struct{}

func (percentiles) add(p *part, in input, sign int64) {
	p.Count += sign
	p.more().Bins.add(binOf(in.value.Float()), sign)
}

func (percentiles) merge(p, from *part, sign int64) {
	p.Count += sign * from.Count
	for _, b := range from.read().Bins.Counts {
		p.more().Bins.add(b.Index, sign*b.Count)
	}
}

func (percentiles) result(p *part, call *plan.AggregateCall) (row.Value, error) {
	if f, found := p.read().Bins.percentile(call.Fraction); found {
		return row.OfDouble(f), nil
	}
	return row.Value{}, nil
}

// percentile interpolates between the two numbers that are nearest to that fraction of the way from the least.
func (b *bins) percentile(fraction float64) (_ float64, found bool) {
	var total int64
	for _, bin := range b.Counts {
		total += max(bin.Count, 0)
	}
	if total == 0 {
		return 0, false
	}
	rank, beyond := math.Modf(fraction * float64(total-1))
	below, above := b.numberAt(int64(rank)), b.numberAt(min(int64(rank)+1, total-1))
	if below == above {
		return below, true
	}
	return below*(1-beyond) + above*beyond, true
}

func (b *bins) numberAt(rank int64) float64 {
	at := slices.IndexFunc(b.Counts, func(b bin) bool {
		rank -= max(b.Count, 0)
		return rank < 0
	})
	return valueOfBin(b.Counts[at].Index)
}

package rolling

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// lists has the panes themselves as a total, and counts additions.
type lists struct {
	totals    map[int64][]int64
	additions int
}

func (l *lists) of(run Run) []int64 {
	if run.Single() {
		return []int64{run.First}
	}
	return l.totals[run.First]
}

func (l *lists) Sum(panes []int64) {
	l.totals[panes[0]] = slices.Clone(panes)
	l.additions += len(panes) - 1
}

func (l *lists) Join(earlier, later Run) {
	l.totals[earlier.First] = slices.Concat(l.of(earlier), l.of(later))
	delete(l.totals, later.First)
	l.additions++
}

func (l *lists) Forget(run Run) { delete(l.totals, run.First) }

func TestRunsAddUpToTheRangeAtALogarithmicCost(t *testing.T) {
	for seed, size := range []int64{1, 2, 7, 64, 100, 1000, 1025} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		totals, depth := &lists{totals: map[int64][]int64{}}, bits.Len64(uint64(size))
		var panes []int64
		var runs []Run
		between := func(from, to int64) []int64 {
			first, _ := slices.BinarySearch(panes, from)
			end, _ := slices.BinarySearch(panes, to)
			return panes[first:end]
		}
		for now := range 6 * size {
			if now < 5*size && random.IntN(8) > 0 {
				panes, runs = append(panes, now), Push(runs, now, totals)
			}
			if now%3 == 0 && now < 5*size {
				continue // so that two panes leave at once
			}
			runs = Trim(runs, now-size+1, between, totals)
			var got []int64
			for _, run := range runs {
				got = append(got, totals.of(run)...)
			}
			if want := between(now-size+1, now+1); !slices.Equal(got, want) || len(runs) > 2*depth+1 {
				t.Fatalf("size %d at %d: the runs %v hold %v, want %v", size, now, runs, got, want)
			}
		}
		if len(totals.totals) > 0 || totals.additions > len(panes)*(depth+1) {
			t.Errorf("size %d: %d totals are left, and %d panes took %d additions",
				size, len(totals.totals), len(panes), totals.additions)
		}
	}
}

// Package rolling keeps the total of a range of panes that slides forward, given only a way to add totals up.
//
// The range is divided into runs of 1, 2, 4 and more panes, each with a total of its own. Panes that enter join up
// as the digits of a binary counter do, and the oldest run is cut into ever longer ones when its first pane leaves.
// So n panes make about 2 log n runs at most, moving on by one takes about log n additions on average, and each pane
// is in one total only. Totals are always added in the order of their panes.
//
// The package stores nothing. Runs are worked out from the panes, so a caller that has none may start from none.
package rolling

// Run is the panes from First to Last, of which there are up to 2 to the power of Level.
// A run of one pane has no total but that pane's own. Its fields are part of the stored format.
type Run struct {
	First, Last int64
	Level       uint8
}

// Single reports whether the run is one pane.
func (r Run) Single() bool { return r.First == r.Last }

// Totals stores the total of each run of several panes, under its first pane.
type Totals interface {
	// Sum stores the total of two or more panes.
	Sum(panes []int64)
	// Join replaces the totals of two runs by one. It must leave the panes themselves as they are.
	Join(earlier, later Run)
	// Forget removes the total of a run of several panes.
	Forget(run Run)
}

// Push adds a pane that lies after all the runs.
func Push(runs []Run, pane int64, totals Totals) []Run {
	run := Run{First: pane, Last: pane}
	for len(runs) > 0 && runs[len(runs)-1].Level == run.Level {
		earlier := runs[len(runs)-1]
		totals.Join(earlier, run)
		runs, run = runs[:len(runs)-1], Run{First: earlier.First, Last: pane, Level: run.Level + 1}
	}
	return append(runs, run)
}

// Trim takes the panes before start out. between returns the panes from one time up to, but without, another.
func Trim(runs []Run, start int64, between func(from, to int64) []int64, totals Totals) []Run {
	var pieces []Run
	for ; len(runs) > 0 && runs[0].First < start; runs = runs[1:] {
		if !runs[0].Single() {
			totals.Forget(runs[0])
		}
		if runs[0].Last >= start {
			pieces = cut(between(start, runs[0].Last+1), totals)
		}
	}
	if pieces == nil {
		return runs
	}
	return append(pieces, runs...)
}

func cut(panes []int64, totals Totals) (runs []Run) {
	for level := uint8(0); len(panes) > 0; level++ {
		length := min(1<<level, len(panes))
		if length > 1 {
			totals.Sum(panes[:length])
		}
		runs = append(runs, Run{First: panes[0], Last: panes[length-1], Level: level})
		panes = panes[length:]
	}
	return runs
}

// Package timegrid is the arithmetic of tumbling and sliding windows, in nanoseconds since the Unix epoch.
//
// Its types remember their last answer, so each belongs to one goroutine.
package timegrid

import "time"

// Grid cuts time into cells without gaps.
//
// With a zone, cells follow the local clock: a day is 23 or 25 hours long when the clocks change.
// When they go back by a whole cell or more, each repeated cell is a cell again.
type Grid struct {
	size, offset int64
	zone         *time.Location
	// months, if set, makes the cells instead.
	months *months
	// last is the cell that was asked for last, which spares most divisions and zone lookups.
	last Span
}

// Span is the instants from Start up to, but without, End.
type Span struct{ Start, End int64 }

// NewGrid returns a grid whose cells start at offset plus multiples of size from the Unix epoch. The zone may be nil.
func NewGrid(size, offset time.Duration, zone *time.Location) *Grid {
	return &Grid{size: int64(size), offset: int64(offset % size), zone: zone}
}

// Cell returns the cell that holds t.
func (g *Grid) Cell(t int64) Span {
	switch {
	case g.last.Start <= t && t < g.last.End:
	case g.months != nil:
		g.last = g.months.cell(t)
	case g.zone == nil:
		start := g.floor(t, 0)
		g.last = Span{start, start + g.size}
	default:
		g.last = Span{g.localStart(t), g.localEnd(t)}
	}
	return g.last
}

// floor returns the last instant up to t at which a clock that is ahead of UTC shows a cell's start.
func (g *Grid) floor(t, ahead int64) int64 {
	past := (t + ahead - g.offset) % g.size
	if past < 0 {
		past += g.size
	}
	return t - past
}

func (g *Grid) localStart(t int64) int64 {
	for {
		local := time.Unix(0, t).In(g.zone)
		start := g.floor(t, ahead(local))
		changed, _ := local.ZoneBounds()
		if changed.IsZero() || changed.Before(time.Unix(0, start)) {
			return start
		}
		t = changed.UnixNano()
		if g.startsCell(t) {
			return t
		}
		t--
	}
}

func (g *Grid) localEnd(t int64) int64 {
	for {
		local := time.Unix(0, t).In(g.zone)
		end := g.floor(t, ahead(local)) + g.size
		_, changes := local.ZoneBounds()
		if !changes.IsZero() && !changes.After(local) {
			// Where a zone is given by a rule, ZoneBounds ends a leap year one day early.
			changes = changes.Add(24 * time.Hour)
		}
		if changes.IsZero() || changes.After(time.Unix(0, end)) {
			return end
		}
		t = changes.UnixNano()
		if g.startsCell(t) {
			return t
		}
	}
}

// startsCell reports whether a cell starts at t, an instant at which the clocks may change.
func (g *Grid) startsCell(t int64) bool {
	before, after := ahead(time.Unix(0, t-1).In(g.zone)), ahead(time.Unix(0, t).In(g.zone))
	return g.floor(t-1, before)+before != g.floor(t, after)+after || before-after >= g.size
}

func ahead(local time.Time) int64 {
	_, seconds := local.Zone()
	return int64(seconds) * int64(time.Second)
}

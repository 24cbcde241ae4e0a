package timegrid

import (
	"cmp"
	"time"
)

// months cuts time into runs of calendar months, counted from January 1970.
type months struct {
	count  int
	offset time.Duration
	zone   *time.Location
	// days knows when a day begins, also where the clocks skip or repeat that time.
	days *Grid
}

// NewMonthSlide is [NewSlide] in calendar months. size is a multiple of every, and offset is less than 28 days.
func NewMonthSlide(size, every int, offset time.Duration, zone *time.Location) *Slide {
	m := &months{count: every, offset: offset, zone: cmp.Or(zone, time.UTC), days: NewGrid(24*time.Hour, offset, zone)}
	return &Slide{starts: &Grid{months: m}, ends: &Grid{months: m}, cells: size / every}
}

func (m *months) cell(t int64) Span {
	year, month, _ := time.Unix(0, t).In(m.zone).Date()
	index := 12*(year-1970) + int(month-time.January)
	index -= (index%m.count + m.count) % m.count
	if t < m.start(index) {
		index -= m.count
	}
	return Span{m.start(index), m.start(index + m.count)}
}

// start returns the first instant of the month with that index.
func (m *months) start(index int) int64 {
	midday := time.Date(1970, time.January+time.Month(index), 1, 12, 0, 0, int(m.offset), m.zone)
	return m.days.Cell(midday.UnixNano()).Start
}

package typed

import (
	"math"
	"time"

	"github.com/weirstream/weir/table/types"
)

// A unit is a length of time, in months or in nanoseconds. Its methods take times in UTC.
type unit struct {
	kind   types.Kind
	length int64
}

const (
	day  = 24 * time.Hour
	week = 7 * day
)

var units = map[string]unit{
	"MILLENNIUM": {types.Months, 12_000}, "CENTURY": {types.Months, 1200}, "DECADE": {types.Months, 120},
	"YEAR": {types.Months, 12}, "QUARTER": {types.Months, 3}, "MONTH": {types.Months, 1},
	"WEEK": {types.Duration, int64(week)}, "DAY": {types.Duration, int64(day)},
	"HOUR": {types.Duration, int64(time.Hour)}, "MINUTE": {types.Duration, int64(time.Minute)},
	"SECOND": {types.Duration, int64(time.Second)}, "MILLISECOND": {types.Duration, int64(time.Millisecond)},
	"MICROSECOND": {types.Duration, int64(time.Microsecond)},
}

func monthsOf(t time.Time) int64 { return int64(t.Year())*12 + int64(t.Month()) - 1 }

// start returns when the unit that holds t began.
func (u unit) start(t time.Time) time.Time {
	switch {
	case u.kind == types.Months:
		var first int64
		if u.length > units["DECADE"].length {
			first = 12 // Centuries count from the year 1.
		}
		months := monthsOf(t) - (monthsOf(t)-first)%u.length
		return time.Date(0, time.Month(months+1), 1, 0, 0, 0, 0, time.UTC)
	case u.length == int64(week):
		return t.Truncate(day).AddDate(0, 0, -int(t.Weekday()))
	}
	return t.Truncate(time.Duration(u.length))
}

// after adds count units to t. It reports false if they span more than all the years that a time can have.
func (u unit) after(t time.Time, count int64) (time.Time, bool) {
	const mostYears = 10_000
	span := math.Abs(float64(count) * float64(u.length))
	if u.kind == types.Months {
		return addMonths(t, int(count*u.length)), span < mostYears*12
	}
	micros := count * (u.length / int64(time.Microsecond))
	later := time.Unix(t.Unix()+micros/1e6, int64(t.Nanosecond())+micros%1e6*1e3).UTC()
	return later, span < mostYears*366*float64(day)
}

// between counts the whole units from one time to another.
func (u unit) between(from, to time.Time) int64 {
	if to.Before(from) {
		return -u.between(to, from)
	}
	if u.kind == types.Duration {
		return (to.UnixMicro() - from.UnixMicro()) / (u.length / int64(time.Microsecond))
	}
	months := monthsOf(to) - monthsOf(from)
	if addMonths(from, int(months)).After(to) {
		months--
	}
	return months / u.length
}

package cast

import (
	"math"
	"strings"
	"time"

	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/timefmt"
	"github.com/weirstream/weir/table/types"
)

// onTheClock reads dates, times and durations. Text without a zone is in UTC.
func onTheClock(v row.Value, t types.Type) (row.Value, bool) {
	if t.Kind == types.Duration {
		d, err := time.ParseDuration(v.Text())
		return row.OfDuration(d), err == nil
	}
	at, ok := moment(v, t)
	if !ok || at.Year() < 1 || at.Year() > 9999 {
		return v, false
	}
	at = Truncate(at, t.Precision)
	switch t.Kind {
	case types.Date:
		return row.OfDate(at), true
	case types.Time:
		return row.OfTimeOfDay(at), true
	case types.Timestamp:
		return row.OfTimestamp(at), true
	}
	return row.OfInstant(at), true
}

// lastDigits has the nanoseconds that the last digit of each precision stands for.
var lastDigits = [...]int{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// KeepsItsDigits reports whether v is a timestamp, with or without a zone, that [Relabelled] casts to t.
func KeepsItsDigits(v row.Value, t *types.Type) bool {
	isTimestamp := v.Kind() == row.Timestamp || v.Kind() == row.Instant
	wantsTimestamp := t.Kind == types.Timestamp || t.Kind == types.Instant
	return isTimestamp && wantsTimestamp && v.Time().Nanosecond()%lastDigits[t.Precision] == 0
}

// Relabelled is a quick [To] for a value that [KeepsItsDigits].
func Relabelled(v row.Value, kind types.Kind) row.Value {
	if kind == types.Instant {
		return row.OfInstant(v.Time())
	}
	return row.OfTimestamp(v.Time())
}

// Truncate keeps that many digits after the seconds of t.
func Truncate(t time.Time, precision int) time.Time {
	if excess := t.Nanosecond() % lastDigits[precision]; excess > 0 {
		return t.Add(-time.Duration(excess))
	}
	return t
}

func moment(v row.Value, t types.Type) (time.Time, bool) {
	switch {
	case v.IsMoment() || v.Kind() == row.TimeOfDay && t.Kind == types.Time:
		return v.Time(), true
	case v.IsNumber() && (t.Kind == types.Timestamp || t.Kind == types.Instant):
		return sinceEpoch(v)
	case v.Kind() != row.String:
		return time.Time{}, false
	case t.Kind == types.Time:
		return timefmt.ParseYearFirst("1970-01-01 "+strings.TrimSpace(v.Text()), time.UTC)
	}
	return timefmt.ParseYearFirst(strings.TrimSpace(v.Text()), time.UTC)
}

// sinceEpoch tells a number's unit by its size, which is right for all but the years 1966 to 1973.
func sinceEpoch(v row.Value) (time.Time, bool) {
	unit := "EpochNanos"
	switch size := math.Abs(v.Float()); {
	case size < 1e14:
		unit = "" // seconds or milliseconds, as for an event time
	case size < 1e17:
		unit = "EpochMicros"
	}
	format, _ := timefmt.New(unit, time.UTC) // It knows these units.
	at, err := format.Parse(v)
	return at.UTC(), err == nil
}

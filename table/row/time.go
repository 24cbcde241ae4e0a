package row

import "time"

const secondsPerDay = 24 * 60 * 60

var timeLayouts = [...]string{
	Time:      time.RFC3339Nano,
	Date:      time.DateOnly,
	TimeOfDay: "15:04:05.999999999",
	Instant:   time.RFC3339Nano,
}

// OfDuration returns d as a value.
func OfDuration(d time.Duration) Value { return Value{kind: Duration, n: int64(d)} }

// OfTime returns t, which must lie in the range of event times, as a value.
func OfTime(t time.Time) Value {
	_, offset := t.Zone()
	return Value{kind: Time, n: t.UnixNano(), extra: int32(offset)}
}

// OfInstant returns the point in time t as a value.
func OfInstant(t time.Time) Value {
	return Value{kind: Instant, n: t.Unix(), extra: int32(t.Nanosecond())}
}

// OfTimestamp returns what the clock of t's own zone shows at t.
func OfTimestamp(t time.Time) Value {
	_, offset := t.Zone()
	return Value{kind: Timestamp, n: t.Unix() + int64(offset), extra: int32(t.Nanosecond())}
}

// OfDate returns the day that t falls on in its own zone.
func OfDate(t time.Time) Value {
	year, month, day := t.Date()
	return Value{kind: Date, n: time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay}
}

// OfTimeOfDay returns the time of day at t in its own zone.
func OfTimeOfDay(t time.Time) Value {
	hour, minute, second := t.Clock()
	return Value{kind: TimeOfDay, n: int64(hour*3600+minute*60+second)*int64(time.Second) + int64(t.Nanosecond())}
}

// Duration returns a Duration's value, or a TimeOfDay's distance from midnight.
func (v Value) Duration() time.Duration { return time.Duration(v.n) }

// IsMoment reports whether v is a Time, a Date, a Timestamp or an Instant.
func (v Value) IsMoment() bool { return v.isOnTheClock() && v.kind != TimeOfDay }

func (v Value) isOnTheClock() bool { return v.kind == Time || v.kind >= Date && v.kind <= Instant }

// Time returns a Time in its own zone. It returns a Date, Timestamp or Instant in UTC,
// and a TimeOfDay on the first day of 1970.
func (v Value) Time() time.Time {
	switch {
	case v.kind == Date:
		return time.Unix(v.n*secondsPerDay, 0).UTC()
	case v.kind == Timestamp || v.kind == Instant:
		return time.Unix(v.n, int64(v.extra)).UTC()
	case v.extra == 0:
		return time.Unix(0, v.n).UTC()
	}
	return time.Unix(0, v.n).In(time.FixedZone("", int(v.extra)))
}

func (v Value) appendClock(dst []byte) []byte {
	if v.kind != Timestamp {
		return v.Time().AppendFormat(dst, timeLayouts[v.kind])
	}
	// Package time writes this one layout several times as fast as any other.
	dst = v.Time().AppendFormat(dst, time.RFC3339Nano)
	return dst[:len(dst)-len("Z")]
}

package eventtime_test

import (
	"math"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
)

func TestConversions(t *testing.T) {
	for _, tc := range []struct {
		time    time.Time
		nanos   int64
		inRange bool
	}{
		{time.Unix(0, 0), 0, true},
		{time.Unix(-1, 1).In(time.FixedZone("", 3600)), -999_999_999, true},
		{time.Unix(0, eventtime.End-1), eventtime.End - 1, true},
		{time.Unix(0, eventtime.End), eventtime.End - 1, false},
		{time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), eventtime.End - 1, false},
		{time.Time{}, eventtime.None + 1, false},
	} {
		if got, in := eventtime.FromTime(tc.time), eventtime.InRange(tc.time); got != tc.nanos || in != tc.inRange {
			t.Errorf("%v is %d, in range %t; want %d, %t", tc.time, got, in, tc.nanos, tc.inRange)
		}
		if back := eventtime.ToTime(tc.nanos); tc.inRange && (!back.Equal(tc.time) || back.Location() != time.UTC) {
			t.Errorf("%d is %v, want %v in UTC", tc.nanos, back, tc.time)
		}
	}
	if got := eventtime.ToTime(eventtime.None); !got.IsZero() {
		t.Errorf("None is %v, want the zero time", got)
	}
}

func TestAddSaturates(t *testing.T) {
	for _, tc := range []struct {
		from int64
		by   time.Duration
		want int64
	}{
		{5, -7, -2},
		{eventtime.None, time.Hour, eventtime.None},
		{eventtime.End, -time.Hour, eventtime.End},
		{eventtime.End - 1, 1, eventtime.End - 1},
		{5, math.MaxInt64, eventtime.End - 1},
		{-5, math.MinInt64, eventtime.None},
	} {
		if got := eventtime.Add(tc.from, tc.by); got != tc.want {
			t.Errorf("Add(%d, %d) = %d, want %d", tc.from, tc.by, got, tc.want)
		}
	}
}

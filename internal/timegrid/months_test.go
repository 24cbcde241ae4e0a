package timegrid

import (
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
)

func TestMonths(t *testing.T) {
	for name, tc := range map[string]struct {
		size, every          int
		offset               time.Duration
		zone, at, start, end string
	}{
		"a leap February":    {1, 1, 0, "UTC", "2024-02-29T23:59:59Z", "2024-02-01T00:00:00Z", "2024-03-01T00:00:00Z"},
		"a quarter":          {3, 3, 0, "UTC", "2024-06-30T00:00:00Z", "2024-04-01T00:00:00Z", "2024-07-01T00:00:00Z"},
		"before 1970":        {3, 3, 0, "UTC", "1969-11-05T00:00:00Z", "1969-10-01T00:00:00Z", "1970-01-01T00:00:00Z"},
		"sliding":            {12, 1, 0, "UTC", "2024-03-01T00:00:00Z", "2023-04-01T00:00:00Z", "2024-04-01T00:00:00Z"},
		"before the offset":  {1, 1, 342 * time.Hour, "UTC", "2024-03-15T05:00:00Z", "2024-02-15T06:00:00Z", "2024-03-15T06:00:00Z"},
		"the clocks change":  {1, 1, 0, "Europe/Berlin", "2024-02-29T23:00:00Z", "2024-02-29T23:00:00Z", "2024-03-31T22:00:00Z"},
		"a skipped midnight": {1, 1, 0, "America/Asuncion", "2017-10-01T03:30:00Z", "2017-09-01T04:00:00Z", "2017-10-01T04:00:00Z"},
	} {
		instant := func(text string) int64 { return testenv.Must(time.Parse(time.RFC3339, text))(t).UnixNano() }
		slide := NewMonthSlide(tc.size, tc.every, tc.offset, testenv.Must(time.LoadLocation(tc.zone))(t))
		got := slide.EndingAt(slide.EndsAround(instant(tc.at)).End)
		if got != (Span{instant(tc.start), instant(tc.end)}) {
			t.Errorf("%s: got %v to %v", name, time.Unix(0, got.Start).UTC(), time.Unix(0, got.End).UTC())
		}
	}
}

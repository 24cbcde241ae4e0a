package timegrid

import (
	"testing"
	"time"
)

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	location, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return location
}

func TestCellsWhereClocksChange(t *testing.T) {
	const day = 24 * time.Hour
	for name, tc := range map[string]struct {
		zone         string
		size, offset time.Duration
		start        string
		lasts        time.Duration
	}{
		"a short day":                     {"Europe/Berlin", day, 0, "2026-03-29T00:00:00+01:00", 23 * time.Hour},
		"a long day":                      {"Europe/Berlin", day, 0, "2026-10-25T00:00:00+02:00", 25 * time.Hour},
		"a long day that starts at six":   {"Europe/Berlin", day, 6 * time.Hour, "2026-10-24T06:00:00+02:00", 25 * time.Hour},
		"a repeated hour, the first time": {"Europe/Berlin", time.Hour, 0, "2026-10-25T02:00:00+02:00", time.Hour},
		"a repeated hour, again":          {"Europe/Berlin", time.Hour, 0, "2026-10-25T02:00:00+01:00", time.Hour},
		"a day without a midnight":        {"America/Havana", day, 0, "2026-03-08T01:00:00-04:00", 23 * time.Hour},
		"a day with two midnights":        {"America/Havana", day, 0, "2026-11-01T00:00:00-04:00", 25 * time.Hour},
		"hours off the half hour":         {"Asia/Kolkata", time.Hour, 0, "2026-01-01T05:00:00+05:30", time.Hour},
		"the end of a far leap year":      {"Europe/Berlin", day, 0, "2096-12-31T00:00:00+01:00", day},
		"a week before the epoch":         {"UTC", 7 * day, 4 * day, "1969-12-29T00:00:00Z", 7 * day},
	} {
		t.Run(name, func(t *testing.T) {
			start, err := time.Parse(time.RFC3339, tc.start)
			if err != nil {
				t.Fatal(err)
			}
			want := Span{start.UnixNano(), start.Add(tc.lasts).UnixNano()}
			for _, at := range []int64{want.Start, want.Start + int64(tc.lasts/2), want.End - 1} {
				if got := NewGrid(tc.size, tc.offset, zone(t, tc.zone)).Cell(at); got != want {
					t.Errorf("the cell of %v starts at %v and lasts %v", time.Unix(0, at), time.Unix(0, got.Start), time.Duration(got.End-got.Start))
				}
			}
		})
	}
}

func TestLocalCellsLeaveNoGapAndNeverOverlap(t *testing.T) {
	// Apia skipped a day in 2011, and Lord Howe moves its clocks by half an hour.
	for _, name := range []string{"America/Sao_Paulo", "America/Havana", "Pacific/Apia", "Australia/Lord_Howe", "Europe/Dublin"} {
		location := zone(t, name)
		for _, size := range []time.Duration{45 * time.Minute, time.Hour, 2 * time.Hour, 24 * time.Hour, 200 * 24 * time.Hour} {
			cell := func(at int64) Span { return NewGrid(size, 0, location).Cell(at) }
			for _, year := range []int{2011, 2096} {
				end := time.Date(year+1, 2, 1, 0, 0, 0, 0, time.UTC).UnixNano()
				for c := cell(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano()); c.End < end; {
					next := cell(c.End)
					if next.Start != c.End || next.End <= next.Start || cell(c.End-1) != c || cell(c.Start+(c.End-c.Start)/2) != c {
						t.Fatalf("%s, %v: the cell from %v to %v does not fit its neighbour", name, size, time.Unix(0, c.Start), time.Unix(0, c.End))
					}
					c = next
				}
			}
		}
	}
}

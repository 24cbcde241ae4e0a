package timefmt

import (
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/table/row"
)

func TestParse(t *testing.T) {
	const want = "2019-03-23T20:21:09Z"
	for _, tc := range []struct{ value, format, zone, want string }{
		{value: `"2019-03-23T20:21:09Z"`, want: want},
		{value: `"2019-03-23T21:21:09+01:00"`, zone: "Asia/Tokyo", want: want},
		{value: `"2019-03-23 20:21:09"`, want: want},
		{value: `" 2019/3/23 20:21:09 UTC "`, zone: "Asia/Tokyo", want: want},
		{value: `"2019-03-23t20:21:09z"`, want: want},
		{value: `"2019-03-23 16:21:09-04"`, want: want},
		{value: `"2019-03-23 16:21:09 -0400 EDT"`, want: want},
		{value: `"2019-03-23 8:21:09 PM"`, want: want},
		{value: `"20190323T202109Z"`, want: want},
		{value: `"2019-03-23T20:21:09,25"`, want: "2019-03-23T20:21:09.25Z"},
		{value: `"2019-03-23T20:21"`, want: "2019-03-23T20:21:00Z"},
		{value: `"2019-03-23"`, want: "2019-03-23T00:00:00Z"},
		{value: `"2019-03-23 16:21:09"`, zone: "America/New_York", want: want},
		{value: `1553372469`, want: want},
		{value: `"1553372469000"`, want: want},
		{value: `1553372469.123`, want: "2019-03-23T20:21:09.123Z"},
		{value: `-1.5`, want: "1969-12-31T23:59:58.5Z"},
		{value: `1000`, format: "EpochMillis", want: "1970-01-01T00:00:01Z"},
		{value: `1553372469000000001`, format: "EpochNanos", want: "2019-03-23T20:21:09.000000001Z"},
		{value: `"23/03/2019 21:21:09"`, format: "02/01/2006 15:04:05", zone: "Europe/Berlin", want: want},
		{value: `20190323`, format: "20060102", want: "2019-03-23T00:00:00Z"},
		{value: `"2019-03-23 23:21:09 GMT+3"`, format: "2006-01-02 15:04:05 MST", want: want},
		{value: `"2019-03-23 12:21:09 GMT-8"`, format: "2006-01-02 15:04:05 MST", want: want},
		{value: `"2019-03-24 01:51:09 GMT+5:30"`, format: "2006-01-02 15:04:05 MST", want: want},
		{value: `"2019-03-23 20:36:09 GMT+0015"`, format: "2006-01-02 15:04:05 MST", want: want},
		{value: `"2019-03-23 23:21:09 UTC+03:00"`, format: "2006-01-02 15:04:05 MST", want: want},
		{value: `"2019-03-23 23:21:09 +03"`, format: "2006-01-02 15:04:05 MST", want: want},
		{value: `"2019-03-23 20:21:09 GMT"`, format: "2006-01-02 15:04:05 MST", zone: "Asia/Tokyo", want: want},
		{value: `"2019-03-23 16:21:09 EDT"`, format: "2006-01-02 15:04:05 MST", zone: "America/New_York", want: want},
		{value: `"2019-03-23 23:21:09 UTC+0300"`, format: "2006-01-02 15:04:05 MST-0700", want: want},
		{value: `"2019-03-23T20:21:09Z"`, format: "2006-01-02T15:04:05Z", zone: "Asia/Tokyo", want: want},
		{value: `"2019-03-23 20:21:09 GMT"`, format: "2006-01-02 15:04:05 GMT", zone: "Asia/Tokyo", want: want},
		{value: `"2019-03-23 21:21:09+01:00"`, format: "2006-01-02 15:04:05+01:00", want: want},
		{value: `"20:21:09 23-03-2019"`, format: "15:04:05 02-01-2006", want: want},
		{value: `"2019-03-23 23:21:09 GMT+3"`, want: want},
		{value: `"2024-03-10 02:30:00"`, zone: "America/New_York", want: "2024-03-10T07:30:00Z"},
		{value: `"2024-03-31 02:30"`, zone: "Europe/Berlin", want: "2024-03-31T01:30:00Z"},
		{value: `"2024-11-03 01:30:00"`, zone: "America/New_York", want: "2024-11-03T05:30:00Z"},
		{value: `"27.10.2024 02:30"`, format: "02.01.2006 15:04", zone: "Europe/Berlin", want: "2024-10-27T00:30:00Z"},
		{value: `"2024-10-27 03:00:00"`, zone: "Europe/Berlin", want: "2024-10-27T02:00:00Z"},

		{value: `"2019-03-23 16:21:09 EST"`, format: "2006-01-02 15:04:05 EST", want: "state the time zone"},
		{value: `"2019-03-23 16:21:09 GMT+23"`, format: "2006-01-02 15:04:05 MST", want: "state the time zone"},
		{value: `"2019-03-23T20:21:09+24:60"`, want: "is not a time"},
		{value: `"201903232021"`, want: "could be a date"},
		{value: `"01/02/2024"`, want: "day and month could be swapped"},
		{value: `20190323`, want: "could be a date or epoch seconds"},
		{value: `1553372469000000`, want: "EpochMicros"},
		{value: `1e300`, format: "EpochSeconds", want: "outside the years"},
		{value: `"0001-01-01T00:00:00Z"`, want: "outside the years"},
		{value: `"2019-02-30"`, want: "is not a time"},
		{value: `"2019-03-23 16:21:09 EDT"`, want: "is not a time"},
		{value: `"2019-03-23 16:21 EDT"`, format: "2006-01-02 15:04 MST", want: "state the time zone"},
		{value: `null`, want: "null is not a time"},
		{value: `"x"`, format: "yyyy-MM-dd", want: "Go layout"},
	} {
		v, err := row.ParseJSON(tc.value)
		zone, errZone := Zone(tc.zone)
		if err != nil || errZone != nil {
			t.Fatal(err, errZone)
		}
		var parsed time.Time
		format, err := New(tc.format, zone)
		if err == nil {
			parsed, err = format.Parse(v)
		}
		got := parsed.UTC().Format(time.RFC3339Nano)
		if err != nil {
			got = err.Error()
		}
		if wantsTime := strings.HasSuffix(tc.want, "Z"); !strings.Contains(got, tc.want) || wantsTime != (err == nil) {
			t.Errorf("%s as %q is %s, want %s", tc.value, tc.format, got, tc.want)
		}
	}
}

func TestZoneNeverDependsOnTheMachine(t *testing.T) {
	for _, name := range []string{"Local", "../../etc/localtime", "Mars/Olympus"} {
		if zone, err := Zone(name); err == nil {
			t.Errorf("Zone(%q) = %v", name, zone)
		}
	}
}

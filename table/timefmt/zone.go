package timefmt

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// offsetPattern matches +3, -08, +0530 and +5:30.
const offsetPattern = `[-+]\d\d?(?::?\d\d)?`

// widestOffset is the limit of SQL and Java. Go would take +24:60.
const widestOffset = 18 * 60 * 60

var (
	bareOffset  = regexp.MustCompile(`^` + offsetPattern + `$`)
	namedOffset = regexp.MustCompile(`(?:GMT|UTC)(` + offsetPattern + `)`)
)

// offsetZone returns the zone of an offset that is written as in offsetPattern.
func offsetZone(offset string) (*time.Location, bool) {
	if !bareOffset.MatchString(offset) {
		return nil, false
	}
	digits := strings.Replace(offset[1:], ":", "", 1)
	hours, _ := strconv.Atoi(digits) // the pattern allows only digits
	minutes := 0
	if len(digits) > 2 {
		hours, minutes = hours/100, hours%100
	}
	seconds := (hours*60 + minutes) * 60
	valid := minutes < 60 && seconds <= widestOffset
	if offset[0] == '-' {
		seconds = -seconds
	}
	return time.FixedZone("", seconds), valid
}

// onClockOf returns the moment at which a zone's clocks show what wall shows in UTC.
//
// Around a change of the clocks it takes the offset from before the change: a time that occurs twice is the first,
// and one that is skipped moves forward. Go's own choice differs east and west of Greenwich.
func onClockOf(zone *time.Location, wall time.Time) time.Time {
	if zone == time.UTC {
		return wall
	}
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(wall.Add(-24*time.Hour)), offsetAt(wall.Add(24*time.Hour))
	if offsetAt(wall.Add(-before)) != before && offsetAt(wall.Add(-after)) == after {
		return wall.Add(-after).In(zone)
	}
	return wall.Add(-before).In(zone)
}

func hasRealOffset(t time.Time) bool {
	_, seconds := t.Zone()
	return max(seconds, -seconds) <= widestOffset
}

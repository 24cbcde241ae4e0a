package timefmt

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

var (
	dayOrMonthFirst = regexp.MustCompile(`^\d{1,2}[-/.]\d{1,2}[-/.]\d{2}`)

	yearFirst = regexp.MustCompile(`(?i)^(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})` +
		`(?:(?:T|,? +|_)(\d{1,2}):(\d\d)(?::(\d\d)([.,]\d+)?)? ?([AP]M)?` + zonePattern + `)?$`)
	basicISO = regexp.MustCompile(`(?i)^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)?([.,]\d+)?()` + zonePattern + `$`)
)

// zonePattern also passes over the name that Go and Java print after an offset.
const zonePattern = ` ?(?:(Z|UTC|GMT)|(?:UTC|GMT)?(` + offsetPattern + `)(?: [A-Z]{3,5}|\[[\w/+-]+\])?)?`

// ParseYearFirst reads the spellings whose order of year, month and day is beyond doubt.
func ParseYearFirst(text string, zone *time.Location) (time.Time, bool) {
	// The two commonest spellings go first, since a regular expression is ten times slower.
	if len(text) > 10 && text[10] == ' ' {
		if wall, ok := ParseRespelled(text, "Z"); ok {
			return onClockOf(zone, wall), true
		}
	} else if t, err := time.ParseInLocation(time.RFC3339, text, zone); err == nil {
		return t, hasRealOffset(t)
	}
	part := yearFirst.FindStringSubmatch(text)
	if part == nil {
		part = basicISO.FindStringSubmatch(text)
		if part == nil {
			return time.Time{}, false
		}
	}
	half, utc, offset := strings.ToUpper(part[8]), part[9], part[10]
	layout := "2006-1-2 15:04:05"
	text = part[1] + "-" + part[2] + "-" + part[3] + " " + cmp.Or(part[4], "0") + ":" + cmp.Or(part[5], "00") + ":" + cmp.Or(part[6], "00") + part[7]
	if half != "" {
		layout, text = "2006-1-2 3:04:05PM", text+half
	}
	valid := true
	if utc != "" {
		zone = time.UTC
	} else if offset != "" {
		zone, valid = offsetZone(offset)
	}
	wall, err := time.Parse(layout, text)
	if err != nil || !valid {
		return time.Time{}, false
	}
	return onClockOf(zone, wall), true
}

// ParseRespelled reads text that is RFC 3339 once a T stands after its date, and that ending after the rest.
// Package time reads that one layout several times as fast as any other.
func ParseRespelled(text, ending string) (t time.Time, ok bool) {
	var space [40]byte
	respelled := append(append(space[:0], text...), ending...)
	respelled[len(time.DateOnly)] = 'T'
	err := t.UnmarshalText(respelled)
	return t, err == nil
}

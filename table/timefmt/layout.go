package timefmt

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/weirstream/weir/table/row"
)

// A layout is a Go layout, with what it says of zones.
type layout struct {
	text string
	// hasName and hasOffset say that it holds MST, and -07 or one of its kin.
	hasName, hasOffset bool
}

// sampleZones turn a zone that was copied from the data to a layout's end into the layout's own spelling.
// Go would pass over it as plain text, or take the 01 of +01:00 for the month.
var sampleZones = []struct {
	pattern  *regexp.Regexp
	spelling string
}{
	{regexp.MustCompile(`Z$`), "Z07:00"},
	{regexp.MustCompile(`(?:(?:GMT|UTC)(?:` + offsetPattern + `)?|\b[A-Z]{2,4}T)$`), "MST"},
	{regexp.MustCompile(`[-+]\d\d:\d\d$`), "-07:00"},
	{regexp.MustCompile(`[-+][01]\d{3}$`), "-0700"},
}

func newLayout(text string) layout {
	l := describe(text)
	// Only what follows the minutes can be a zone.
	minutes := strings.Index(text, "04")
	hasZone := l.hasName || l.hasOffset
	if hasZone || minutes < 0 || !strings.ContainsAny(text[minutes:], "ZT+-") {
		return l
	}
	for _, zone := range sampleZones {
		if at := zone.pattern.FindStringIndex(text[minutes:]); at != nil {
			return describe(text[:minutes+at[0]] + zone.spelling)
		}
	}
	return l
}

func describe(text string) layout {
	return layout{
		text:      text,
		hasName:   strings.Contains(text, "MST"),
		hasOffset: strings.Contains(text, "-07") || strings.Contains(text, "Z07"),
	}
}

// parse reads a time, which is in the given zone unless it states its own.
func (l layout) parse(text string, zone *time.Location) (time.Time, error) {
	switch {
	case l.hasOffset:
		return l.parseWithOffset(text, zone)
	case l.hasName:
		return l.parseWithName(text, zone)
	}
	wall, err := time.Parse(l.text, text)
	if err != nil {
		return wall, l.mismatch(text)
	}
	return onClockOf(zone, wall), nil
}

func (l layout) parseWithOffset(text string, zone *time.Location) (time.Time, error) {
	t, err := time.ParseInLocation(l.text, text, zone)
	if err == nil && l.hasName && t.Location() == time.UTC {
		// Go lets the name UTC overrule the offset in "UTC+0300", but not its synonym.
		synonym := func(s string) string { return strings.ReplaceAll(s, "UTC", "UCT") }
		if shifted, err := time.ParseInLocation(synonym(l.text), synonym(text), zone); err == nil && !shifted.Equal(t) {
			t = shifted
		}
	}
	if err != nil || !hasRealOffset(t) {
		return t, l.mismatch(text)
	}
	return t, nil
}

// parseWithName makes up for Go, which reads the clock as UTC's if the zone does not know the name, even for GMT+3.
func (l layout) parseWithName(text string, zone *time.Location) (time.Time, error) {
	plain, offset := text, ""
	if at := namedOffset.FindStringSubmatchIndex(text); at != nil {
		plain, offset = text[:at[0]]+"UTC"+text[at[1]:], text[at[2]:at[3]]
	}
	t, err := time.ParseInLocation(l.text, plain, zone)
	if err != nil {
		return t, l.mismatch(text)
	}
	if offset == "" {
		name, _ := t.Zone()
		if t.Location() == zone || name == "UTC" || name == "GMT" {
			return t, nil
		}
		offset = name
	}
	stated, ok := offsetZone(offset)
	if !ok {
		return t, fmt.Errorf("%q is in the zone %s, which is not one of %s; state the time zone that it belongs to",
			row.Excerpt(text), offset, zone)
	}
	return onClockOf(stated, t), nil
}

func (l layout) mismatch(text string) error {
	return fmt.Errorf("%q is not a time in the layout %q", row.Excerpt(text), l.text)
}

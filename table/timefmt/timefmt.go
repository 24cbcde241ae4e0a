// Package timefmt reads times from the values of records.
//
// It never guesses between two readings that are both likely: 01/02/2024 needs a stated layout.
// Everything here is safe for concurrent use.
package timefmt

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The worker's image has no zone files.

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/table/row"
)

var epochUnits = map[string]time.Duration{
	"EpochSeconds": time.Second, "EpochMillis": time.Millisecond, "EpochMicros": time.Microsecond, "EpochNanos": time.Nanosecond,
}

// Format is one way of writing times. The zero Format takes year-first text in UTC, and epoch seconds or milliseconds.
type Format struct {
	unit   time.Duration
	layout layout
	zone   *time.Location
}

// New returns the format with that name or Go layout, for which the zone is that of times that state none.
func New(format string, zone *time.Location) (Format, error) {
	if unit, ok := epochUnits[format]; ok || format == "" || format == "RFC3339" {
		return Format{unit: unit, zone: zone}, nil
	}
	if !strings.Contains(format, "06") {
		return Format{}, fmt.Errorf("%q is neither EpochSeconds, EpochMillis, EpochMicros, EpochNanos nor a Go layout with a year, "+
			"which spells the moment 2006-01-02 15:04:05 as your data would, such as \"02/01/2006 15:04\"", format)
	}
	return Format{layout: newLayout(format), zone: zone}, nil
}

var zones sync.Map

// Zone returns the time zone with that IANA name. No name means UTC.
func Zone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local { // Results must not depend on the machine.
		return nil, fmt.Errorf("%q is not a time zone; write a name such as UTC or America/New_York", row.Excerpt(name))
	}
	zones.Store(strings.Clone(name), zone)
	return zone, nil
}

// ErrNeedsFormat is wrapped by the errors that a stated format would cure.
var ErrNeedsFormat = errors.New("state its format")

// Parse reads v as a time between the years 1678 and 2261.
func (f Format) Parse(v row.Value) (t time.Time, err error) {
	switch {
	case v.Kind() == row.Time:
		return v.Time(), nil
	case v.Kind() == row.Instant:
		t = v.Time()
	case v.IsMoment():
		t = InZone(v.Time(), cmp.Or(f.zone, time.UTC))
	case v.Kind() != row.String && !v.IsNumber():
		return t, fmt.Errorf("%s is not a time", v.Describe())
	case f.layout.text != "":
		t, err = f.layout.parse(strings.TrimSpace(v.Text()), cmp.Or(f.zone, time.UTC))
	case v.IsNumber():
		t, err = f.parseEpoch(v)
	default:
		t, err = f.parseText(strings.TrimSpace(v.Text()))
	}
	if err == nil && !eventtime.InRange(t) {
		err = fmt.Errorf("%s lies outside the years 1678 to 2261", row.Excerpt(v.Text()))
	}
	return t, err
}

func (f Format) parseText(text string) (time.Time, error) {
	if f.unit == 0 {
		if t, ok := ParseYearFirst(text, cmp.Or(f.zone, time.UTC)); ok {
			return t, nil
		}
	}
	if number, ok := row.ParseNumber(text); ok {
		return f.parseEpoch(number)
	}
	switch {
	case f.unit != 0:
		return time.Time{}, fmt.Errorf("%q is not a number, which the epoch format needs", row.Excerpt(text))
	case dayOrMonthFirst.MatchString(text):
		return time.Time{}, fmt.Errorf("%q does not start with its year, and day and month could be swapped; %w, "+
			`such as "02/01/2006 15:04" for day first or "01/02/2006 15:04" for month first`, row.Excerpt(text), ErrNeedsFormat)
	}
	return time.Time{}, fmt.Errorf("%q is not a time like 2019-03-23T20:21:09Z; if it is meant as one, %w as a Go layout", row.Excerpt(text), ErrNeedsFormat)
}

func (f Format) parseEpoch(v row.Value) (time.Time, error) {
	size, unit := max(v.Float(), -v.Float()), f.unit
	if unit == 0 {
		if size >= 1e13 {
			return time.Time{}, fmt.Errorf("%s is too large for epoch seconds or milliseconds; %w, such as EpochMicros or EpochNanos", row.Excerpt(v.Text()), ErrNeedsFormat)
		}
		if layout := dateInDigits(v, size); layout != "" {
			return time.Time{}, fmt.Errorf("%s could be a date or epoch seconds or milliseconds; %w, as %q, EpochSeconds or EpochMillis",
				v.Text(), ErrNeedsFormat, layout)
		}
		unit = time.Second
		if size >= 1e10 {
			unit = time.Millisecond
		}
	}
	switch {
	case size*float64(unit) >= 9.2e18:
		return time.Time{}, nil // The year 1, which Parse refuses as out of range.
	case v.Kind() == row.Int:
		return time.Unix(0, v.Int()*int64(unit)).UTC(), nil
	}
	// Going by the shortest decimal keeps 1553372469.123 from ending in 122999907 nanoseconds.
	exact, _ := new(big.Rat).SetString(string(v.AppendCanonical(nil)))
	exact.Mul(exact, big.NewRat(int64(unit), 1))
	return time.Unix(0, new(big.Int).Div(exact.Num(), exact.Denom()).Int64()).UTC(), nil
}

// dateInDigits returns the layout in which a number of that size spells a date of our age, if there is one.
func dateInDigits(v row.Value, size float64) string {
	var layout string
	switch {
	case size >= 1970_00_00 && size < 2100_00_00:
		layout = "20060102"
	case size >= 1970_00_00_0000 && size < 2100_00_00_0000:
		layout = "200601021504"
	default:
		return ""
	}
	if _, err := time.Parse(layout, v.Text()); err != nil {
		return ""
	}
	return layout
}

// InZone returns the moment at which a zone's clock shows what that of t does.
func InZone(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
}

// Zone returns the zone of times that state none.
func (f Format) Zone() *time.Location { return cmp.Or(f.zone, time.UTC) }

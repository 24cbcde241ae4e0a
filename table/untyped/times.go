package untyped

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/timespan"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/timefmt"
)

var timeFunctions = map[string]function{
	"date":       {params: "v|ss", run: date},
	"formatTime": {params: "vs|s", run: formatTime},
	"duration":   {params: "s", run: duration},
	"timezone":   {params: "s", run: func(v []row.Value) (row.Value, error) { _, err := zoneAt(v, 0); return v[0], err }},
}

// methods are those of Go's times and durations that expr documents. The receiver is the first parameter.
var methods = map[string]function{
	"Year":      timePart(time.Time.Year),
	"Month":     timePart(time.Time.Month),
	"Day":       timePart(time.Time.Day),
	"Hour":      timePart(time.Time.Hour),
	"Minute":    timePart(time.Time.Minute),
	"Second":    timePart(time.Time.Second),
	"Weekday":   timePart(time.Time.Weekday),
	"YearDay":   timePart(time.Time.YearDay),
	"Unix":      timePart(time.Time.Unix),
	"UnixMilli": timePart(time.Time.UnixMilli),
	"UnixMicro": timePart(time.Time.UnixMicro),
	"UnixNano":  timePart(time.Time.UnixNano),
	"Format":    {params: "vs", run: formatTime},
	"In":        {params: "vs", run: inZone},
	"UTC":       {params: "v", run: inZone},
	"Add":       {params: "vd", run: onPair(plus)},
	"Sub":       {params: "vv", run: onPair(minus)},
	"Truncate":  {params: "vd", run: truncate},

	"Hours":        durationIn(time.Hour),
	"Minutes":      durationIn(time.Minute),
	"Seconds":      durationIn(time.Second),
	"Milliseconds": durationIn(time.Millisecond),
}

var errTimeRange = errors.New("the result lies outside the years 1678 to 2261, or is longer than 292 years")

func asTime(v row.Value) (time.Time, error) { return timefmt.Format{}.Parse(v) }

func ofTime(t time.Time) (row.Value, error) {
	if !eventtime.InRange(t) {
		return row.Value{}, errTimeRange
	}
	return row.OfTime(t), nil
}

// ofNanos makes a duration of the result of arithmetic.
func ofNanos(n row.Value, err error) (row.Value, error) {
	switch {
	case err != nil:
		return n, err
	case n.Kind() == row.Int:
		return row.OfDuration(time.Duration(n.Int())), nil
	case math.Abs(n.Float()) < math.MaxInt64:
		return row.OfDuration(time.Duration(n.Float())), nil
	}
	return n, errTimeRange
}

// shift adds a duration to, or subtracts it from, a duration or a time.
func shift(v, by row.Value, op expr.PairOperator) (row.Value, error) {
	nanos := row.OfInt(int64(by.Duration()))
	if v.Kind() == row.Duration {
		return ofNanos(op(row.OfInt(int64(v.Duration())), nanos))
	}
	t, err := asTime(v)
	signed, errSign := ofNanos(op(row.OfInt(0), nanos))
	err = cmp.Or(err, errSign)
	if err != nil {
		return v, err
	}
	return ofTime(t.Add(signed.Duration()))
}

// zoneAt returns the zone that argument i names, and UTC if it was left out.
func zoneAt(v []row.Value, i int) (*time.Location, error) {
	if i >= len(v) {
		return time.UTC, nil
	}
	return timefmt.Zone(v[i].Text())
}

// checkTimeArguments finds a bad layout or zone that is written out, before any record comes.
func checkTimeArguments(function string, args []*expr.Expr) error {
	for i, arg := range args {
		text := arg.Value.Text()
		var err error
		formats := function == "formatTime" || function == "Format"
		endsWithZone := function == "date" || function == "formatTime"
		switch {
		case arg.Op != expr.OpLiteral || arg.Value.Kind() != row.String:
		case i == 2 && endsWithZone, i == 1 && function == "In":
			_, err = timefmt.Zone(text)
		case i == 1 && function == "date":
			_, err = timefmt.New(text, nil)
		case i == 1 && formats && (time.Time{}).Format(text) == text:
			err = fmt.Errorf("%q is not a Go layout, which spells the moment 2006-01-02 15:04:05 as you want it, such as \"2006-01-02\"", text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func date(v []row.Value) (row.Value, error) {
	zone, err := zoneAt(v, 2)
	if err != nil {
		return row.Value{}, err
	}
	var format timefmt.Format
	if len(v) > 1 {
		format, err = timefmt.New(v[1].Text(), zone)
		if err != nil {
			return row.Value{}, err
		}
	}
	t, err := format.Parse(v[0])
	if errors.Is(err, timefmt.ErrNeedsFormat) {
		err = fmt.Errorf("%w, in date(value, format)", err)
	}
	return row.OfTime(t), err
}

// formatTime writes in UTC unless it is given a zone, or a time that date() or In() put in one.
func formatTime(v []row.Value) (row.Value, error) {
	t, err := asTime(v[0])
	zone, errZone := zoneAt(v, 2)
	err = cmp.Or(err, errZone)
	if err != nil {
		return row.Value{}, err
	}
	if len(v) > 2 || v[0].Kind() != row.Time {
		t = t.In(zone)
	}
	return row.OfString(t.Format(v[1].Text())), nil
}

func duration(v []row.Value) (row.Value, error) {
	text, negative := strings.CutPrefix(v[0].Text(), "-")
	d, err := timespan.Parse(cmp.Or(row.Excerpt(text), " "))
	if negative {
		d = -d
	}
	return row.OfDuration(d), err
}

func inZone(v []row.Value) (row.Value, error) {
	t, err := asTime(v[0])
	zone, errZone := zoneAt(v, 1)
	err = cmp.Or(err, errZone)
	if err != nil {
		return row.Value{}, err
	}
	return row.OfTime(t.In(zone)), nil
}

func truncate(v []row.Value) (row.Value, error) {
	t, err := asTime(v[0])
	if err != nil {
		return row.Value{}, err
	}
	return ofTime(t.Truncate(v[1].Duration()))
}

func timePart[N ~int | ~int64](part func(time.Time) N) function {
	return function{params: "v", run: func(v []row.Value) (row.Value, error) {
		t, err := asTime(v[0])
		return row.OfInt(int64(part(t))), err
	}}
}

func durationIn(unit time.Duration) function {
	return function{params: "d", run: func(v []row.Value) (row.Value, error) {
		return row.Divide(row.OfInt(int64(v[0].Duration())), row.OfInt(int64(unit)))
	}}
}

package typed

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/timefmt"
	"github.com/weirstream/weir/table/types"
)

var times = map[string]function{
	"CURRENT_TIMESTAMP": now(instant), "CURRENT_ROW_TIMESTAMP": now(instant), "NOW": now(instant),
	"LOCALTIMESTAMP": now(timestamp), "CURRENT_DATE": now(date),
	"CURRENT_TIME": now(timeOfDay), "LOCALTIME": now(timeOfDay),

	"EXTRACT": {
		{params: "km", resolve: extract}, {params: "kc", resolve: extract}, {params: "kl", resolve: extractOfInterval},
	},
	"YEAR": extracting("YEAR"), "QUARTER": extracting("QUARTER"), "MONTH": extracting("MONTH"),
	"WEEK": extracting("WEEK"),
	"HOUR": extracting("HOUR"), "MINUTE": extracting("MINUTE"), "SECOND": extracting("SECOND"),
	"DAYOFYEAR": extracting("DOY"), "DAYOFMONTH": extracting("DAY"), "DAYOFWEEK": extracting("DOW"),

	"FLOOR": toUnit(false), "CEIL": toUnit(true), "CEILING": toUnit(true),

	"TIMESTAMPADD":  {{params: "kim", resolve: timestampAdd}, {params: "kic", resolve: timestampAdd}},
	"TIMESTAMPDIFF": {{params: "kmm", resolve: timestampDiff}, {params: "kcc", resolve: timestampDiff}},
	"OVERLAPS":      {{params: "vvvv", resolve: overlaps}},
}

// The types of times that functions give.
var (
	date      = notNull(types.Of(types.Date))
	timeOfDay = types.Type{Kind: types.Time, NotNull: true}
	timestamp = types.Type{Kind: types.Timestamp, Precision: 3, NotNull: true}
	instant   = types.Type{Kind: types.Instant, Precision: 3, NotNull: true}
)

func now(t types.Type) function {
	return function{{resolve: func(c call) (*expr.Expr, error) {
		return c.volatile(t, func([]row.Value) (row.Value, error) {
			return toClock(row.OfInstant(c.now()), t, c.zone), nil
		}), nil
	}}}
}

func (c call) unitMisfit(unit string, t types.Type) error {
	return fmt.Errorf("%s cannot take the unit %s for a %v", c.name, unit, t.Nullable())
}

func withinSecond(unit time.Duration) func(time.Time) int {
	return func(t time.Time) int { return t.Nanosecond() / int(unit) }
}

var timeFields = map[string]func(time.Time) int{
	"MILLENNIUM": func(t time.Time) int { return (t.Year() + 999) / 1000 },
	"CENTURY":    func(t time.Time) int { return (t.Year() + 99) / 100 },
	"DECADE":     func(t time.Time) int { return t.Year() / 10 },
	"YEAR":       time.Time.Year,
	"ISOYEAR":    func(t time.Time) int { year, _ := t.ISOWeek(); return year },
	"QUARTER":    func(t time.Time) int { return (int(t.Month()) + 2) / 3 },
	"MONTH":      func(t time.Time) int { return int(t.Month()) },
	"WEEK":       func(t time.Time) int { _, week := t.ISOWeek(); return week },
	"DOY":        time.Time.YearDay,
	"DAY":        time.Time.Day,
	"DOW":        func(t time.Time) int { return int(t.Weekday()) + 1 },
	"ISODOW":     func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 },
	"EPOCH":      func(t time.Time) int { return int(t.Unix()) },

	"HOUR": time.Time.Hour, "MINUTE": time.Time.Minute, "SECOND": time.Time.Second,
	"MILLISECOND": withinSecond(time.Millisecond), "MICROSECOND": withinSecond(time.Microsecond),
	"NANOSECOND": withinSecond(time.Nanosecond),
}

func isWithinDay(unit string) bool {
	return unit == "HOUR" || unit == "MINUTE" || strings.HasSuffix(unit, "SECOND")
}

func extracting(unit string) function {
	withUnit := func(resolve func(call) (*expr.Expr, error)) func(call) (*expr.Expr, error) {
		return func(c call) (*expr.Expr, error) {
			c.args = []*expr.Expr{Symbol(unit), c.args[0]}
			return resolve(c)
		}
	}
	return function{
		{params: "m", resolve: withUnit(extract)}, {params: "c", resolve: withUnit(extract)},
		{params: "l", resolve: withUnit(extractOfInterval)},
	}
}

func extract(c call) (*expr.Expr, error) {
	unit, t := c.args[0].Value.Text(), c.args[1].Type
	field := timeFields[unit]
	if field == nil || t.Kind == types.Time && !isWithinDay(unit) {
		return nil, c.unitMisfit(unit, t)
	}
	return c.strict(bigint, func(v []row.Value) (row.Value, error) {
		return row.OfInt(int64(field(wallClock(v[1], c.zone)))), nil
	}), nil
}

func extractOfInterval(c call) (*expr.Expr, error) {
	name, t := c.args[0].Value.Text(), c.args[1].Type
	place, unit := slices.Index(unitsInOrder, name), units[name]
	if place < 0 || unit.kind != t.Kind {
		return nil, c.unitMisfit(name, t)
	}
	return c.strict(bigint, func(v []row.Value) (row.Value, error) {
		length := v[1].Int()
		if name != "YEAR" && name != "DAY" {
			length %= units[unitsInOrder[place-1]].length
		}
		return row.OfInt(length / unit.length), nil
	}), nil
}

// toUnit rounds on the zone's clock. Weeks start on Sunday, as in Flink.
func toUnit(up bool) function {
	resolve := func(c call) (*expr.Expr, error) {
		t, name := c.args[0].Type, c.args[1].Value.Text()
		unit, known := units[name]
		if !known || t.Kind == types.Time && !isWithinDay(name) {
			return nil, c.unitMisfit(name, t)
		}
		return c.strict(t, func(v []row.Value) (row.Value, error) {
			at := row.OfTimestamp(wallClock(v[0], c.zone)).Time()
			start := unit.start(at)
			if unit.kind == types.Months || name == "WEEK" {
				at = at.Truncate(day) // Flink leaves all of the first day where it is.
			}
			if up && start.Before(at) {
				start, _ = unit.after(start, 1)
			}
			switch {
			case t.Kind == types.Instant && isWithinDay(name):
				start = v[0].Time().Add(start.Sub(at)) // The clock may show this hour twice.
			case t.Kind == types.Instant:
				start = timefmt.InZone(start, c.zone)
			}
			return ofClock(start, t.Kind)
		}), nil
	}
	return function{{params: "mk", resolve: resolve}, {params: "ck", resolve: resolve}}
}

func timestampAdd(c call) (*expr.Expr, error) {
	name, t := c.args[0].Value.Text(), c.args[2].Type
	unit, known := units[name]
	if !known {
		return nil, c.unitMisfit(name, t)
	}
	if t.Kind == types.Date && isWithinDay(name) {
		t.Kind, t.Precision = types.Timestamp, 6
	}
	t.Precision = max(t.Precision, map[string]int{"MILLISECOND": 3, "MICROSECOND": 6}[name])
	return c.strict(t, func(v []row.Value) (row.Value, error) {
		at, ok := unit.after(v[2].Time(), v[1].Int())
		if !ok {
			return row.Value{}, errYearRange
		}
		return ofClock(at, t.Kind)
	}), nil
}

func timestampDiff(c call) (*expr.Expr, error) {
	name := c.args[0].Value.Text()
	unit, known := units[name]
	if !known {
		return nil, c.unitMisfit(name, c.args[1].Type)
	}
	if _, err := c.unify(&c.args[1], &c.args[2]); err != nil {
		return nil, err
	}
	return c.strict(integer, func(v []row.Value) (row.Value, error) {
		return wrapped(unit.between(v[1].Time(), v[2].Time()), types.Int), nil
	}), nil
}

// overlaps takes two periods, each a start and an end or a length. They overlap if they so much as touch.
func overlaps(c call) (*expr.Expr, error) {
	points, lengths := every(c.args, 2), []int{}
	for _, end := range []int{1, 3} {
		if kinds(types.Duration, types.Months)(c.args[end].Type.Kind) {
			lengths = append(lengths, end)
		} else {
			points = append(points, &c.args[end])
		}
	}
	t, err := c.unify(points...)
	if err != nil || !isMoment(t.Kind) && t.Kind != types.Time {
		return nil, c.misfit()
	}
	return c.strict(boolean, func(v []row.Value) (_ row.Value, err error) {
		for _, end := range lengths {
			v[end], err = shifted(v[end-1], t.Kind, v[end], +1)
			if err != nil {
				return row.Value{}, err
			}
		}
		slices.SortFunc(v[:2], row.Compare)
		slices.SortFunc(v[2:], row.Compare)
		return row.OfBool(row.Compare(v[0], v[3]) <= 0 && row.Compare(v[2], v[1]) <= 0), nil
	}), nil
}

package typed

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/timefmt"
	"github.com/weirstream/weir/table/types"
)

var timeTexts = map[string]function{
	"DATE_FORMAT":    {{params: "ms", resolve: formatTime}, {params: "ss", resolve: reformatTime}},
	"FROM_UNIXTIME":  {{params: "n|s", resolve: fromUnixTime}},
	"UNIX_TIMESTAMP": {{resolve: unixTimeNow}, {params: "s|s", resolve: toUnixTime}},
	"TO_DATE":        {{params: "s", resolve: tryingCast(date)}, {params: "ss", resolve: toDate}},
	"TO_TIMESTAMP":   {{params: "s", resolve: toTimestamp}, {params: "ss", resolve: toTimestamp}},
	"TO_TIMESTAMP_LTZ": {
		{params: "n|i", result: instant.Nullable(), run: instantOfNumber}, {params: "s|ss", resolve: instantOfText},
	},
	"CONVERT_TZ": {{params: "sss", result: text.Nullable(), run: convertZone}},
}

const usualPattern = "yyyy-MM-dd HH:mm:ss"

var usualTime, _ = compileOldPattern(usualPattern)

// withPattern returns the call of a function whose second argument is a pattern, or else the usual one.
func (c call) withPattern(
	t types.Type, compile func(string) (timePattern, error), run func(timePattern, []row.Value) (row.Value, error),
) (*expr.Expr, error) {
	if len(c.args) == 1 {
		c = c.withDefaults(2, usualPattern)
	}
	return c.bound(t, preparing(1, compile, run)), nil
}

func formatTime(c call) (*expr.Expr, error) {
	// Rows that follow each other mostly lie in the same second.
	type formatted struct {
		pattern, text string
		second        int64
	}
	var latest atomic.Pointer[formatted]
	return c.withPattern(text, compilePattern, func(p timePattern, v []row.Value) (row.Value, error) {
		pattern, second := v[1].Bytes(), v[0].Time().Unix()
		if last := latest.Load(); last != nil && last.second == second && last.pattern == pattern {
			return row.OfString(last.text), nil
		}
		spelled := p.format(wallClock(v[0], c.zone))
		showsFraction := strings.Contains(pattern, "S")
		if !showsFraction {
			latest.Store(&formatted{strings.Clone(pattern), spelled, second})
		}
		return row.OfString(spelled), nil
	})
}

func reformatTime(c call) (*expr.Expr, error) {
	return c.withPattern(text.Nullable(), compileOldPattern, func(p timePattern, v []row.Value) (row.Value, error) {
		if t, ok := usualTime.parse(v[0].Text(), time.UTC); ok {
			return row.OfString(p.format(t)), nil
		}
		return row.Value{}, nil
	})
}

// The seconds since 1970 at which the years 1 and 10000 start.
const firstSecond, endSecond = -62135596800, 253402300800

func fromUnixTime(c call) (*expr.Expr, error) {
	return c.withPattern(text, compileOldPattern, func(p timePattern, v []row.Value) (row.Value, error) {
		if seconds := v[0].Float(); math.Abs(seconds) < math.MaxInt64/1000 {
			return row.OfString(p.format(time.Unix(int64(seconds), 0).In(c.zone))), nil
		}
		return row.Value{}, errYearRange
	})
}

func unixTimeNow(c call) (*expr.Expr, error) {
	return c.volatile(bigint, func([]row.Value) (row.Value, error) { return row.OfInt(c.now().Unix()), nil }), nil
}

// toUnixTime gives the least BIGINT for text that does not fit, as Flink's manual says.
func toUnixTime(c call) (*expr.Expr, error) {
	return c.withPattern(bigint, compileOldPattern, func(p timePattern, v []row.Value) (row.Value, error) {
		if t, ok := p.parse(v[0].Text(), c.zone); ok {
			return row.OfInt(t.UnixMilli() / 1000), nil
		}
		return row.OfInt(math.MinInt64), nil
	})
}

func tryingCast(to types.Type) func(call) (*expr.Expr, error) {
	return func(c call) (*expr.Expr, error) { return Cast(c.args[0], to, true, Settings{Zone: c.zone}) }
}

// ofParsed is null for text that did not fit, and for a time out of range.
func ofParsed(t time.Time, ok bool, kind types.Kind) (row.Value, error) {
	if v, err := ofClock(cast.Truncate(t, timestamp.Precision), kind); ok && err == nil {
		return v, nil
	}
	return row.Value{}, nil
}

func toDate(c call) (*expr.Expr, error) {
	return c.withPattern(date.Nullable(), compileOldPattern, func(p timePattern, v []row.Value) (row.Value, error) {
		t, ok := p.parse(v[0].Text(), time.UTC)
		return ofParsed(t.UTC(), ok, types.Date)
	})
}

// clockOf reads what a clock shows, whatever zone the text names. Like Flink, it also takes SQL's own spelling.
func clockOf(p timePattern, s string) (time.Time, bool) {
	if t, ok := p.parse(s, time.UTC); ok {
		return row.OfTimestamp(t).Time(), true
	}
	return parseTimestamp(s)
}

func toTimestamp(c call) (*expr.Expr, error) {
	return c.withPattern(timestamp.Nullable(), compilePattern, func(p timePattern, v []row.Value) (row.Value, error) {
		t, ok := clockOf(p, v[0].Text())
		return ofParsed(t, ok, types.Timestamp)
	})
}

func instantOfText(c call) (*expr.Expr, error) {
	return c.withPattern(instant.Nullable(), compilePattern, func(p timePattern, v []row.Value) (_ row.Value, err error) {
		zone := time.UTC // Whatever the session has.
		if len(v) == 3 {
			zone, err = JavaZone(v[2].Text())
			if err != nil {
				return row.Value{}, err
			}
		}
		t, ok := clockOf(p, v[0].Text())
		return ofParsed(timefmt.InZone(t, zone), ok, types.Instant)
	})
}

func instantOfNumber(v []row.Value) (row.Value, error) {
	millis := v[0].Float()
	switch precision := intOr(v, 1, 3); {
	case precision == 0 && v[0].Kind() == row.Float:
		millis *= 1000
	case precision == 0:
		millis = math.Trunc(millis) * 1000 // Flink drops a decimal's fraction.
	case precision != 3:
		return row.Value{}, fmt.Errorf("TO_TIMESTAMP_LTZ takes the precision 0 or 3, and not %d", precision)
	}
	if millis >= firstSecond*1000 && millis < endSecond*1000 {
		return row.OfInstant(time.UnixMilli(int64(millis))), nil
	}
	return row.Value{}, nil
}

func convertZone(v []row.Value) (row.Value, error) {
	from, fromErr := JavaZone(v[1].Text())
	to, toErr := JavaZone(v[2].Text())
	if err := cmp.Or(fromErr, toErr); err != nil {
		return row.Value{}, err
	}
	if t, ok := usualTime.parse(v[0].Text(), from); ok {
		return row.OfString(usualTime.format(t.In(to))), nil
	}
	return row.Value{}, nil
}

var zoneAbbreviations = map[string]string{
	"PST": "America/Los_Angeles", "CST": "America/Chicago", "AST": "America/Anchorage", "BET": "America/Sao_Paulo",
	"ECT": "Europe/Paris", "IST": "Asia/Kolkata", "CTT": "Asia/Shanghai", "JST": "Asia/Tokyo", "AET": "Australia/Sydney", //nolint:misspell // Java's name of a zone
}

// JavaZone also knows Java's commoner abbreviations, and offsets such as GMT+08:00.
func JavaZone(name string) (*time.Location, error) {
	if zone, rest, ok := cutOffset(name); ok && rest == "" {
		return zone, nil
	}
	return timefmt.Zone(cmp.Or(zoneAbbreviations[name], name))
}

var offsetForm = regexp.MustCompile(`^(?:(?:GMT|UTC)?([-+])(\d\d?)(?::?(\d\d))?|Z|GMT|UTC)`)

// cutOffset reads the offset from UTC that s starts with.
func cutOffset(s string) (zone *time.Location, rest string, ok bool) {
	form := offsetForm.FindStringSubmatch(s)
	if form == nil {
		return nil, s, false
	}
	offset, _ := time.ParseDuration(form[1] + "0" + form[2] + "h0" + form[3] + "m") // The pattern has checked it.
	return time.FixedZone(form[0], int(offset.Seconds())), s[len(form[0]):], true
}

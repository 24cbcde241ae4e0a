package format

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/timefmt"
	"github.com/weirstream/weir/table/typed"
	"github.com/weirstream/weir/table/types"
)

// Style is how JSON and CSV spell the values that are not nested.
type Style struct {
	// ISO puts a T between a date and its time, in place of a space.
	ISO bool
	// PlainDecimals writes 100.00 rather than 1E+2.
	PlainDecimals bool
}

const clockLayout = "15:04:05.999999999"

func (s Style) layout(kind types.Kind) string {
	layout := time.DateOnly + " " + clockLayout
	switch {
	case kind == types.Date:
		return time.DateOnly
	case kind == types.Time:
		return clockLayout
	case s.ISO:
		layout = time.DateOnly + "T" + clockLayout
	}
	if kind == types.Instant {
		return layout + "Z07:00"
	}
	return layout
}

func misfit(v row.Value, t types.Type) error {
	return fmt.Errorf("%s does not fit the type %v", v.Describe(), t.Nullable())
}

// read converts JSON's value or CSV's text, which is not null.
func (s Style) read(v row.Value, t types.Type) (row.Value, error) {
	switch {
	case t.Kind == types.String:
		return row.OfString(v.Text()), nil
	case t.Kind == types.Boolean:
		return row.OfBool(strings.EqualFold(strings.TrimSpace(v.Text()), "true")), nil
	case t.Kind == types.Decimal:
		return readDecimal(v, t)
	case t.Kind.IsInteger():
		return readInteger(v, t)
	case t.Kind == types.Duration:
		millis, err := readInteger(v, types.Of(types.BigInt))
		return row.OfDuration(time.Duration(millis.Int()) * time.Millisecond), err
	case t.Kind >= types.Date && t.Kind <= types.Instant:
		return s.readClock(v, t)
	}
	return cast.To(v, t)
}

// readDecimal gives null for a number that is too large for the type.
func readDecimal(v row.Value, t types.Type) (row.Value, error) {
	number := v
	if v.Kind() == row.String {
		number = cast.ParseNumber(v.Text())
	}
	if !number.IsNumber() {
		return v, misfit(v, t)
	}
	if d, ok := row.ToDecimal(number, t.Scale); ok && d.HasAtMost(t.Precision) {
		return d, nil
	}
	return row.Value{}, nil
}

// readInteger cuts the fraction off a number, but not off text.
func readInteger(v row.Value, t types.Type) (row.Value, error) {
	switch {
	case v.Kind() == row.String:
		n, err := strconv.ParseInt(strings.TrimSpace(v.Text()), 10, 64)
		if err != nil {
			return v, misfit(v, t)
		}
		v = row.OfInt(n)
	case v.IsNumber() && v.Kind() != row.Int && math.Abs(v.Float()) < 1<<53:
		v = row.OfInt(int64(v.Float()))
	}
	return cast.To(v, t)
}

func (s Style) readClock(v row.Value, t types.Type) (row.Value, error) {
	at, err := s.parseClock(strings.TrimSpace(v.Text()), t.Kind)
	if err != nil || t.Kind != types.Time && !formats.IsInYears(at) {
		example := exampleTime.Format(s.layout(t.Kind))
		return v, fmt.Errorf("%w, which is written like %s%s", misfit(v, t), example, s.clockHint(v, t))
	}
	// Flink keeps milliseconds whatever the type says.
	at = cast.Truncate(at, max(t.Precision, 3))
	switch t.Kind {
	case types.Date:
		return row.OfDate(at), nil
	case types.Time:
		return row.OfTimeOfDay(cast.Truncate(at, t.Precision)), nil
	case types.Timestamp:
		return row.OfTimestamp(at), nil
	}
	return row.OfInstant(at), nil
}

func (s Style) parseClock(text string, kind types.Kind) (time.Time, error) {
	if at, ok := s.parseAsRFC3339(text, kind); ok {
		return at, nil
	}
	layout := s.layout(kind)
	at, err := time.Parse(layout, text)
	if err != nil && s.ISO {
		return time.Parse(strings.Replace(layout, clockLayout, "15:04", 1), text)
	}
	return at, err
}

// parseAsRFC3339 respells a timestamp for the one layout that package time reads quickly.
func (s Style) parseAsRFC3339(text string, kind types.Kind) (at time.Time, ok bool) {
	const dateEnd = len(time.DateOnly)
	separator := byte(' ')
	if s.ISO {
		separator = 'T'
	}
	hasDateAndTime := kind == types.Timestamp || kind == types.Instant
	if !hasDateAndTime || len(text) <= dateEnd || text[dateEnd] != separator {
		return at, false
	}
	if kind == types.Timestamp {
		return timefmt.ParseRespelled(text, "Z")
	}
	return timefmt.ParseRespelled(text, "")
}

var exampleTime = time.Date(2026, 3, 1, 12, 30, 0, 0, time.UTC)

func (s Style) clockHint(v row.Value, t types.Type) (hint string) {
	text := v.Text()
	if t.Kind != types.Timestamp && t.Kind != types.Instant {
		return ""
	}
	if cast.ParseNumber(text).IsNumber() {
		return "; read a number as BIGINT, and compute the time with TO_TIMESTAMP_LTZ"
	}
	if strings.Contains(text, "T") && !s.ISO {
		hint = "; for JSON, set 'json.timestamp-format.standard' = 'ISO-8601'"
	}
	if strings.HasSuffix(text, "Z") != (t.Kind == types.Instant) {
		hint += "; a time that ends in Z is a TIMESTAMP_LTZ, and one without is a TIMESTAMP"
	}
	return hint
}

// spell returns the text of a value that is neither null nor nested, and whether JSON writes that without quotes.
func (s Style) spell(v row.Value, t types.Type) (text string, bare bool) {
	switch {
	case t.Kind == types.Decimal && s.PlainDecimals:
		return v.Text(), true
	case t.Kind == types.Decimal:
		return shortDecimal(v), true
	case t.Kind == types.Float || t.Kind == types.Double:
		return typed.Show(v, t, typed.Settings{}), !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0)
	case t.Kind == types.Duration:
		return strconv.FormatInt(v.Duration().Milliseconds(), 10), true
	case t.Kind == types.Bytes:
		return base64.StdEncoding.EncodeToString([]byte(v.Bytes())), false
	case t.Kind == types.Timestamp && s.ISO:
		return v.Text(), false
	case t.Kind == types.Timestamp:
		var space [40]byte
		spelled := v.Time().AppendFormat(space[:0], time.RFC3339Nano) // the one layout that package time writes quickly
		spelled[bytes.IndexByte(spelled, 'T')] = ' '
		return string(spelled[:len(spelled)-len("Z")]), false
	case t.Kind >= types.Date && t.Kind <= types.Instant:
		return v.Time().Format(s.layout(t.Kind)), false
	}
	return v.Text(), v.IsNumber() || v.Kind() == row.Bool
}

// shortDecimal drops the zeros at a number's end, and then writes it as Java's BigDecimal does.
func shortDecimal(v row.Value) string {
	unscaled := v.Unscaled()
	if unscaled.Sign() == 0 {
		return "0"
	}
	sign := ""
	if unscaled.Sign() < 0 {
		sign = "-"
	}
	all := new(big.Int).Abs(unscaled).String()
	digits := strings.TrimRight(all, "0")
	whole := len(all) - v.Scale() // how many digits stand before the point
	switch {
	case whole > len(digits) || whole < -5:
		return fmt.Sprintf("%s%sE%+d", sign, strings.TrimSuffix(digits[:1]+"."+digits[1:], "."), whole-1)
	case whole == len(digits):
		return sign + digits
	case whole > 0:
		return sign + digits[:whole] + "." + digits[whole:]
	}
	return sign + "0." + strings.Repeat("0", -whole) + digits
}

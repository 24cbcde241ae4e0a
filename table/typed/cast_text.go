package typed

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/timefmt"
	"github.com/weirstream/weir/table/types"
)

func fromText(to types.Type, zone *time.Location) conversion {
	to = to.Nullable()
	switch {
	case to.Kind == types.Bytes:
		return func(v row.Value) (row.Value, error) {
			if data := v.Bytes(); to.Precision > 0 && len(data) > to.Precision {
				return row.OfBytes(data[:to.Precision]), nil
			}
			return row.OfBytes(v.Bytes()), nil
		}
	case to.Kind == types.Boolean:
		return parseBoolean
	case to.Kind.IsInteger():
		return func(v row.Value) (row.Value, error) { return parseInteger(v, to) }
	case to.Kind == types.Decimal:
		return func(v row.Value) (row.Value, error) {
			if number := cast.ParseNumber(v.Text()); number.IsNumber() {
				return fitted(number, to), nil
			}
			return cast.To(v, to)
		}
	case isMoment(to.Kind):
		return func(v row.Value) (row.Value, error) {
			if t, ok := parseTimestamp(v.Text()); ok {
				return toClock(row.OfTimestamp(t), to, zone), nil
			}
			return v, fmt.Errorf("%s does not fit the type %v, which is written as 2024-01-31 23:59:59; "+
				"TO_TIMESTAMP takes a pattern", v.Describe(), to)
		}
	case to.Kind.IsNumber() || to.Kind == types.Time:
		return func(v row.Value) (row.Value, error) { return cast.To(v, to) }
	}
	return nil
}

// parseInteger drops a fraction.
func parseInteger(v row.Value, to types.Type) (row.Value, error) {
	whole, fraction, _ := strings.Cut(strings.TrimSpace(v.Text()), ".")
	if fraction != "" && len(strings.TrimLeft(whole, "+-")) == 0 {
		whole += "0"
	}
	n, err := strconv.ParseInt(whole, 10, 64)
	if err != nil || strings.Trim(fraction, "0123456789") != "" || wrapped(n, to.Kind).Int() != n {
		return v, fmt.Errorf("%s does not fit the type %v", v.Describe(), to)
	}
	return row.OfInt(n), nil
}

var monthForm = regexp.MustCompile(`^\d{4}-\d\d?$`)

var timestampForm = regexp.MustCompile(`^\d{4}-\d\d?-\d\d?( \d\d?:\d\d?:\d\d?(\.\d{1,9})?)?$`)

// parseTimestamp reads SQL's own spelling of a date, with or without a time of day.
func parseTimestamp(s string) (time.Time, bool) {
	s = strings.TrimSpace(s)
	if monthForm.MatchString(s) {
		s += "-01"
	}
	if !timestampForm.MatchString(s) {
		return time.Time{}, false
	}
	return timefmt.ParseYearFirst(s, time.UTC)
}

func parseBoolean(v row.Value) (row.Value, error) {
	switch strings.ToLower(strings.TrimSpace(v.Text())) {
	case "t", "true", "y", "yes", "1":
		return row.OfBool(true), nil
	case "f", "false", "n", "no", "0":
		return row.OfBool(false), nil
	}
	return v, fmt.Errorf("%s does not fit the type BOOLEAN", v.Describe())
}

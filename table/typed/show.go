package typed

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Show returns a value as CAST(v AS STRING) spells it, and NULL for null.
func Show(v row.Value, t types.Type, s Settings) string { return show(v, t, s.zone()) }

func show(v row.Value, t types.Type, zone *time.Location) string {
	if v.IsNull() {
		return "NULL"
	}
	switch t.Kind {
	case types.Boolean:
		return strings.ToUpper(v.Text())
	case types.Float, types.Double:
		return showFloat(v.Float())
	case types.Bytes:
		return strings.ToValidUTF8(v.Bytes(), "\uFFFD")
	case types.Time:
		return v.Time().Format(time.TimeOnly + fractionLayout(t.Precision))
	case types.Timestamp, types.Instant:
		return wallClock(v, zone).Format(time.DateTime + fractionLayout(t.Precision))
	case types.Duration, types.Months:
		return showInterval(v.Int(), t.Kind)
	case types.Array, types.Map, types.Row:
		return showNested(v, t, zone)
	}
	return v.Text()
}

func fractionLayout(precision int) string {
	return strings.TrimSuffix("."+strings.Repeat("0", precision), ".")
}

// showFloat spells a float as Java does.
func showFloat(f float64) string {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return strings.Trim(row.OfDouble(f).Text(), `"`)
	}
	format := byte('f')
	if size := math.Abs(f); size != 0 && (size < 1e-3 || size >= 1e7) {
		format = 'e'
	}
	digits, exponent, scientific := strings.Cut(strconv.FormatFloat(f, format, -1, 64), "e")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	if !scientific {
		return digits
	}
	power, _ := strconv.Atoi(exponent)
	return fmt.Sprint(digits, "E", power)
}

func showInterval(length int64, kind types.Kind) string {
	sign := "+"
	if length < 0 {
		sign, length = "-", -length
	}
	if kind == types.Months {
		return fmt.Sprintf("%s%d-%02d", sign, length/12, length%12)
	}
	return fmt.Sprintf("%s%d %s", sign, length/int64(day), time.Unix(0, length).UTC().Format("15:04:05.000"))
}

func showNested(v row.Value, t types.Type, zone *time.Location) string {
	var shown []string
	for i, part := range partsOf(v) {
		one := show(part, t.Fields[i%len(t.Fields)].Type, zone)
		if t.Kind == types.Map && i%2 == 1 {
			shown[len(shown)-1] += "=" + one
		} else {
			shown = append(shown, one)
		}
	}
	brackets := map[types.Kind]string{types.Array: "[]", types.Map: "{}", types.Row: "()"}[t.Kind]
	return brackets[:1] + strings.Join(shown, ", ") + brackets[1:]
}

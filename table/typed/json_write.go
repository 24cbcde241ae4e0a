package typed

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var jsonWriters = map[string]function{
	"JSON":        {{params: "s", result: text.Nullable(), run: compactJSON}},
	"JSON_STRING": {{params: "v", resolve: jsonString}},
	"JSON_QUOTE":  {{params: "s", result: text, run: changing(jsonQuote)}},
	"JSON_ARRAY":  {{params: "|v*", resolve: jsonArray}},
	"JSON_OBJECT": {{params: "|v*", resolve: jsonObject}},
}

func compactJSON(v []row.Value) (row.Value, error) {
	if strings.TrimSpace(v[0].Text()) == "" {
		return row.Value{}, nil
	}
	parsed, err := row.ParseJSON(v[0].Text())
	if err != nil {
		return parsed, fmt.Errorf("%s is not JSON: %w", v[0].Describe(), err)
	}
	return row.OfString(asJSON(parsed, types.Type{})), nil
}

// jsonQuote escapes the solidus and all that is not ASCII, as Flink does.
func jsonQuote(s string) string {
	var quoted []byte
	for _, unit := range utf16.Encode([]rune(string(row.OfString(s).AppendJSON(nil)))) {
		switch {
		case unit == '/':
			quoted = append(quoted, `\/`...)
		case unit > unicode.MaxASCII:
			quoted = fmt.Appendf(quoted, `\u%04x`, unit)
		default:
			quoted = append(quoted, byte(unit))
		}
	}
	return string(quoted)
}

func jsonString(c call) (*expr.Expr, error) {
	return c.strict(text, func(v []row.Value) (row.Value, error) { return row.OfString(c.argumentAsJSON(v, 0)), nil }), nil
}

// argumentAsJSON takes the result of another function that builds JSON as JSON, rather than as text.
func (c call) argumentAsJSON(v []row.Value, i int) string {
	arg := c.args[i]
	isBuilt := arg.Op == expr.OpCall && slices.Contains([]string{"JSON", "JSON_ARRAY", "JSON_OBJECT"}, arg.Function.Name)
	if isBuilt && !v[i].IsNull() {
		return v[i].Text()
	}
	return asJSON(v[i], arg.Type)
}

// asJSON takes the type Any for a value that was read from JSON.
func asJSON(v row.Value, t types.Type) string {
	isTypedFloat := v.Kind() == row.Float && t.Kind != types.Any
	switch {
	case v.IsNull():
		return "null"
	case isTypedFloat && !isNaN(v) && !math.IsInf(v.Float(), 0):
		return asBigDecimal(v)
	case t.Kind == types.Timestamp:
		return v.Time().Format(`"2006-01-02T15:04:05.999999999"`)
	case t.Kind == types.Instant:
		return v.Time().Format(`"` + time.RFC3339Nano + `"`)
	case v.Kind() == row.Array:
		var elements []string
		for element := range v.Elements() {
			elements = append(elements, asJSON(element, t.Element()))
		}
		return "[" + strings.Join(elements, ",") + "]"
	case v.Kind() == row.Map || v.Kind() == row.Object:
		members := map[string]string{}
		for name, member := range v.Members() {
			if t.Kind == types.Map {
				members[name] = asJSON(member, t.Element())
			} else {
				members[name] = asJSON(member, t.Member(name))
			}
		}
		return objectOf(members)
	}
	return string(v.AppendJSON(nil))
}

// asBigDecimal spells a finite float as Java's BigDecimal does, which is how Flink writes it in JSON.
func asBigDecimal(v row.Value) string {
	digits, exponent, isScientific := strings.Cut(showFloat(v.Float()), "E")
	power, _ := strconv.Atoi(exponent)
	scale := len(digits) - strings.Index(digits, ".") - 1 - power
	switch {
	case !isScientific:
		return digits
	case scale < 0 || power < -6:
		return fmt.Sprintf("%sE%+d", digits, power)
	}
	return strconv.FormatFloat(v.Float(), 'f', scale, 64)
}

// objectOf sorts the members, whose values are JSON, by their names.
func objectOf(members map[string]string) string {
	var written []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		written = append(written, string(row.OfString(name).AppendJSON(nil))+":"+members[name])
	}
	return "{" + strings.Join(written, ",") + "}"
}

// onNull returns how many arguments are values, and whether those that are null are kept.
func (c call) onNull(usual string) (values int, keeps bool) {
	values = len(c.args)
	if values > 0 && isSymbol(c.args[values-1]) {
		values, usual = values-1, c.args[values-1].Value.Text()
	}
	return values, usual == "NULL ON NULL"
}

func jsonArray(c call) (*expr.Expr, error) {
	count, keepsNull := c.onNull("ABSENT ON NULL")
	return c.lenient(text, func(v []row.Value) (row.Value, error) {
		var elements []string
		for i := range count {
			if keepsNull || !v[i].IsNull() {
				elements = append(elements, c.argumentAsJSON(v, i))
			}
		}
		return row.OfString("[" + strings.Join(elements, ",") + "]"), nil
	}), nil
}

func jsonObject(c call) (*expr.Expr, error) {
	count, keepsNull := c.onNull("NULL ON NULL")
	for _, key := range every(c.args[:count], 2) {
		if count%2 == 1 || (*key).Type.Kind != types.String {
			return nil, fmt.Errorf("%w; it takes keys that are text, each with its VALUE", c.misfit())
		}
	}
	return c.lenient(text, func(v []row.Value) (row.Value, error) {
		members := map[string]string{}
		for i := 0; i < count; i += 2 {
			if v[i].IsNull() {
				return v[i], errors.New("a key of JSON_OBJECT is null")
			}
			if keepsNull || !v[i+1].IsNull() {
				members[v[i].Text()] = c.argumentAsJSON(v, i+1)
			}
		}
		return row.OfString(objectOf(members)), nil
	}), nil
}

package untyped

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
)

// Positions in text count characters, never bytes.
var textFunctions = map[string]function{
	"upper":       {params: "s", run: editText(strings.ToUpper)},
	"lower":       {params: "s", run: editText(strings.ToLower)},
	"trim":        {params: "s|s", run: trimming(strings.Trim)},
	"trimPrefix":  {params: "ss", run: trimming(strings.TrimPrefix)},
	"trimSuffix":  {params: "ss", run: trimming(strings.TrimSuffix)},
	"hasPrefix":   {params: "ss", run: onPair(textual("hasPrefix", strings.HasPrefix))},
	"hasSuffix":   {params: "ss", run: onPair(textual("hasSuffix", strings.HasSuffix))},
	"indexOf":     {params: "ss", run: position(strings.Index)},
	"lastIndexOf": {params: "ss", run: position(strings.LastIndex)},
	"split":       {params: "ss|i", run: splitting(strings.SplitN)},
	"splitAfter":  {params: "ss|i", run: splitting(strings.SplitAfterN)},
	"replace":     {params: "sss|i", run: replace},
	"repeat":      {params: "si", run: repeat},
	"join":        {params: "a|s", run: join},
}

var conversionFunctions = map[string]function{
	"int":        {params: "v", run: converting(rounding(math.Trunc))},
	"float":      {params: "v", run: converting(onFloat(func(f float64) float64 { return f }))},
	"string":     {params: "v", run: func(v []row.Value) (row.Value, error) { return row.OfString(v[0].Text()), nil }},
	"type":       {params: "v", run: typeName, lenient: true},
	"toJSON":     {params: "v", run: func(v []row.Value) (row.Value, error) { return row.OfString(string(v[0].AppendJSON(nil))), nil }},
	"fromJSON":   {params: "s", run: func(v []row.Value) (row.Value, error) { return row.ParseJSON(v[0].Text()) }},
	"urlEncode":  {params: "v", run: editText(urlEncode)},
	"toBase64":   {params: "s", run: editText(func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) })},
	"fromBase64": {params: "s", run: fromBase64},
}

// urlEncode makes text safe in a URL's path and in its query alike.
func urlEncode(text string) string {
	if text == "." || text == ".." {
		return strings.Repeat("%2E", len(text))
	}
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}

func onPair(op expr.PairOperator) expr.Operator {
	return func(v []row.Value) (row.Value, error) { return op(v[0], v[1]) }
}

func editText(edit func(string) string) expr.Operator {
	return func(v []row.Value) (row.Value, error) { return row.OfString(edit(v[0].Text())), nil }
}

func trimming(trim func(s, what string) string) expr.Operator {
	return func(v []row.Value) (row.Value, error) {
		if len(v) == 1 {
			return row.OfString(strings.TrimSpace(v[0].Text())), nil
		}
		return row.OfString(trim(v[0].Text(), v[1].Text())), nil
	}
}

func position(find func(s, part string) int) expr.Operator {
	return func(v []row.Value) (row.Value, error) {
		at := find(v[0].Text(), v[1].Text())
		if at > 0 {
			at = utf8.RuneCountInString(v[0].Text()[:at])
		}
		return row.OfInt(int64(at)), nil
	}
}

// optionalInt returns argument i, or otherwise if it was left out.
func optionalInt(v []row.Value, i, otherwise int) int {
	if i < len(v) {
		return int(v[i].Int())
	}
	return otherwise
}

func splitting(split func(s, separator string, n int) []string) expr.Operator {
	return func(v []row.Value) (row.Value, error) {
		text, separator, most := v[0].Text(), v[1].Text(), optionalInt(v, 2, -1)
		if err := expr.CheckSize(len(`"",`) * strings.Count(text, separator)); err != nil && (most < 0 || most > expr.MaxValueBytes/4) {
			return row.Value{}, err
		}
		var parts []row.Value
		for _, part := range split(text, separator, most) {
			parts = append(parts, row.OfString(part))
		}
		return row.OfArray(parts), nil
	}
}

// splitPart is split(text, separator)[index], without the array.
func splitPart(v []row.Value) (row.Value, error) {
	index := v[2].Int()
	for part := range strings.SplitSeq(v[0].Text(), v[1].Text()) {
		if index == 0 {
			return row.OfString(part), nil
		}
		index--
	}
	return row.Value{}, nil
}

func replace(v []row.Value) (row.Value, error) {
	text, old, replacement := v[0].Text(), v[1].Text(), v[2].Text()
	count := strings.Count(text, old)
	if most := optionalInt(v, 3, -1); most >= 0 {
		count = min(count, most)
	}
	if err := expr.CheckSize(len(text) + count*(len(replacement)-len(old))); err != nil {
		return row.Value{}, err
	}
	return row.OfString(strings.Replace(text, old, replacement, count)), nil
}

func repeat(v []row.Value) (row.Value, error) {
	text, count := v[0].Text(), int(min(v[1].Int(), expr.MaxValueBytes+1))
	if count < 0 {
		return row.Value{}, errors.New("repeat needs a count that is not negative")
	}
	if err := expr.CheckSize(len(text) * count); err != nil {
		return row.Value{}, err
	}
	return row.OfString(strings.Repeat(text, count)), nil
}

func join(v []row.Value) (row.Value, error) {
	var parts []string
	for element := range v[0].Elements() {
		if !element.IsNull() {
			parts = append(parts, element.Text())
		}
	}
	separator := ""
	if len(v) > 1 {
		separator = v[1].Text()
	}
	if err := expr.CheckSize(len(parts) * len(separator)); err != nil {
		return row.Value{}, err
	}
	return row.OfString(strings.Join(parts, separator)), nil
}

func typeName(v []row.Value) (row.Value, error) {
	names := map[row.Kind]string{
		row.Null: "nil", row.Bool: "bool", row.String: "string", row.Array: "array", row.Object: "map",
		row.Time: "time.Time", row.Duration: "time.Duration", row.Int: "int", row.BigInt: "int", row.Float: "float",
		row.Decimal: "decimal", row.Bytes: "bytes", row.Map: "map", row.TimeOfDay: "time of day",
		row.Date: "time.Time", row.Timestamp: "time.Time", row.Instant: "time.Time",
	}
	return row.OfString(names[v[0].Kind()]), nil
}

func fromBase64(v []row.Value) (row.Value, error) {
	data, err := base64.StdEncoding.DecodeString(v[0].Text())
	if err != nil {
		return row.Value{}, fmt.Errorf("%s is not Base64", v[0].Describe())
	}
	return OfText(string(data))
}

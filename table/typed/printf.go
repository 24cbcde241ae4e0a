package typed

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A directive of Java's Formatter has an argument's number, flags, a width, a precision and a conversion.
var directive = regexp.MustCompile(`%(?:(\d{1,3})\$)?([-+ 0]*)(\d{0,4})(?:\.(\d{1,2}))?(.?)`)

// printf is null if an argument is lacking or does not suit its directive.
func printf(c call) (*expr.Expr, error) {
	return c.lenient(text.Nullable(), unlessFirstIsNull(func(v []row.Value) (row.Value, error) {
		format, next := v[0].Text(), 0
		var out []byte
		for {
			start := strings.IndexByte(format, '%')
			if start < 0 {
				return row.OfString(string(out) + format), nil
			}
			d := directive.FindStringSubmatch(format[start:])
			out, format = append(out, format[:start]...), format[start+len(d[0]):]
			if plain := map[string]string{"%%": "%", "%n": "\n"}[d[0]]; plain != "" {
				out = append(out, plain...)
				continue
			}
			if d[5] == "" || !strings.Contains("sdfxXo", d[5]) {
				return row.Value{}, fmt.Errorf("PRINTF lacks %q in Weir; it has %%s, %%d, %%f, %%x and %%o", d[0])
			}
			at, err := strconv.Atoi(d[1])
			if err != nil {
				next++
				at = next
			}
			if at < 1 || at >= len(v) {
				return row.Value{}, nil
			}
			piece, suits := c.formatted(v[at], c.args[at].Type, d[2]+d[3], d[4], d[5])
			out = append(out, piece...)
			if err := expr.CheckSize(len(out)); err != nil || !suits {
				return row.Value{}, err
			}
		}
	})), nil
}

func (c call) formatted(v row.Value, t types.Type, width, precision, verb string) (_ string, suits bool) {
	switch {
	case v.IsNull():
		return fmt.Sprintf("%"+strings.TrimLeft(width, "0")+"s", "null"), true
	case verb == "s" && t.Kind == types.Boolean:
		return fmt.Sprintf("%"+width+"t", v.IsTrue()), true
	case verb == "s":
		return fmt.Sprintf("%"+width+strings.TrimSuffix("."+precision, ".")+"s", show(v, t, c.zone)), true
	case verb == "f" && v.Kind() == row.Float:
		precision = cmp.Or(precision, "6")
		places, _ := strconv.Atoi(precision)
		if rounded, ok := row.ToDecimal(v, places); ok {
			v = rounded // Java rounds halves up, and Go to even.
		}
		return fmt.Sprintf("%"+width+"."+precision+"f", v.Float()), true
	case verb == "f" || !t.Kind.IsInteger():
		return "", false
	case verb == "d":
		return fmt.Sprintf("%"+width+"d", v.Int()), true
	}
	return fmt.Sprintf("%"+width+verb, uint64(v.Int())<<unusedBits[t.Kind]>>unusedBits[t.Kind]), true
}

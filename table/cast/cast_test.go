package cast

import (
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

func TestValuesTakeTheirDeclaredTypes(t *testing.T) {
	for _, tc := range []struct{ declared, given, want string }{
		{"BIGINT", `" +007"`, `7`},
		{"INT", `1e3`, `1000`},
		{"INT", `1.5`, "a number (1.5) does not fit the type INT"},
		{"TINYINT", `128`, "does not fit"},
		{"INT NOT NULL", `null`, "null does not fit"},
		{"DECIMAL(4, 2)", `"-.125"`, `-0.13`},
		{"DECIMAL(4, 2)", `99.995`, "does not fit"},
		{"DECIMAL(38, 18)", `1.234567890123456789`, `1.234567890123456789`},
		{"FLOAT", `0.10000000001`, `0.1`},
		{"DOUBLE", `"-Infinity"`, `"-Infinity"`},
		{"BOOLEAN", `"TRUE"`, `true`},
		{"STRING", `{"a":1}`, `"{\"a\":1}"`},
		{"BYTES", `"/w=="`, `"/w=="`},
		{"DATE", `"0001/1/2"`, `"0001-01-02"`},
		{"DATE", `"01/02/2024"`, "does not fit"},
		{"TIME(1)", `"9:05:01.26"`, `"09:05:01.2"`},
		{"TIMESTAMP(3)", `"9999-12-31 23:59:59.9999"`, `"9999-12-31T23:59:59.999"`},
		{"TIMESTAMP_LTZ(0)", `"2024-01-01T02:00:00+02:00"`, `"2024-01-01T00:00:00Z"`},
		{"TIMESTAMP(3)", `1700000000.5`, `"2023-11-14T22:13:20.5"`},
		{"TIMESTAMP_LTZ(6)", `1700000000000001`, `"2023-11-14T22:13:20.000001Z"`},
		{"DATE", `20240101`, "does not fit"},
		{"ARRAY<ROW<a DECIMAL(2, 1)>>", `[{"b":1,"a":1},{}]`, `[{"a":1.0},{"a":null}]`},
		{"MAP<INT, INT>", `{"1":"x"}`, `entry "1": text ("x") does not fit`},
	} {
		declared := testenv.Must(types.ParseSchema("x " + tc.declared))(t)[0].Type
		v, err := To(testenv.Must(row.ParseJSON(tc.given))(t), declared)
		if err != nil {
			if !strings.Contains(err.Error(), tc.want) {
				t.Errorf("%s as %s: %v; want %s", tc.given, tc.declared, err, tc.want)
			}
			continue
		}
		fromKey, err := To(row.KeyOf(v).AppendValues(nil, 1)[0], declared)
		if got := string(v.AppendJSON(nil)); got != tc.want || err != nil || fromKey != v {
			t.Errorf("%s as %s is %s, and %s from its key; want %s", tc.given, tc.declared, got, fromKey.Text(), tc.want)
		}
	}
}

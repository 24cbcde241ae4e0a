package format

import (
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

func TestWhatIsReadIsWrittenAsFlinkDoes(t *testing.T) {
	csv := CSV{Separator: ',', Quote: '"', Within: ";"}
	lenient, formulas, escaped := csv, csv, csv
	lenient.IgnoreErrors, formulas.AllowFormulas, escaped.Escape, escaped.Null = true, true, '\\', new("NA")
	for _, c := range []struct {
		format           Format
		schema, in, want string
	}{
		{JSON{}, "a INT, b INT, c STRING, d BOOLEAN", `{"a":" 7","b":1.9,"c":{"x": 1.50},"d":"no"}`, `{"a":7,"b":1,"c":"{\"x\":1.50}","d":false}`},
		{JSON{}, "a DECIMAL(5, 2), b DECIMAL(5, 2), c DECIMAL(5, 2)", `{"a":100,"b":-0.505,"c":1000}`, `{"a":1E+2,"b":-0.51,"c":null}`},
		{JSON{Style: Style{PlainDecimals: true}}, "a DECIMAL(5, 2), b DECIMAL(9, 9)", `{"a":100,"b":1e-8}`, `{"a":100.00,"b":0.000000010}`},
		{JSON{}, "a DOUBLE, b DOUBLE, c FLOAT, d BYTES", `{"a":1,"b":"NaN","c":1e10,"d":"/w=="}`, `{"a":1.0,"b":"NaN","c":1.0E10,"d":"/w=="}`},
		{JSON{}, "a TIMESTAMP(3), b TIMESTAMP_LTZ(3)", `{"a":"2026-03-01 12:00:00.1204","b":"2026-03-01 12:00:00Z"}`, `{"a":"2026-03-01 12:00:00.12","b":"2026-03-01 12:00:00Z"}`},
		{JSON{}, "a TIMESTAMP(3)", `{"a":"2026-03-01T12:00:00"}`, "error: 'ISO-8601'"},
		{JSON{}, "a TIMESTAMP(3)", `{"a":"2026-03-01T12:00:00Z"}`, "error: 'ISO-8601'; a time that ends in Z"},
		{JSON{}, "a TIMESTAMP(3)", `{"a":1700000000}`, "error: TO_TIMESTAMP_LTZ"},
		{JSON{Style: Style{ISO: true}}, "a TIMESTAMP(3)", `{"a":"2026-03-01T12:00"}`, `{"a":"2026-03-01T12:00:00"}`},
		{JSON{}, "a TINYINT", `{"a":128}`, "error: TINYINT"},
		{JSON{FailOnMissingField: true}, "a INT, b INT", `{"a":null}`, `error: "b" is missing`},
		{JSON{IgnoreErrors: true}, "a INT, b ARRAY<INT>", `{"a":"x","b":[1,"y"]}`, `{"a":null,"b":[1,null]}`},
		{JSON{IgnoreErrors: true}, "a INT", `{"a":`, "nothing"},
		{JSON{OmitNulls: true}, "a ROW<b INT, c MAP<STRING, DATE>>, d INT", `{"a":{"c":{"k":"2026-03-01"}}}`, `{"a":{"c":{"k":"2026-03-01"}}}`},
		{Debezium{Wrapped: true}, "a INT", `{"payload":{"op":"r","after":{"a":1}}}`, `{"before":null,"after":{"a":1},"op":"c"}`},
		{Debezium{}, "a INT", `{"op":"u","after":{"a":1}}`, "error: REPLICA IDENTITY"},
		{Debezium{}, "a INT", `{"payload":{"op":"r"}}`, "error: schema-include"},
		{csv, "a STRING, b STRING, c INT, d ROW<x INT, y STRING>", `"a,""b""" ,,,1;z`, `"a,""b""",,,1;z`},
		{csv, "a STRING, b STRING, c INT, d STRING", `=A1, @x,-1,-2.5`, `"'=A1","' @x",-1,-2.5`},
		{formulas, "a STRING", `=A1`, `=A1`},
		{escaped, "a STRING, b STRING", `a\,\\,NA`, `"a,\\",NA`},
		{csv, "id INT", `id`, "error: header"},
		{csv, "a INT, b INT", `1;2`, "error: field-delimiter"},
		{csv, "a INT, b INT", `  `, "nothing"},
		{csv, "a STRING", `  `, `"  "`},
		{lenient, "a INT, b INT, c INT", `x,2`, `,2,`},
		{Raw{}, "a SMALLINT", "\xff\xfe", "\xff\xfe"},
		{Raw{LittleEndian: true}, "a INT", "\x01", "error: has 4"},
	} {
		got := rewritten(c.format, testenv.Must(types.ParseSchema(c.schema))(t), c.in)
		cause, isError := strings.CutPrefix(c.want, "error: ")
		if got != c.want && (!isError || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, cause)) {
			t.Errorf("%s as (%s) gives %s, want %s", c.in, c.schema, got, c.want)
		}
	}
}

func TestWhatIsIgnoredIsWarnedOf(t *testing.T) {
	csv := CSV{Separator: ',', IgnoreErrors: true}
	fields := testenv.Must(types.ParseSchema("a STRING, b INT"))(t)
	for _, c := range []struct {
		format   Format
		in, want string
	}{
		{csv, "x,1", ""},
		{csv, "x\xff,1", "records are skipped. In one of them, the text is not UTF-8."},
		{csv, "x;1", "read as null. For one of them, the row has 1 cells"},
		{csv, "x,y", `read as null. For one of them, text ("y") does not fit the type INT.`},
		{JSON{IgnoreErrors: true}, `{"a":`, "records are skipped"},
	} {
		var said string
		log := warning.Open(func(w warning.Warning) { said += w.Message })
		rewritten(c.format, fields, c.in)
		log.Close()
		if !strings.Contains(said, c.want) || c.want == "" && said != "" {
			t.Errorf("%q warns %q, want %q", c.in, said, c.want)
		}
	}
}

func rewritten(f Format, fields types.Schema, in string) string {
	wanted := make([]bool, len(fields))
	for i := range wanted {
		wanted[i] = true
	}
	var out []byte
	rows, err := f.NewDecoder(fields, wanted)([]byte(in))
	if err == nil && rows.Added == nil {
		return "nothing"
	} else if err == nil {
		out, err = f.Append(nil, fields, rows.Added, row.Insert)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return string(out)
}

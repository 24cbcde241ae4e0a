package pgvalue

import (
	"fmt"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/table/types"
)

func TestValuesAreReadAsTheirTypes(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(t, `CREATE TYPE mood AS ENUM ('fine'); CREATE DOMAIN price AS numeric(6, 2);
		ALTER DATABASE `+db.Name+` SET DateStyle = 'German'; ALTER DATABASE `+db.Name+` SET TimeZone = 'Asia/Kolkata'`)
	conn := db.Connect(t)
	for i, tc := range []struct{ value, wantType, wantJSON string }{
		{`true`, "BOOLEAN", `true`},
		{`(-7)::int2`, "SMALLINT", `-7`},
		{`9223372036854775807`, "BIGINT", `9223372036854775807`},
		{`0.1::float4`, "FLOAT", `0.1`},
		{`1.50::price`, "DECIMAL(6, 2)", `1.50`},
		{`123456789012345678901234567890.12345678901`, "ANY", `123456789012345678901234567890.12345678901`},
		{`'\x00ff'::bytea`, "BYTES", `"AP8="`},
		{`'fine'::mood`, "STRING", `"fine"`},
		{`'0001-02-03'::date`, "DATE", `"0001-02-03"`},
		{`'01:02:03.5'::time(3)`, "TIME(3)", `"01:02:03.5"`},
		{`'2024-02-29 01:02:03.000004'::timestamp`, "TIMESTAMP(6)", `"2024-02-29T01:02:03.000004"`},
		{`'1800-01-01 01:00+01'::timestamptz`, "TIMESTAMP_LTZ(6)", `"1800-01-01T00:00:00Z"`},
		{`'{"a": [1, null]}'::jsonb`, "ANY", `{"a":[1,null]}`},
		{`ARRAY['', 'NULL', NULL, 'a,"}\ b']`, "ARRAY<STRING>", `["","NULL",null,"a,\"}\\ b"]`},
		{`'[0:1][1:1]={{1},{2}}'::int[]`, "ARRAY<INT>", `[[1],[2]]`},
		{`'{}'::price[]`, "ARRAY<DECIMAL(6, 2)>", `[]`},
	} {
		name := fmt.Sprint("t", i)
		testenv.Check(t, conn.Run(t.Context(), "CREATE TABLE "+name+" AS SELECT "+tc.value+" AS v"))
		column := testenv.Must(conn.Describe(t.Context(), name))(t).Columns[0]
		text := testenv.Must(conn.Query(t.Context(), "TABLE "+name))(t)[0][0]
		v := testenv.Must(testenv.Must(ReaderOf(column, types.Type{}))(t)(text))(t)
		if got := TypeOf(column.Type).String(); got != tc.wantType || string(v.AppendJSON(nil)) != tc.wantJSON {
			t.Errorf("%s is read as %s %s, want %s %s", tc.value, got, v.AppendJSON(nil), tc.wantType, tc.wantJSON)
		}
	}
}

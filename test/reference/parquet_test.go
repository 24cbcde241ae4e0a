//go:build reference

package reference

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

const runDuckDB = `
import duckdb, sys
db = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
for row in db.execute(sys.stdin.read()).fetchall():
    print(*row, sep="|")
`

// duckDB runs statements in dir, and returns the last one's rows. It needs python3 with the module duckdb.
func duckDB(t testing.TB, dir, format string, args ...any) string {
	t.Helper()
	python := exec.CommandContext(t.Context(), "python3", "-c", runDuckDB)
	python.Dir, python.Stdin = dir, strings.NewReader(fmt.Sprintf(format, args...))
	out, err := python.CombinedOutput()
	if err != nil {
		t.Fatalf("DuckDB: %v\n%s", err, out)
	}
	return strings.TrimSpace(string(out))
}

// wantSameRows has DuckDB compare two queries as multisets.
func wantSameRows(t *testing.T, dir, got, want string) {
	t.Helper()
	const compare = `CREATE TABLE got AS %s; CREATE TABLE want AS %s;
		(SELECT 'unwanted', d::VARCHAR FROM (FROM got EXCEPT ALL FROM want) d ORDER BY 2 LIMIT 2) UNION ALL
		(SELECT 'missing', d::VARCHAR FROM (FROM want EXCEPT ALL FROM got) d ORDER BY 2 LIMIT 2) UNION ALL
		SELECT 'no rows', '' WHERE NOT EXISTS (FROM want)`
	if differences := duckDB(t, dir, compare, got, want); differences != "" {
		t.Errorf("%s:\n%s", got, differences)
	}
}

func runText(t testing.TB, dir, name, text string, args ...string) *run {
	t.Helper()
	if filepath.Ext(name) == ".yaml" {
		text = "{apiVersion: weirstream.io/v1alpha1, kind: StreamJob, metadata: {name: job}, spec: {pipeline: {" + text + "}}}"
	}
	testenv.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	return start(t, dir, append([]string{name}, args...)...).finish(t)
}

// everyType has each column's name, its type in Weir, and what DuckDB makes of the row's number i and its hash h.
var everyType = [][3]string{
	{"flag", "BOOLEAN", "i % 3 = 0"},
	{"tiny", "TINYINT", "(i % 256 - 128)::TINYINT"},
	{"small", "SMALLINT", "(h % 65536 - 32768)::SMALLINT"},
	{"medium", "INT", "(h % 4294967296 - 2147483648)::INTEGER"},
	{"long", "BIGINT", "(h - 9223372036854775808)::BIGINT"},
	{"single", "FLOAT", "(h / 7e13)::FLOAT"},
	{"wide", "DOUBLE", "(h / 3 * pow(10, i % 500 - 280))::DOUBLE"},
	{"cents", "DECIMAL(9, 2)", "((h % 1999999 - 999999) || '.07')::DECIMAL(9, 2)"},
	{"money", "DECIMAL(18, 4)", "((h % 199999999999999 - 99999999999999) || '.9999')::DECIMAL(18, 4)"},
	{"huge", "DECIMAL(38, 10)", "((h * 99999999 * (i % 3 - 1)) || '.0123456789')::DECIMAL(38, 10)"},
	{"words", "STRING", "['', 'Zürich 東京 😀', '=1+1', md5(i::VARCHAR)][i % 4 + 1]"},
	{"born", "DATE", "DATE '0001-01-01' + (h % 3652059)::INTEGER"},
	{"clock", "TIME(3)", "TIME '00:00' + to_milliseconds((h % 86400000)::BIGINT)"},
	{"seen", "TIMESTAMP(6)", "TIMESTAMP '0001-01-01' + to_microseconds((h % 315537897600000000)::BIGINT)"},
	{"nanos", "TIMESTAMP(9)", "make_timestamp_ns((h // 2 - 4611686018427387904)::BIGINT)"},
	{"moment", "TIMESTAMP_LTZ(6)", "make_timestamp((h % 4000000000000000 - 2000000000000000)::BIGINT)::TIMESTAMPTZ"},
	{"list", "ARRAY<INT>", "[1, NULL, i::INTEGER][:i % 4]"},
	{"lists", "ARRAY<ARRAY<STRING>>", "[['a', NULL], NULL, [], [i::VARCHAR]][:i % 5]"},
	{"counts", "MAP<STRING, BIGINT>", "if(i % 3 = 0, MAP {}, MAP {'k' || i: i, 'none': NULL})"},
	{"nest", "ROW<a INT, b ARRAY<ROW<c DECIMAL(5, 1), d DATE>>>", "{a: nullif(i % 4, 0)::INTEGER, b: [{c: 1.5::DECIMAL(5, 1), d: DATE '1969-12-31'}, NULL][:i % 3]}"},
	// The last two have no spelling in JSON that both sides share.
	{"odd", "DOUBLE", "['nan', 'inf', '-inf', '5e-324'][i % 4 + 1]::DOUBLE"},
	{"data", "BYTES", "unhex(md5(i::VARCHAR)[:i % 3 * 16])"},
}

// everyTypeRows gives DuckDB's query, with nulls in each column, and Weir's columns for it.
func everyTypeRows(columns [][3]string) (query, declared string) {
	query, declared = "SELECT i AS id", "id BIGINT"
	for n, c := range columns {
		query += fmt.Sprintf(", if((i + %d) %% 11 = 0, NULL, %s) AS %q", n, c[2], c[0])
		declared += fmt.Sprintf(", `%s` %s", c[0], c[1])
	}
	return query + " FROM (SELECT i, hash(i)::HUGEINT AS h FROM range(4200) r(i))", declared
}

func fileTable(name, columns, format, options string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH ('connector' = 'filesystem', 'path' = '%[1]s', 'format' = '%[3]s'%s);\n",
		name, columns, format, options)
}

func TestParquetGoesToAndFromDuckDBWithEachCodec(t *testing.T) {
	rows, columns := everyTypeRows(everyType)
	for i, codec := range []string{"UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "LZ4_RAW", "BROTLI"} {
		t.Run(codec, func(t *testing.T) {
			dir := t.TempDir()
			// Version 2 has the delta encodings.
			duckDB(t, dir, "COPY (%s) TO theirs (FORMAT parquet, COMPRESSION %s, ROW_GROUP_SIZE 2048, PARQUET_VERSION V%d)", rows, codec, 1+i%2)
			runText(t, dir, "job.sql", fileTable("theirs", columns, "parquet", "")+
				fileTable("ours", columns, "parquet", ", 'parquet.compression' = '"+codec+"'")+"INSERT INTO ours SELECT * FROM theirs;")
			wantSameRows(t, dir, "FROM 'ours/*.parquet'", rows)
			wantSameRows(t, dir, "DESCRIBE FROM 'ours/*.parquet'", "DESCRIBE FROM read_parquet('theirs')")
			if got := duckDB(t, dir, "SELECT DISTINCT compression FROM parquet_metadata('ours/*.parquet')"); got != codec {
				t.Errorf("the files are compressed with %s", got)
			}
		})
	}
}

// Going through JSON shows a fault in reading that the same fault in writing would hide.
func TestParquetHoldsWhatJSONDoes(t *testing.T) {
	dir := t.TempDir()
	rows, columns := everyTypeRows(everyType[:len(everyType)-2])
	duckDB(t, dir, "COPY (%s) TO theirs (FORMAT parquet)", rows)
	runText(t, dir, "job.yaml", `sources: [{name: in, file: {path: theirs, format: Parquet}}], sinks: [{name: out, file: {path: lines}}]`)
	// DuckDB reads JSON's numbers as doubles, so the long decimals are quoted first.
	wantSameRows(t, dir, `SELECT unnest(from_json(regexp_replace(line, '"(huge|money)":([-0-9.]+)', '"\1":"\2"', 'g'), '`+
		duckDB(t, dir, "SELECT json_group_object(column_name, column_type) FROM (DESCRIBE %s)", rows)+
		`')) FROM read_csv('lines/*.jsonl', columns = {line: VARCHAR}, sep = '\0', quote = '', header = false)`, rows)

	runText(t, dir, "job.yaml", fmt.Sprintf(`sources: [{name: in, file: {path: lines}}],
		sinks: [{name: out, file: {path: ours, format: Parquet, schema: %q}}]`, columns))
	wantSameRows(t, dir, "FROM 'ours/*.parquet'", rows)
}

func TestYAMLCopiesParquetWithoutASchema(t *testing.T) {
	dir := t.TempDir()
	rows, _ := everyTypeRows(append(everyType[:len(everyType):len(everyType)],
		[3]string{"unsigned", "", "h::UBIGINT"}, [3]string{"unsigned32", "", "(h % 4294967296)::UINTEGER"},
		[3]string{"token", "", "md5(i::VARCHAR)::UUID"}, [3]string{"byNumber", "", "MAP {i: 'x'}"}))
	duckDB(t, dir, "COPY (%s) TO 'theirs.parquet' (ROW_GROUP_SIZE 2048)", rows)
	runText(t, dir, "job.yaml", `sources: [{name: in, file: {path: theirs.parquet, splitSize: 1Ki}}],
		sinks: [{name: out, file: {path: ours, format: Parquet}}]`, "--parallelism=3")
	wantSameRows(t, dir, "SELECT * REPLACE (single::FLOAT AS single, token::UUID AS token) FROM 'ours/*.parquet'", rows)
	if files := testenv.Must(filepath.Glob(dir + "/ours/*.parquet"))(t); len(files) != 3 {
		t.Errorf("three row groups were read by %d tasks", len(files))
	}
}

func TestHiveFoldersGoToAndFromDuckDB(t *testing.T) {
	dir := t.TempDir()
	const rows = "SELECT i AS id, ['a b', 'c/d=é%', NULL][i % 3 + 1] AS shop, 2024 + i % 2 AS yr FROM range(60) r(i)"
	duckDB(t, dir, "COPY (%s) TO theirs (FORMAT parquet, PARTITION_BY (shop, yr))", rows)
	runText(t, dir, "job.yaml", `sources: [{name: in, file: {path: theirs}}], sinks: [{name: out, file: {path: yaml, format: Parquet,
		schema: id BIGINT, partitionBy: [{name: shop, value: shop}, {name: yr, value: yr + 0}]}}]`)
	wantSameRows(t, dir, "SELECT id, shop, yr FROM 'yaml/*/*/*.parquet'", rows)

	partitioned := strings.NewReplacer(" WITH", " PARTITIONED BY (shop, yr) WITH")
	const columns = "id BIGINT, shop STRING, yr INT"
	runText(t, dir, "job.sql", partitioned.Replace(fileTable("theirs", columns, "parquet", "")+
		fileTable("ours", columns, "parquet", ", 'partition.default-name' = '__HIVE_DEFAULT_PARTITION__'"))+
		"INSERT INTO ours SELECT * FROM theirs;")
	wantSameRows(t, dir, "SELECT id, shop, yr FROM 'ours/*/*/*.parquet'", rows)
}

func TestDuckDBReadsRealEditsAsParquetAndCSV(t *testing.T) {
	dir, edits := t.TempDir(), data(t, editsFile)
	runText(t, dir, "job.yaml", fmt.Sprintf(`sources: [{name: in, file: {path: %q}}], sinks: [
		{name: a, file: {path: parquet, format: Parquet}}, {name: b, file: {path: csv, format: CSV, allowFormulas: true}}]`, edits))
	want := "SELECT * REPLACE (time::TIMESTAMP AS time) FROM read_json('" + edits + "', sample_size = -1)"
	wantSameRows(t, dir, "SELECT * REPLACE (time::TIMESTAMP AS time) FROM 'parquet/*.parquet'", want)
	wantSameRows(t, dir, "SELECT * REPLACE (time::TIMESTAMP AS time) FROM read_csv('csv/*.csv', sample_size = -1, allow_quoted_nulls = false)", want)
}

func TestSQLTakesNoPlainNumberForATimestamp(t *testing.T) {
	dir := t.TempDir()
	duckDB(t, dir, "COPY (SELECT 86400000::BIGINT AS ms) TO theirs (FORMAT parquet)")
	script := fileTable("theirs", "ms TIMESTAMP(3)", "parquet", "") + "SELECT * FROM theirs;"
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "job.sql"), []byte(script), 0o600))
	run := exec.CommandContext(t.Context(), testenv.Build(t, "github.com/weirstream/weir/cmd/weir"), "run", "job.sql")
	run.Dir = dir
	if out, err := run.CombinedOutput(); err == nil || !strings.Contains(string(out), "no unit of time") {
		t.Errorf("got %v: %s", err, out)
	}
}

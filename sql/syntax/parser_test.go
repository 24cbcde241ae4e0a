package syntax

import (
	"errors"
	"strings"
	"testing"
)

var scripts = []string{
	"\uFEFF-- a comment\r\nSELECT 1 /* and another */;;",
	`CREATE TEMPORARY TABLE IF NOT EXISTS db.t (
		id BIGINT PRIMARY KEY NOT ENFORCED COMMENT 'x', a ARRAY<ROW<b INT NOT NULL, c MAP<STRING, INT ARRAY>>>,
		ts TIMESTAMP(3) WITH LOCAL TIME ZONE METADATA FROM 'timestamp' VIRTUAL, p AS PROCTIME(),
		WATERMARK FOR ts AS ts - INTERVAL '5' SECONDS
	) COMMENT 'y' PARTITIONED BY (id) WITH ('a' = 'b') LIKE u (EXCLUDING ALL INCLUDING GENERATED)`,
	"CREATE VIEW v (a) AS WITH w (b) AS (VALUES (1), (2)) (TABLE w) EXCEPT ALL (SELECT 1) ORDER BY 1 LIMIT 2 OFFSET 1",
	"EXECUTE STATEMENT SET BEGIN INSERT INTO a (x) (SELECT 1); INSERT INTO b PARTITION (d = '1') VALUES (1); END",
	"BEGIN STATEMENT SET; INSERT INTO a /*+ OPTIONS('a' = 'b') */ SELECT * FROM b; END;",
	"ALTER TABLE t ADD (a INT FIRST, WATERMARK FOR ts AS ts); ALTER TABLE t SET ('a' = 'b'); ALTER VIEW v RENAME TO w",
	"SET; SET 'a' = 'b'; SET table.exec.state.ttl = 1 h; RESET; RESET 'a'; USE CATALOG c; DROP VIEW IF EXISTS v",
	"SHOW TABLES NOT LIKE 'a%'; SHOW CREATE TABLE t; DESC t; EXPLAIN PLAN FOR SELECT 1",
	"SELECT /*+ STATE_TTL('a' = '1d') */ a.* FROM a NATURAL JOIN b, UNNEST(b.c) WITH ORDINALITY AS u (x, n) " +
		"LEFT JOIN r FOR SYSTEM_TIME AS OF a.ts AS r USING (k) GROUP BY GROUPING SETS ((a, b), ()), CUBE (c) HAVING x",
	"SELECT * FROM TABLE(SESSION(DATA => TABLE t PARTITION BY (a, b), TIMECOL => DESCRIPTOR(ts), GAP => INTERVAL '1' DAY))",
	"SELECT SUM(DISTINCT a) FILTER (WHERE b) OVER (w ROWS 2 PRECEDING) FROM ((SELECT 1) a JOIN b ON TRUE) " +
		"WINDOW w AS (PARTITION BY a ORDER BY b DESC NULLS FIRST) QUALIFY ((SELECT 1) + 1) > ALL (SELECT 2)",
	"SELECT * FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES FINAL LAST(A.x) AS x AFTER MATCH SKIP TO B " +
		"PATTERN (A{2,}? B* C) WITHIN INTERVAL '1' HOUR DEFINE A AS A.x > 1) AS m",
}

func TestScriptsParse(t *testing.T) {
	for _, script := range scripts {
		if statements, err := Parse("", script); err != nil || len(statements) == 0 {
			t.Errorf("got %d statements and the error %v", len(statements), err)
		}
	}
}

func outline(e *Expr) string {
	head := strings.TrimSpace(e.Name + " " + e.Text + strings.Join(Names(e.Path), "."))
	if e.Kind == Null {
		return "null"
	}
	if len(e.Args) == 0 {
		return head
	}
	for _, arg := range e.Args {
		head += " " + outline(arg)
	}
	return "(" + head + ")"
}

func TestExpressions(t *testing.T) {
	for text, want := range map[string]string{
		"a OR b AND NOT c = 1 + 2 * -3":                "(OR a (AND b (NOT (= c (+ 1 (* 2 -3))))))",
		"a - b - c":                                    "(- (- a b) c)",
		"a NOT BETWEEN 1 AND 2 AND b IS NOT NULL":      "(AND (NOT (BETWEEN a 1 2)) (NOT (IS NULL b)))",
		"a = b IS TRUE":                                "(IS TRUE (= a b))",
		"t.`a``b`[1].c":                                "(c (ITEM t.a`b 1))",
		"CASE a WHEN 1, 2 THEN 'it''s' END":            "(CASE OF a (ONE OF 1 2) it's null)",
		"a NOT LIKE 'x' || y ESCAPE '!'":               "(NOT (LIKE a (|| x y) !))",
		"trim(LEADING 'x' FROM a)":                     "(TRIM LEADING x a)",
		"POSITION('a' IN b FROM 2)":                    "(POSITION a b 2)",
		"FLOOR(ts TO HOUR) + INTERVAL '2' DAYS":        "(+ (FLOOR ts HOUR) DAY 2)",
		"JSON_VALUE(a, '$' DEFAULT 1 ON EMPTY)":        "(JSON_VALUE a $ DEFAULT ON EMPTY 1)",
		"JSON_OBJECT(KEY 'a' VALUE b ABSENT ON NULL)":  "(JSON_OBJECT a b ABSENT ON NULL)",
		`U&'\00e9\D83D\DE00' || E'a\x41\''`:            "(|| é😀 aA')",
		"(a, b) OVERLAPS (DATE '2024-01-01', .5e1)":    "(OVERLAPS a b DATE 2024-01-01 .5e1)",
		"JSON_QUERY(a, '$' WITH CONDITIONAL  WRAPPER)": "(JSON_QUERY a $ WITH CONDITIONAL WRAPPER)",
	} {
		statements, err := Parse("", "SELECT "+text)
		if err != nil {
			t.Error(err)
			continue
		}
		if got := outline(statements[0].Command.(*Query).Body.(*Select).Items[0].Expr); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for script, want := range map[string]string{
		"SELECT 'é',\n\ta + FROM t": "job.sql:2:6: expected an expression but found \"FROM\"\n   a + FROM t\n       ^",
		"SELECT a FORM t":           `did you mean FROM for "FORM"?`,
		"SELCT 1":                   `did you mean SELECT for "SELCT"?`,
		`SELECT "a"`:                "a name in `backticks`",
		"SELECT 'a":                 "1:8: this string is never closed",
		"SELECT CAST(a AS STRNG)":   `did you mean "STRING"?`,
		"CREATE TABLE t (end INT)":  "write `end`",
		"CREATE FUNCTION f AS 'F'":  "CREATE FUNCTION is not supported",
		"\xff\xfeS\x00":             "not UTF-8",

		"SELECT " + strings.Repeat("(", 200):          "limit of 128 levels",
		"SELECT " + strings.Repeat("NOT ", 200):       "limit of 128 levels",
		"SELECT 1" + strings.Repeat("+1", MaxChain+1): "limit of 1000 operators",
		strings.Repeat(" ", MaxBytes+1):               "limit of 1048576",
	} {
		if _, err := Parse("job.sql", script); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", script, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, script := range scripts {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		_, err := Parse("job.sql", script)
		var mistake *Error
		if err != nil && (!errors.As(err, &mistake) || !strings.HasSuffix(err.Error(), "^") && len(script) <= MaxBytes) {
			t.Errorf("the error has no caret: %v", err)
		}
	})
}

package shell

import (
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

const numbers = "CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen',\r" +
	"'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '5');\r"

func converse(t *testing.T, typed string) (out, errOut string) {
	var results, messages strings.Builder
	shell := New(&results, &messages, func() (int, int) { return 200, 24 })
	raw := func() (func() error, error) { return func() error { return nil }, nil }
	testenv.Check(t, shell.Converse(t.Context(), Keyboard{strings.NewReader(typed), raw}))
	return results.String(), messages.String()
}

func TestAResultThatChangesEndsAsItsTable(t *testing.T) {
	out, messages := converse(t, numbers+"sel\t MOD(n, 2) AS odd, SUM(n) AS total FROM numb\t GROUP BY MOD(n, 2);\r")
	if want := "odd | total\n----+------\n0   | 6\n1   | 9\n2 rows\n"; !strings.HasSuffix(out, want) {
		t.Errorf("the shell shows\n%s\n%s\nwant\n%s", out, messages, want)
	}
}

func TestAMistakeEndsNothingAndTheArrowRepeatsALine(t *testing.T) {
	const up = "\x1b[A"
	out, messages := converse(t, numbers+"SELECT m FROM numbers;\rSHOW TABLES;\r"+up+"\rquit\rSHOW TABLES;\r")
	if strings.Count(out, "numbers\n") != 2 || !strings.Contains(messages, "error: 1:8: ") {
		t.Errorf("the shell shows\n%s\n%s", out, messages)
	}
}

func TestAScriptStopsAtItsFirstMistake(t *testing.T) {
	var out strings.Builder
	script := numbers + "DESCRIBE numbers; EXPLAIN SELECT n FROM numbers;\nDESCRIBE number; SHOW TABLES;"
	err := New(&out, &out, nil).RunScript(t.Context(), strings.NewReader(script))
	ranFirstTwo := strings.Contains(out.String(), "| INT") && strings.Contains(out.String(), "numbers: source")
	if err == nil || !strings.HasPrefix(err.Error(), "2:10: ") || !ranFirstTwo {
		t.Errorf("the script ends with %v, after\n%s", err, &out)
	}
}

func TestAValueCannotDriveTheTerminalOrBendTheTable(t *testing.T) {
	got := strings.Join(grid([]string{"a", "b"}, [][]string{{"\x1b\n", "1"}, {"東京", "2"}}), "\n")
	if want := "a      | b\n-------+--\n\\x1b\\n | 1\n東京   | 2"; got != want {
		t.Errorf("the table is\n%s", got)
	}
}

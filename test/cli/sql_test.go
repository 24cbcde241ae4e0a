package cli_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/growing"
)

// print runs weir to its end with that standard input, and returns the lines of its standard output in order.
func (d *desk) print(input string, args ...string) []string {
	d.t.Helper()
	var said strings.Builder
	weir := exec.CommandContext(d.t.Context(), testenv.Build(d.t, "github.com/weirstream/weir/cmd/weir"), args...)
	weir.Dir, weir.Env, weir.Stdin, weir.Stderr = d.dir, d.env, strings.NewReader(input), &said
	out, err := weir.Output()
	if err != nil {
		d.t.Fatalf("weir %q: %v\n%s", args, err, &said)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}

func (d *desk) wantLines(what string, got []string, want ...string) {
	d.t.Helper()
	if slices.Sort(got); !slices.Equal(got, want) {
		d.t.Errorf("%s is\n%s\nwant\n%s", what, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestSlipsInAScriptAreNamed(t *testing.T) {
	d := newDesk(t)
	d.write("orders.json", `{"total": 35}`)
	for script, want := range map[string]string{
		"(Total INT) WITH ('connector' = 'filesystem', 'path' = 'orders.json', 'format' = 'json')": `Is "total" meant?`,
		"(Total INT) WITH ('connector' = 'datagen', 'number-of-rows' = '${count}')":                "${count} has no value",
	} {
		d.write("job.sql", "CREATE TABLE orders "+script+"; SELECT Total FROM orders")
		r := d.start("run", "job.sql")
		if err := r.wait(); !strings.Contains(r.stderr(), want) {
			t.Errorf("the job ended with %v and said %q, want %q", err, r.stderr(), want)
		}
	}
}

func TestAnEditedScriptKeepsItsState(t *testing.T) {
	d := newDesk(t)
	folders := []string{"--var=input=orders", "--var=shops=shops", "--var=large=large"}
	runUntil := func(parallelism string, done func() bool) {
		flags := []string{"run", "My shops.sql", "--storage=state", "--checkpoint-interval=50ms", parallelism}
		r := d.start(append(flags, folders...)...)
		d.await(r, "the rows were written", done)
		testenv.Check(t, r.Process.Signal(os.Interrupt))
		testenv.Check(t, r.wait())
	}
	d.write("My shops.sql", growing.Before)
	d.write("orders/1.json", growing.FirstInput)
	runUntil("--parallelism=1", func() bool { return growing.HasAll(d.rows("shops"), growing.FirstShops) })

	d.write("My shops.sql", growing.After)
	d.succeed(append([]string{"explain", "My shops.sql", "--against=state/default/my-shops"}, folders...)...)
	d.write("orders/2.json", growing.SecondInput)
	runUntil("--parallelism=3", func() bool {
		return growing.HasAll(d.rows("shops"), growing.SecondShops) && growing.HasAll(d.rows("large"), growing.Large)
	})
	d.wantLines("the new INSERT's output", d.rows("large"), growing.Large...)
	if state := d.print("", "state", "get", "state/default/my-shops", "Berlin"); !strings.Contains(state[0], `"totals`) {
		t.Errorf("the state is not under its view's name: %q", state)
	}
}

func TestPartitionedCSVIsReadAsItWasWritten(t *testing.T) {
	d := newDesk(t)
	printed := d.print(`
CREATE TABLE notes (region STRING, note STRING, at_time TIMESTAMP(3), tags ARRAY<INT>, file_name STRING METADATA FROM 'file.name' VIRTUAL)
PARTITIONED BY (region) WITH ('connector' = 'filesystem', 'path' = 'notes', 'format' = 'csv');
INSERT INTO notes VALUES ('a/b', '=1+1', TIMESTAMP '2026-03-01 12:00:00.5', ARRAY[1, 2]), (CAST(NULL AS STRING), 'two "
lines', TIMESTAMP '2026-03-01 12:00:00', ARRAY[3]);
SELECT region, note, at_time, tags, file_name LIKE 'part-%.csv' AS named FROM notes;`, "sql")
	d.wantLines("the table", printed,
		`{"region":"a/b","note":"'=1+1","at_time":"2026-03-01 12:00:00.5","tags":[1,2],"named":true}`,
		`{"region":null,"note":"two \"\nlines","at_time":"2026-03-01 12:00:00","tags":[3],"named":true}`)
	written := slices.Collect(maps.Values(d.files("notes/region=a%2Fb/*.csv")))
	d.wantLines("the file", written, `"'=1+1","2026-03-01 12:00:00.5",1;2`+"\n")
}

func TestEventsWithoutAKeyChangeATable(t *testing.T) {
	d := newDesk(t)
	d.write("events.json", `{"op":"c","after":{"n":1}}
{"op":"c","after":{"n":1}}
{"op":"u","before":{"n":1},"after":{"n":5}}
{"op":"c","after":{"n":7}}
{"op":"d","before":{"n":7}}
`)
	d.write("lines.txt", "[a\n\n\"b\n")
	d.write("job.sql", `
CREATE TABLE events (n INT) WITH ('connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json');
CREATE TABLE total (n INT, id INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'json');
CREATE TABLE lines (line STRING) WITH ('connector' = 'filesystem', 'path' = 'lines.txt', 'format' = 'raw');
CREATE TABLE shown (line STRING, nothing INT) WITH ('connector' = 'print', 'print-identifier' = 'raw');
CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');
INSERT INTO total SELECT SUM(n), 0 FROM events;
INSERT INTO shown SELECT line, CAST(NULL AS INT) FROM lines;
INSERT INTO nowhere SELECT n FROM events;`)
	printed := d.print("", "run", "job.sql", "--parallelism=2", "--checkpoint-interval=1h")
	d.wantLines("the sum", d.rows("out"), `{"_op":"+U","n":6,"id":0}`)
	d.wantLines("what is printed", printed, `raw> +I["b, null]`, `raw> +I[, null]`, `raw> +I[[a, null]`)
}

func TestAScriptsVariableStaysAValue(t *testing.T) {
	d := newDesk(t)
	const script = "SELECT '${label}' AS label, 1-${n} AS n -- ${label}"
	const label = "it's\n'; SELECT 2 -- ${n}"
	d.write("job.sql", script)
	d.write("job.yaml", fmt.Sprintf(`{apiVersion: weirstream.io/v1alpha1, kind: StreamJob, metadata: {name: a}, spec: {sql: %q,
  variables: [{name: label, valueFrom: {configMapKeyRef: {name: c, key: k}}}, {name: "n", value: "7"}]}}`, script))
	d.succeed("validate", "job.yaml")
	for _, file := range []string{"job.sql", "job.yaml"} {
		printed := d.print("", "run", file, "--var", "label="+label, "--var", "n=-2")
		d.wantLines(filepath.Ext(file)+"'s output", printed, fmt.Sprintf(`{"label":%q,"n":3}`, label))
	}
	if r := d.start("run", "job.sql", "--var=label=a", "--var=n=1 OR TRUE"); r.wait() == nil || !strings.Contains(r.stderr(), "job.sql:1: ") {
		t.Errorf("a value that is no single operand gives %q", r.stderr())
	}
}

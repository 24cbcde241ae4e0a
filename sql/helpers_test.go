package sql

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/plan"
)

// A result is the table that a query's changes add up to, with each row as a line of JSON.
type result struct {
	columns []string
	rows    []string
	changes bool
}

// run runs a job to its end, with files in place of the standard output, and returns the result of its last query.
func run(t *testing.T, job *Job, parallelism int) (result, error) {
	t.Helper()
	var folder string
	for _, printed := range job.Results {
		folder = t.TempDir()
		printed.Sink.Op.(*plan.Sink).Connector = &plan.FileOutput{Path: folder}
	}
	define := func(j *stream.Job) { table.Define(j, job.Plan) }
	err := stream.Run(t.Context(), define, stream.Parallelism(parallelism), stream.CheckpointInterval(time.Hour))
	if err != nil {
		return result{}, err
	}
	last := job.Results[len(job.Results)-1]
	return result{last.Columns.Names(), netted(t, linesIn(t, folder)), last.Sink.Inputs[0].Properties().Changes}, nil
}

func linesIn(t *testing.T, folder string) (lines []string) {
	t.Helper()
	for _, part := range testenv.Must(filepath.Glob(filepath.Join(folder, "*part-*")))(t) {
		lines = slices.AppendSeq(lines, strings.Lines(string(testenv.Must(os.ReadFile(part))(t))))
	}
	return lines
}

// netted applies the changes that _op marks, and returns the rows in order.
func netted(t *testing.T, lines []string) (rows []string) {
	t.Helper()
	counts := map[string]int{}
	for _, line := range lines {
		fields := fieldsOf(t, line)
		sign := 1
		if strings.HasPrefix(string(fields["_op"]), `"-`) {
			sign = -1
		}
		delete(fields, "_op")
		counts[string(testenv.Must(json.Marshal(fields))(t))] += sign
	}
	for line, count := range counts {
		if count < 0 {
			t.Fatalf("%s was removed more often than it was added", line)
		}
		rows = append(rows, slices.Repeat([]string{line}, count)...)
	}
	slices.Sort(rows)
	return rows
}

func fieldsOf(t *testing.T, line string) (fields map[string]json.RawMessage) {
	t.Helper()
	if err := json.Unmarshal([]byte(line), &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

// text gives the columns, and whether rows can change, and under them the rows in order.
func (r result) text(t *testing.T) string {
	t.Helper()
	heading := strings.Join(r.columns, " | ")
	if r.changes {
		heading += " (changing)"
	}
	var lines []string
	for _, line := range r.rows {
		fields := fieldsOf(t, line)
		var cells []string
		for _, name := range r.columns {
			cells = append(cells, strings.Trim(string(fields[name]), `"`))
		}
		lines = append(lines, fmt.Sprintln(strings.Join(cells, " | ")))
	}
	slices.Sort(lines)
	return heading + "\n" + strings.Join(lines, "")
}

package shell

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/sql"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/typed"
	"github.com/weirstream/weir/table/types"
)

const (
	redrawInterval = 200 * time.Millisecond
	// mostRows is how many rows are shown when a query has ended, and widestCell how much of each value.
	mostRows, widestCell = 1000, 60
)

// A result is the table that a running query has given so far. It is safe for concurrent use.
type result struct {
	columns types.Schema
	zone    *time.Location

	mutex sync.Mutex
	// counts has each row of a result that changes, and latest the last rows of one that only grows.
	counts map[row.Value]int64
	latest []row.Value
	total  int64
}

// capture has the rows of a job's one query go to a result in place of standard output.
func capture(job *sql.Job, zone *time.Location) *result {
	of := job.Results[0]
	r, sink := &result{columns: of.Columns, zone: zone}, of.Sink.Op.(*plan.Sink)
	if sink.Mode != plan.Append {
		r.counts = map[row.Value]int64{}
	}
	sink.Connector = plan.Discard{Observe: r.apply}
	return r
}

func (r *result) apply(record row.Value, change row.Change) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	record, r.total = record.Detached(), r.total+change.Sign()
	if r.counts == nil {
		r.latest = append(r.latest[max(len(r.latest)+1-mostRows, 0):], record)
		return
	}
	r.counts[record] += change.Sign()
	if r.counts[record] == 0 {
		delete(r.counts, record)
	}
}

// rows returns at most that many. Those of a result that changes are sorted, so that they keep their places.
func (r *result) rows(most int) (rows [][]row.Value, total int64) {
	r.mutex.Lock()
	counts, total := maps.Clone(r.counts), r.total
	for _, record := range r.latest[max(len(r.latest)-most, 0):] {
		rows = append(rows, fieldsOf(record))
	}
	r.mutex.Unlock()
	for record, count := range counts {
		rows = append(rows, slices.Repeat([][]row.Value{fieldsOf(record)}, min(int(max(count, 0)), most))...)
	}
	if counts != nil {
		slices.SortFunc(rows, func(a, b []row.Value) int { return slices.CompareFunc(a, b, row.Compare) })
	}
	return rows[:min(len(rows), most)], total
}

func fieldsOf(record row.Value) (fields []row.Value) {
	for _, v := range record.Members() {
		fields = append(fields, v)
	}
	return fields
}

// lines returns a table of at most that many rows, and a line that counts them.
func (r *result) lines(most int) []string {
	rows, total := r.rows(most)
	texts := make([][]string, len(rows))
	for n, fields := range rows {
		for i, v := range fields {
			texts[n] = append(texts[n], cut(typed.Show(v, r.columns[i].Type, typed.Settings{Zone: r.zone}), widestCell))
		}
	}
	count := fmt.Sprint(total, " rows")
	if total == 1 {
		count = "1 row"
	} else if int64(len(rows)) < total {
		count = fmt.Sprint(len(rows), " of ", count)
	}
	return append(grid(r.columns.Names(), texts), count)
}

// keepDrawing redraws what fits the terminal until finish is called, which draws the table for the last time.
func (r *result) keepDrawing(out io.Writer, size func() (columns, lines int)) (finish func()) {
	drawn := 0
	draw := func(lines []string) {
		if drawn > 0 { // Go back up, and erase from there.
			lines[0] = fmt.Sprintf("\r\x1b[%dA\x1b[J%s", drawn, lines[0])
		}
		_ = writeLines(out, lines) // A terminal that has gone ends the process.
		drawn = len(lines)
	}
	var drawing sync.WaitGroup
	done := make(chan struct{})
	drawing.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(redrawInterval):
			}
			const otherLines = 4 // the header, its rule, the count and the cursor's
			columns, height := size()
			lines := r.lines(max(height-otherLines, 1))
			lines[len(lines)-1] += " so far; Ctrl-C stops the query"
			for i := range lines {
				lines[i] = cut(lines[i], columns-1)
			}
			draw(lines)
		}
	})
	return func() {
		close(done)
		drawing.Wait()
		draw(r.lines(mostRows))
	}
}

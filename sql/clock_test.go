package sql

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/weirstream/weir/table/plan"
)

// A span is the start and the end of a window, in seconds.
type span struct{ start, end int }

// windowsOf puts the rows of one key into windows. A step of zero makes sessions.
func windowsOf(rows []event, size, step int) map[span][]event {
	windows := map[span][]event{}
	for i, first := 0, 0; step == 0 && i < len(rows); i++ {
		if i+1 == len(rows) || rows[i+1].second > rows[i].second+size {
			windows[span{rows[first].second, rows[i].second + size}], first = rows[first:i+1], i+1
		}
	}
	for _, e := range rows {
		for start := e.second - e.second%max(step, 1); step > 0 && start+size > e.second; start -= step {
			windows[span{start, start + size}] = append(windows[span{start, start + size}], e)
		}
	}
	return windows
}

func TestWindowsByTheClockAgreeWithABatch(t *testing.T) {
	const query = `SET 'table.local-time-zone' = 'UTC';
		SELECT k, TIMESTAMPDIFF(SECOND, TIMESTAMP '%s', window_start) AS opened,
		TIMESTAMPDIFF(SECOND, window_start, window_end) AS seconds, COUNT(*) AS n, SUM(id) AS total
		FROM %s GROUP BY k, window_start, window_end`
	kinds := []struct {
		from       string
		size, step int
	}{
		{"TUMBLE(TABLE events, DESCRIPTOR(pt), INTERVAL '5' SECOND)", 5, 5},
		{"HOP(TABLE events, DESCRIPTOR(pt), INTERVAL '2' SECOND, INTERVAL '6' SECOND)", 6, 2},
		{"SESSION(TABLE events PARTITION BY k, DESCRIPTOR(pt), INTERVAL '3' SECOND)", 3, 0},
	}
	for seed := range 9 {
		random, kind := rand.New(rand.NewPCG(uint64(seed), 5)), kinds[seed%len(kinds)]
		events := randomEvents(random, 60)
		var want []string
		for k, rows := range partitions(events) {
			for window, members := range windowsOf(rows, kind.size, kind.step) {
				total := 0
				for _, e := range members {
					total += e.id
				}
				want = append(want, fmt.Sprint(k, window.start, window.end-window.start, len(members), total))
			}
		}
		f := startFeed(t, fmt.Sprintf(query, clockStart.Format(time.DateTime), kind.from))
		f.pushByTheClock(random, events)
		f.want(kind.from, want...)
		if left := f.Entries(nodeOf[*plan.Aggregate](f)); left != 0 {
			t.Fatalf("%s leaves %d entries of state", kind.from, left)
		}
	}
}

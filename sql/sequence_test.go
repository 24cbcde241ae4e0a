package sql

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/tabletest"
)

const eventsTable = `CREATE TABLE events (id INT, k INT, v INT, ts TIMESTAMP(3), pt AS PROCTIME(),
	WATERMARK FOR ts AS ts - INTERVAL '10' SECOND)
	WITH ('connector' = 'filesystem', 'path' = 'events.json', 'format' = 'json');`

// An event is a row of eventsTable, whose v is null if it is negative.
type event struct{ id, k, v, second int }

func (e event) line() string {
	ts := time.Unix(int64(e.second), 0).UTC().Format(time.DateTime)
	return fmt.Sprintf(`{"id":%d,"k":%d,"v":%s,"ts":%q}`, e.id, e.k, cell(e.v), ts)
}

func cell(v int) string {
	if v < 0 {
		return "null"
	}
	return fmt.Sprint(v)
}

// randomEvents are in order of time, and of id within an instant.
func randomEvents(random *rand.Rand, count int) []event {
	events, second := make([]event, count), 0
	for id := range events {
		second += random.IntN(3)
		events[id] = event{id, random.IntN(2), random.IntN(11) - 1, second}
	}
	return events
}

func partitions(events []event) map[int][]event {
	byKey := map[int][]event{}
	for _, e := range events {
		byKey[e.k] = append(byKey[e.k], e)
	}
	return byKey
}

// A feed is a running query over eventsTable.
type feed struct {
	*tabletest.Harness
	t   *testing.T
	job *Job
}

func planOver(t *testing.T, query string) *Job {
	t.Helper()
	return testenv.Must(Compile("", eventsTable+query, Options{}))(t).Job
}

var clockStart = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func startFeed(t *testing.T, query string) feed {
	t.Helper()
	job := planOver(t, query)
	return feed{tabletest.New(t, job.Plan, streamtest.Parallelism(2), streamtest.Clock(clockStart)), t, job}
}

// edited returns another query that has taken over the state.
func (f feed) edited(query string) (feed, error) {
	job := planOver(f.t, query)
	h, err := tabletest.Restore(f.t, f.Snapshot(), job.Plan, streamtest.Clock(f.Now()))
	return feed{h, f.t, job}, err
}

func nodeOf[Op plan.Op](f feed) string {
	isIt := func(n *plan.Node) bool {
		_, is := n.Op.(Op)
		return is
	}
	return f.job.Plan.Nodes[slices.IndexFunc(f.job.Plan.Nodes, isIt)].Name
}

func (f feed) push(events ...event) {
	for _, e := range events {
		f.Push(nodeOf[*plan.Source](f), e.line())
	}
}

// pushShuffled has no row come late. It rescales on the way, and ends the input.
func (f feed) pushShuffled(random *rand.Rand, events []event) {
	events, arrival := slices.Clone(events), map[int]int{}
	for _, e := range events {
		arrival[e.id] = e.second + random.IntN(9)
	}
	slices.SortFunc(events, func(a, b event) int { return cmp.Or(arrival[a.id]-arrival[b.id], b.id-a.id) })
	for part := range slices.Chunk(events, len(events)/2+1) {
		f.push(part...)
		f.Rescale(1 + random.IntN(3))
	}
	f.Finish()
}

// rows returns the new rows in the order in which they came, with spaces between their values.
func (f feed) rows() (rows []string) {
	printed := f.job.Results[0]
	for _, line := range f.Take(printed.Sink.Name) {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &fields); err != nil {
			f.t.Fatal(err)
		}
		var cells []string
		for _, name := range printed.Columns.Names() {
			cells = append(cells, strings.Trim(string(fields[name]), `"`))
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return rows
}

func (f feed) want(about string, want ...string) {
	f.t.Helper()
	if got := slices.Sorted(slices.Values(f.rows())); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		f.t.Fatalf("%s\ngives %.1500s\nwant  %.1500s", about, strings.Join(got, ", "),
			strings.Join(slices.Sorted(slices.Values(want)), ", "))
	}
}

const frameQuery = `SELECT id, COUNT(*) OVER w AS n, SUM(v) OVER w AS total, MIN(v) OVER w AS least,
	COUNT(DISTINCT v) OVER w AS kinds, FIRST_VALUE(v) OVER w AS oldest, LAST_VALUE(v) OVER w AS newest,
	LAG(v, %d, 99) OVER (PARTITION BY k ORDER BY %s) AS earlier
	FROM events WINDOW w AS (PARTITION BY k ORDER BY %[2]s %s BETWEEN %s PRECEDING AND CURRENT ROW)`

// summed gives the aggregates of frameQuery.
func summed(frame []event) string {
	var values []int
	total := 0
	for _, e := range frame {
		if e.v >= 0 {
			values, total = append(values, e.v), total+e.v
		}
	}
	if values == nil {
		return fmt.Sprint(len(frame), " null null 0 null null")
	}
	kinds := slices.Compact(slices.Sorted(slices.Values(values)))
	return fmt.Sprint(len(frame), total, kinds[0], len(kinds), values[0], values[len(values)-1])
}

func TestOverAgreesWithABatch(t *testing.T) {
	for seed := range 24 {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		byRows, byArrival, unbounded := seed&1 != 0, seed&2 != 0, seed%3 == 0
		events, back, offset := randomEvents(random, 60), random.IntN(8), random.IntN(4)
		order, unit, distance := "ts", "RANGE", fmt.Sprintf("INTERVAL '%d' SECOND", back)
		if byArrival {
			order = "pt"
		}
		if byRows {
			unit, distance = "ROWS", fmt.Sprint(back)
		}
		if unbounded {
			distance, back = "UNBOUNDED", 1000
		}
		var want []string
		for _, rows := range partitions(events) {
			for i, e := range rows {
				frame := rows[max(i-back, 0) : i+1]
				if !byRows {
					frame = slices.DeleteFunc(slices.Clone(rows), func(other event) bool {
						return other.second < e.second-back || other.second > e.second || byArrival && other.id > e.id
					})
				}
				earlier := "99"
				if i >= offset {
					earlier = cell(rows[i-offset].v)
				}
				want = append(want, fmt.Sprint(e.id, " ", summed(frame), " ", earlier))
			}
		}
		query := fmt.Sprintf(frameQuery, offset, order, unit, distance)
		f := startFeed(t, query)
		if byArrival {
			f.pushByTheClock(random, events)
		} else {
			f.pushShuffled(random, events)
		}
		f.want(query, want...)
		if left := f.Entries(nodeOf[*plan.Over](f)); !byRows && !unbounded && left != 0 {
			t.Fatalf("%s\nleaves %d entries of state", query, left)
		}
	}
}

// pushByTheClock has each row come at its own second. It rescales on the way, and then lets an hour pass.
func (f feed) pushByTheClock(random *rand.Rand, events []event) {
	second := 0
	for i, e := range events {
		f.AdvanceClock(time.Duration(e.second-second) * time.Second)
		second = e.second
		f.push(e)
		if i == len(events)/2 {
			f.Rescale(1 + random.IntN(3))
		}
	}
	f.AdvanceClock(time.Hour)
}

func TestOrderByTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	events := randomEvents(random, 200)
	// One instant has more rows than are read at once.
	for id := range 40 {
		events = append(events, event{200 + id, 0, random.IntN(5), 100})
	}
	f := startFeed(t, "SELECT id FROM events ORDER BY ts, v DESC")
	f.pushShuffled(random, events)
	slices.SortFunc(events, func(a, b event) int { return cmp.Or(a.second-b.second, b.v-a.v, a.id-b.id) })
	var want []string
	for _, e := range events {
		want = append(want, fmt.Sprint(e.id))
	}
	if got := f.rows(); !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestALateRowIsDroppedFromASequenceAndCounted(t *testing.T) {
	f := startFeed(t, "SELECT id, SUM(v) OVER (ORDER BY ts) AS total FROM events")
	f.push(event{0, 0, 1, 50}, event{1, 0, 2, 5}, event{2, 0, 4, 45})
	f.Finish()
	f.want("a running sum", "2 4", "0 5")
	if late := f.Counts(nodeOf[*plan.Over](f)).Late; late != 1 {
		t.Errorf("%d rows were counted as late, want 1", late)
	}
}

func TestALongFrameSpillsAndLeavesNothing(t *testing.T) {
	f := startFeed(t, `SELECT MIN(v) OVER w AS least, COUNT(DISTINCT v) OVER w AS kinds FROM events
		WINDOW w AS (ORDER BY ts RANGE INTERVAL '10' MINUTE PRECEDING)`)
	var events []event
	var want []string
	for i := range 1500 {
		events, want = append(events, event{i, 0, i, i}), append(want, fmt.Sprint(max(i-600, 0), min(i+1, 601)))
	}
	f.pushShuffled(rand.New(rand.NewPCG(1, 3)), events)
	f.want("a long frame", want...)
	if left := f.Entries(nodeOf[*plan.Over](f)); left != 0 {
		t.Errorf("%d entries of state are left", left)
	}
}

func TestAnEditKeepsAFrame(t *testing.T) {
	const query = "SELECT %s SUM(v) OVER w AS total FROM events WINDOW w AS (ORDER BY pt ROWS %d PRECEDING)"
	f := startFeed(t, fmt.Sprintf(query, "", 1))
	f.push(event{v: 1}, event{v: 2})
	if _, err := f.edited(fmt.Sprintf(query, "", 2)); err == nil || !strings.Contains(err.Error(), "2 rows back") {
		t.Errorf("another frame gives %v, want a refusal that names it", err)
	}
	f = testenv.Must(f.edited(fmt.Sprintf(query, "COUNT(v) OVER w AS n,", 1)))(t)
	f.push(event{v: 4}, event{v: 8}, event{v: 16})
	f.want("a new aggregate", "1 6", "2 12", "2 24")
}

func TestATTLForgetsAnIdleKeysSequence(t *testing.T) {
	f := startFeed(t, `SET 'table.exec.state.ttl' = '1 h';
		SELECT SUM(v) OVER w AS total, LAG(v) OVER w AS earlier FROM events WINDOW w AS (PARTITION BY k ORDER BY pt)`)
	for i, pause := range []time.Duration{0, 40 * time.Minute, 40 * time.Minute, 61 * time.Minute} {
		f.AdvanceClock(pause)
		f.push(event{v: 1 << i})
	}
	f.want("a TTL", "1 null", "3 1", "7 2", "8 null")
}

//go:build iceberg

package iceberg

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var (
	seed  = flag.Uint64("seed", 1, "chooses the input and the kills")
	kills = flag.Int("kills", 6, "how often the job is killed")
)

const (
	parts, accounts = 4, 150
	rate            = 200
	// minuteOfRows is far more than a job reads through five kills.
	minuteOfRows = 60 * rate
)

// The table has each account's total, unless its count is a multiple of 3, and how many rows of each file were read.
const ledgerJob = `
  pipeline:
    sources:
      - {name: entries, file: {path: in/}, rateLimit: %d}
    steps:
      - {name: totals, aggregate: {key: [account], fields: {count: count(), total: sum(amount)}, emit: Changes}}
      - {name: some, filter: "count %% 3 != 0"}
      - {name: accounts, map: {set: {kind: '"account"', id: account}}}
      - {name: read, from: [entries], aggregate: {key: [part], fields: {count: count()}, emit: Changes}}
      - {name: parts, map: {set: {kind: '"part"', id: part, total: "0"}}}
    sinks:
      - name: lake
        from: [accounts, parts]
        primaryKey: [kind, id]
        iceberg:
          catalog: {url: "<url>"}
          table: <namespace>.t
          create: true
          schema: "kind STRING NOT NULL, id BIGINT NOT NULL, count BIGINT, total BIGINT"
          partitionBy: [kind, bucket(2, id)]
          properties: {commit.manifest.min-count-to-merge: "5"}
          commitInterval: %s
`

type entry struct{ account, amount int }

type tableRow struct {
	Count int    `json:"count"`
	ID    int    `json:"id"`
	Kind  string `json:"kind"`
	Total int    `json:"total"`
}

// batchAnswer returns the table for so many of each part's entries.
func batchAnswer(input [parts][]entry, read [parts]int) (lines []string) {
	rows := make([]tableRow, accounts)
	for part, count := range read {
		for _, e := range input[part][:count] {
			rows[e.account] = tableRow{rows[e.account].Count + 1, e.account, "account", rows[e.account].Total + e.amount}
		}
		rows = append(rows, tableRow{Count: count, ID: part, Kind: "part"})
	}
	for _, r := range rows {
		if r.Count%3 != 0 || r.Kind == "part" && r.Count > 0 {
			lines = append(lines, fmt.Sprintf(`{"count":%d,"id":%d,"kind":%q,"total":%d}`, r.Count, r.ID, r.Kind, r.Total))
		}
	}
	slices.Sort(lines)
	return lines
}

// An auditor checks each snapshot once.
type auditor struct {
	*lake
	input [parts][]entry
	seen  map[json.Number]bool
	// read is how far the last snapshot had come.
	read [parts]int
}

func (a *auditor) checkSnapshots() {
	a.Helper()
	for _, s := range a.metadata().Snapshots {
		if a.seen[s.ID] {
			continue
		}
		a.seen[s.ID] = true
		got, read := a.do("rows", s.ID.String()), [parts]int{}
		for _, line := range got {
			var r tableRow
			if a.check(json.Unmarshal([]byte(line), &r)); r.Kind == "part" {
				read[r.ID] = r.Count
			}
		}
		for part := range read {
			if read[part] < a.read[part] {
				a.Fatalf("snapshot %v goes back from %v to %v", s, a.read, read)
			}
		}
		if want := batchAnswer(a.input, read); !slices.Equal(got, want) {
			a.Fatalf("after %v rows, snapshot %v has\n%s\nwant\n%s", read, s, got, want)
		}
		a.read = read
	}
}

func TestEverySnapshotIsTheBatchAnswerThroughKillsAndRescales(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	d := newLake(t).desk()
	a := &auditor{lake: d.lake, seen: map[json.Number]bool{}}
	size := (1 + *kills/5) * minuteOfRows / parts
	for part := range a.input {
		var text strings.Builder
		for range size {
			e := entry{random.IntN(accounts), random.IntN(2000) - 1000}
			a.input[part] = append(a.input[part], e)
			fmt.Fprintf(&text, `{"part":%d,"account":%d,"amount":%d}`+"\n", part, e.account, e.amount)
		}
		d.write(fmt.Sprintf("in/%d.jsonl", part), text.String())
	}
	args := []string{"run", "job.yaml", "--storage", "state", "--checkpoint-interval", "200ms", "--parallelism"}
	for kill := range *kills {
		d.write("job.yaml", fmt.Sprintf(ledgerJob, rate, []string{"200ms", "600ms"}[kill%2]))
		d.killOnce(random, moment(kill%3), append(args, strconv.Itoa(1+random.IntN(4))))
		a.checkSnapshots()
		if kill%2 == 1 {
			d.do("compact", "")
			a.checkSnapshots()
			d.do("expire", "")
		}
	}
	d.write("job.yaml", fmt.Sprintf(ledgerJob, 1_000_000, "200ms"))
	d.check(d.run(append(args, "2")...))
	a.checkSnapshots()
	if want := [parts]int{size, size, size, size}; a.read != want {
		t.Errorf("the table ends after %v rows, want %v", a.read, want)
	}
	t.Logf("%d snapshots were right through %d kills", len(a.seen), *kills)
}

// A moment is when a job is killed, measured from one of its commits.
type moment int

const (
	beforeCommit moment = iota
	beforeAnswer
	someTimeAfter
)

func (d *desk) killOnce(random *rand.Rand, when moment, args []string) {
	d.Helper()
	cmd := d.command(args...)
	// The first commit may be the restore's.
	commits, delay := make(chan struct{}, 1+random.IntN(3)), time.Duration(random.IntN(700))*time.Millisecond
	due, killed := make(chan struct{}), make(chan struct{})
	d.onSnapshots(func(w http.ResponseWriter, r *http.Request, catalog http.Handler) {
		select {
		case commits <- struct{}{}:
		default:
		}
		if len(commits) < cap(commits) {
			catalog.ServeHTTP(w, r)
			return
		}
		d.meddler.Store(nil)
		switch when {
		case someTimeAfter:
			catalog.ServeHTTP(w, r)
			time.AfterFunc(delay, func() { close(due) })
			return
		case beforeAnswer:
			catalog.ServeHTTP(httptest.NewRecorder(), r)
		}
		close(due)
		<-killed
	})
	d.check(cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	defer close(killed)
	select {
	case <-due:
		d.check(cmd.Process.Kill())
		if <-ended == nil {
			d.Fatalf("the job has ended by itself: %s", cmd.Stdout)
		}
	case err := <-ended:
		d.Fatalf("the job has ended by itself: %v: %s", err, cmd.Stdout)
	}
}

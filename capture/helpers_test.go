package capture_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/postgres"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

const patience = 2 * time.Minute

type item struct {
	ID   int64
	Note *string
}

func (i item) String() string {
	if i.Note == nil {
		return fmt.Sprint(i.ID, "|NULL")
	}
	return fmt.Sprint(i.ID, "|", *i.Note)
}

// A line is a row of some table that comes or goes.
type line struct {
	Table, Row string
	Count      int
}

// A mirror is a job that keeps the rows of tables in the test's memory. It outlasts runs that stop in good order.
type mirror struct {
	t       *testing.T
	db      testenv.Database
	config  postgres.CaptureConfig
	tables  []string
	read    []stream.ReadOption
	options []stream.RunOption
	storage string

	mu      sync.Mutex
	pending map[uint64][]line
	rows    map[line]int
	// changes counts the lines that have been committed, and barriers the checkpoints.
	changes, barriers int
	// inspect is called with the lock held, after each commit.
	inspect func()

	cancel context.CancelFunc
	done   chan error
}

func newMirror(t *testing.T, db testenv.Database, tables ...string) *mirror {
	m := &mirror{t: t, db: db, tables: tables, storage: t.TempDir(), rows: map[line]int{}, inspect: func() {}}
	m.config.Database.URL = db.URL
	t.Cleanup(func() { _ = m.stop() })
	return m
}

func (m *mirror) define(job *stream.Job) {
	log := postgres.NewCapture(job, "db", m.config, m.read...)
	var all []stream.Stream[line]
	for _, table := range m.tables {
		changes := postgres.Changes[item](log, table, table)
		all = append(all, stream.Process(changes, table+"-lines", func(*stream.Setup) stream.Func[postgres.Change[item], line] {
			return func(ctx *stream.Context[line], c postgres.Change[item]) error {
				for count, row := range map[int]*item{-1: c.Before, 1: c.After} {
					if row != nil {
						ctx.Emit(line{table, row.String(), count})
					}
				}
				return nil
			}
		}))
	}
	stream.Write(stream.Union(all[0], all[1:]...), "mirror", m)
}

func (m *mirror) start() {
	ctx, cancel := context.WithCancel(context.Background())
	options := []stream.RunOption{stream.CheckpointInterval(40 * time.Millisecond), stream.Parallelism(3)}
	if m.storage != "" {
		options = append(options, stream.Storage(m.storage))
	}
	m.cancel, m.done = cancel, make(chan error, 1)
	go func() { m.done <- stream.Run(ctx, m.define, append(options, m.options...)...) }()
}

func (m *mirror) stop() error {
	if m.done == nil {
		return nil
	}
	m.cancel()
	return m.failure()
}

// failure waits for the job to end.
func (m *mirror) failure() error {
	defer func() { m.done = nil }()
	select {
	case err := <-m.done:
		return err
	case <-time.After(patience):
		m.t.Fatal("the job does not end")
		return nil
	}
}

func (m *mirror) until(what string, holds func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if len(m.done) > 0 {
			m.t.Fatalf("the job ended before %s: %v", what, m.failure())
		}
		if time.Now().After(deadline) {
			m.t.Fatalf("waited in vain until %s; the job has %.2000s", what, fmt.Sprint(m.shown()))
		}
	}
}

func (m *mirror) shown() (rows []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for row, count := range m.rows {
		if count < 0 {
			rows = append(rows, "less than no "+row.Row)
		}
		for range count {
			rows = append(rows, row.Table+"|"+row.Row)
		}
	}
	slices.Sort(rows)
	return rows
}

func (m *mirror) counts() (changes, barriers int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.changes, m.barriers
}

// catchUp runs the statements, and waits until the job has the rows that the database then has.
func (m *mirror) catchUp(statements string) {
	m.t.Helper()
	m.db.Exec(m.t, "SELECT; "+statements)
	var selects []string
	for _, table := range m.tables {
		selects = append(selects, fmt.Sprintf("SELECT '%s', id, note FROM %[1]s", table))
	}
	want := m.db.Rows(m.t, strings.Join(selects, " UNION ALL "))
	slices.Sort(want)
	m.until("it has caught up with: "+statements, func() bool { return slices.Equal(m.shown(), want) })
}

func (m *mirror) awaitCheckpoints(more int) {
	m.t.Helper()
	_, before := m.counts()
	m.until("checkpoints complete", func() bool {
		_, now := m.counts()
		return now >= before+more
	})
}

// slotPasses waits until the job's slot has let go of all that is in the log now.
func (m *mirror) slotPasses() {
	m.t.Helper()
	now := m.db.Rows(m.t, "SELECT pg_current_wal_flush_lsn()")[0]
	m.until("the slot has moved", func() bool {
		return len(m.db.Rows(m.t, "SELECT FROM pg_replication_slots WHERE database = current_database() "+
			"AND confirmed_flush_lsn >= '"+now+"'")) > 0
	})
}

type mirrorWriter struct {
	*mirror
	lines []line
}

func (m *mirror) Open(context.Context, stream.SinkTask) (stream.Writer[line], error) {
	return &mirrorWriter{mirror: m}, nil
}

func (w *mirrorWriter) Write(l line, _ time.Time) error {
	w.lines = append(w.lines, l)
	return nil
}

func (w *mirrorWriter) Flush() error { return nil }

func (w *mirrorWriter) Close() error { return nil }

func (w *mirrorWriter) Prepare(b stream.Barrier) (stream.Prepared, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pending[b.Checkpoint], w.lines = append(w.pending[b.Checkpoint], w.lines...), nil
	return stream.Prepared{Ready: [][]byte{{1}}}, nil
}

// Commit takes all that is prepared, since checkpoints are taken one at a time.
func (m *mirror) Commit(context.Context, [][]byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for lines := range maps.Values(m.pending) {
		for _, l := range lines {
			m.rows[line{Table: l.Table, Row: l.Row}] += l.Count
		}
		m.changes += len(lines)
	}
	clear(m.pending)
	m.barriers++
	m.inspect()
	return nil
}

func (m *mirror) Abort(context.Context, stream.Attempt) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pending = map[uint64][]line{}
	return nil
}

// keepChanging runs a statement over and over, until what it returns is called.
func keepChanging(t *testing.T, db testenv.Database, statement func(round int) string) (stop func()) {
	conn := db.Connect(t)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for round := 0; ctx.Err() == nil; round++ {
			if err := conn.Run(context.Background(), statement(round)); err != nil {
				t.Errorf("%s: %v", statement(round), err)
				return
			}
			time.Sleep(2 * time.Millisecond)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

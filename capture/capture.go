// Package capture turns a database's log into the changes of its tables, each with the row before and after.
// Go jobs and the table engine share it. It is not part of Weir's Go API.
//
// One source reads all tables, so every barrier lies between two transactions. A keyed step keeps each table's
// rows. It emits nothing while they are held, and then their difference, so it never shows a row that a copy
// has put out of step with the others.
//
// What is built here follows the rules of package stream.
package capture

import (
	"strconv"
	"time"

	"github.com/weirstream/weir/capture/pglog"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/worker/jobgraph"
)

// Log is the source of one database's tables.
type Log struct {
	job    *stream.Job
	source *pglog.Source
	events stream.Stream[pglog.Event]
}

// Open adds the source to a job, whose other sources wait for its first copy.
// If it is timed, its event time is the greatest that any table has shown.
func Open(job *stream.Job, name string, config pglog.Config, timed bool, options ...stream.ReadOption) *Log {
	all := []stream.ReadOption{stream.Preload()}
	if timed {
		hooks := readhook.Hooks[pglog.Event]{
			KeepLate: true,
			Stamp:    func(e *pglog.Event, watermark int64) { e.Watermark = watermark },
			Describe: func(pglog.Event) (string, []byte) { return "a row of " + config.Database.String(), nil },
		}
		all = append(all, stream.EventTime(timeOf), readhook.Option[stream.ReadOption](hooks))
	}
	source := pglog.NewSource(name, config)
	return &Log{job, source, stream.Read(job, name, source, append(all, options...)...)}
}

// longAgo is the event time that moves no watermark.
var longAgo = time.Date(1680, 1, 1, 0, 0, 0, 0, time.UTC)

func timeOf(e pglog.Event) time.Time {
	if e.Time == eventtime.None {
		return longAgo
	}
	return time.Unix(0, e.Time)
}

// A Decoder makes a T of a row's values, which last only for the call. It must give the same each time, as
// it also makes the row that a later change removes. committed is as in [pglog.Row].
type Decoder[T any] func(values []pglog.Value, committed int64) (T, error)

// Table says how to read a table's rows as Ts.
type Table[T any] struct {
	// Table needs no Prepare.
	pglog.Table
	// NewDecoder returns a decoder for one goroutine. Stored rows may lack columns that the job has gained since.
	NewDecoder func(columns []pg.Column) (Decoder[T], error)
	// Check, if set, refuses the columns that the table has now.
	Check func(columns []pg.Column) error
	// Time, if set, gives a row's event time.
	Time func(T) int64
}

// A Change is an insert, an update or a delete. A row that cannot be decoded is a bad record, and counts as absent.
type Change[T any] struct {
	Before, After       T
	HasBefore, HasAfter bool
	// Time and Watermark are as in [pglog.Event].
	Time, Watermark int64
}

// Read adds the steps of a table: one with the given name that picks its events, and the one that keeps its rows.
func Read[T, Out any](log *Log, name string, t Table[T], emit func(*stream.Context[Out], Change[T]),
	options ...stream.StepOption,
) stream.Stream[Out] {
	log.job.Fail(pg.CheckName(t.Name))
	t.Prepare = t.prepare
	picked := pick(log.events, name, log.source.Add(t.Table))
	byKey := stream.KeyBy(picked, func(e pglog.Event) string { return e.Key })
	return stream.Process(byKey, t.Step, func(s *stream.Setup) stream.Func[pglog.Event, Out] {
		return newKeeper(s, byKey, newPresenter(s, t, emit)).take
	}, options...)
}

func (t Table[T]) prepare(columns []pg.Column) (func(pglog.Row) int64, error) {
	if t.Check != nil {
		if err := t.Check(columns); err != nil {
			return nil, err
		}
	}
	decode, err := t.NewDecoder(columns)
	if err != nil || t.Time == nil {
		return nil, err
	}
	var values []pglog.Value
	return func(row pglog.Row) int64 {
		values = row.AppendValues(values[:0])
		decoded, err := decode(values, row.Committed)
		if err != nil {
			return eventtime.None // It is rejected when it is shown.
		}
		return t.Time(decoded)
	}, nil
}

// pick keeps the events of one table. Those about all its rows go to each task, in their place among the others.
func pick(events stream.Stream[pglog.Event], name string, table int) stream.Stream[pglog.Event] {
	return stream.Process(events, name, func(s *stream.Setup) stream.Func[pglog.Event, pglog.Event] {
		env := jobgraph.TaskOf(s).Env
		return func(ctx *stream.Context[pglog.Event], e pglog.Event) error {
			if e.Table != table {
				return nil
			}
			if e.Kind < pglog.Clear {
				ctx.Emit(e)
				return nil
			}
			keys, err := keyOfEachTask(env.Tasks, env.KeyGroups)
			for _, e.Key = range keys {
				ctx.Emit(e)
			}
			return err
		}
	})
}

func keyOfEachTask(tasks, groups int) (map[int]string, error) {
	spelling, err := codec.KeyFor[string]()
	keys := map[int]string{}
	for n := 0; err == nil && len(keys) < min(tasks, groups); n++ {
		key := strconv.Itoa(n)
		group := keygroup.Of(keygroup.Hash(spelling.Append(nil, key)), groups)
		keys[keygroup.Owner(group, groups, tasks)] = key
	}
	return keys, err
}

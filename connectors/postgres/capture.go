package postgres

import (
	"fmt"
	"time"

	"github.com/weirstream/weir/capture"
	"github.com/weirstream/weir/capture/pglog"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/stream"
)

// CaptureConfig says whose changes to read.
type CaptureConfig struct {
	Database Database
	// Slot names the replication slot, which is created if need be. By default its name is made of the job's.
	// PostgreSQL keeps its log for a slot until that is dropped. A job without storage has a temporary one.
	Slot string
	// Publication names the publication, to which the tables are added if need be. By default it has the slot's name.
	Publication string
	// Resnapshot has a job whose state is behind its slot copy its tables again, and emit the difference.
	// By default such a job is refused.
	Resnapshot bool
}

// A Capture is the source of one database's changes. [Changes] reads its tables.
type Capture struct {
	job *stream.Job
	log *capture.Log
}

// NewCapture adds a source to the job. Checkpoints fall between the database's transactions, so each covers all
// the tables as they were at one moment. The job's other sources wait until the tables have been copied.
//
// A change's event time is that of its commit, and never goes back. The options may be [stream.RateLimit] and
// [stream.IdleTimeout].
func NewCapture(job *stream.Job, name string, config CaptureConfig, options ...stream.ReadOption) *Capture {
	settings := pglog.Config{
		Database: pg.Database(config.Database), Publication: config.Publication, Resnapshot: config.Resnapshot,
		ByCommit: true,
	}
	if config.Slot != "" {
		settings.Slots = []string{config.Slot}
	}
	options = append([]stream.ReadOption{stream.MaxDelay(0)}, options...)
	return &Capture{job, capture.Open(job, name, settings, true, options...)}
}

// A Change is what happened to a row. Before is nil in an insert, and After in a delete.
// An update of a row's key is a delete and an insert, which may arrive in either order.
type Change[T any] struct {
	Before *T `json:"before"`
	After  *T `json:"after"`
}

// Changes adds a step that emits an insert for each row of a table, such as orders or shop.orders, and then its
// changes. It keeps the rows in its state, so Before is always whole.
//
// T is a struct whose fields stand for columns, as for [Sink]. A column that may be NULL needs a pointer.
// A row that does not fit is a bad record.
func Changes[T any](c *Capture, name, table string) stream.Stream[Change[T]] {
	fields, err := fieldsOf[T]()
	if err != nil {
		c.job.Fail(fmt.Errorf("step %q: %w", name, err))
	}
	spec := capturedAs[T](table, name, fields)
	return capture.Read(c.log, name+".input", spec, func(ctx *stream.Context[Change[T]], c capture.Change[*T]) {
		var change Change[T]
		if c.HasBefore {
			change.Before = c.Before
		}
		if c.HasAfter {
			change.After = c.After
		}
		ctx.EmitAt(change, time.Unix(0, c.Time))
	})
}

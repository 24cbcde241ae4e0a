package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/stream"
)

// SinkConfig says which table a [Sink] writes.
type SinkConfig struct {
	Database Database
	// Table is a name such as orders or shop.orders. The table must exist.
	Table string
	// Key names the columns of the table's primary key, or of another unique index. With it, a record replaces the
	// row that has its key. Without it, records are appended.
	Key []string
	// StagingSchema holds the rows that wait for their checkpoint, and the record of commits. The default is
	// weir_sink. It is created if it is missing.
	StagingSchema string
}

// Sink writes structs to a table, exactly once. Each checkpoint becomes visible in one transaction,
// which all of a job's sinks with the same database and user share.
//
// An exported field goes to the column that its db tag names, or else its json tag, or else its own name, in which
// case and underscores do not count. The tag "-" leaves a field out. A nil pointer is NULL.
//
// With a Key, a record whose method Deleted() bool returns true removes its row. The last record of a key wins,
// so those of one key must reach one task, as they do after [stream.KeyBy] and a step.
func Sink[T any](config SinkConfig) stream.Sink[T] {
	config.StagingSchema = cmp.Or(config.StagingSchema, "weir_sink")
	return &sink[T]{SinkConfig: config}
}

type sink[T any] struct {
	SinkConfig
	keeper
	// encoding is nil for structs.
	encoding pg.Encoding[T]
}

// EncodeWith implements [pg.Encodable].
func (s *sink[T]) EncodeWith(encoding pg.Encoding[T]) { s.encoding = encoding }

// Validate implements [stream.Validator].
func (s *sink[T]) Validate() error {
	const longestName = 63
	if len(s.StagingSchema) > longestName || strings.ContainsRune(s.StagingSchema, 0) {
		return fmt.Errorf("the staging schema %q is no name for PostgreSQL, which takes up to 63 bytes", s.StagingSchema)
	}
	var unfit error
	if s.encoding == nil {
		_, unfit = fieldsOf[T]()
	}
	return errors.Join(pg.Database(s.Database).Validate(), pg.CheckName(s.Table), unfit)
}

// Group implements ledger.Keeper.
func (s *sink[T]) Group() string { return pg.Database(s.Database).Login() }

func (s *sink[T]) config() SinkConfig { return s.SinkConfig }

func (s *sink[T]) inspect(ctx context.Context, conn *pg.Conn) (*target, error) {
	t, _, err := s.bind(ctx, conn)
	return t, err
}

// bind looks the table up, and makes sure that records fit it.
func (s *sink[T]) bind(ctx context.Context, conn *pg.Conn) (*target, pg.Encoder[T], error) {
	table, err := conn.Describe(ctx, s.Table)
	if err != nil {
		return nil, pg.Encoder[T]{}, err
	}
	encoding := s.encoding
	if encoding == nil {
		encoding = structEncoder[T]
	}
	encoder, err := encoding(table)
	if err != nil {
		return nil, encoder, err
	}
	t, err := newTarget(table, s.Key, encoder.Columns, encoder.Open)
	if err == nil {
		err = t.load(ctx, conn)
	}
	return t, encoder, err
}

// Open implements [stream.Sink].
func (s *sink[T]) Open(ctx context.Context, task stream.SinkTask) (stream.Writer[T], error) {
	w := &writer[T]{
		ctx: ctx, task: task, sink: s, stages: map[string]*stage{},
		session: pg.Session{Database: pg.Database(s.Database), Patience: pg.WhileRunning},
	}
	err := w.session.Do(ctx, func(conn *pg.Conn) error {
		if err := w.bind(conn); err != nil {
			return err
		}
		return entry{s.StagingSchema, task.Step, w.target.SQL()}.checkClaimed(ctx, conn, task.Attempt)
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

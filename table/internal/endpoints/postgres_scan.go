package endpoints

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/pgvalue"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// postgresScan reads a table with one query, in an order that lets another query go on where that one ended.
type postgresScan struct {
	source *plan.Source
	input  *plan.PostgresInput
}

// Discover implements [stream.Source]. It refuses a table that does not fit before the job starts.
func (s postgresScan) Discover(ctx context.Context, _ stream.Discovery) (stream.Listing, error) {
	r := s.reader(ctx, pg.AtStart)
	defer r.Close()
	err := r.session.Do(ctx, func(conn *pg.Conn) error { return r.bind(conn) })
	return stream.Listing{Splits: []stream.Split{{Name: s.input.Table}}}, err
}

// Open implements [stream.Source].
func (s postgresScan) Open(ctx context.Context, split stream.Split) (stream.Reader[row.Row], error) {
	r := s.reader(ctx, pg.WhileRunning)
	if len(split.Position) == 0 {
		return r, nil
	}
	return r, json.Unmarshal(split.Position, &r.position)
}

func (s postgresScan) reader(ctx context.Context, patience time.Duration) *scanReader {
	r := &scanReader{
		ctx: ctx, input: s.input, values: make([]row.Value, len(s.source.Declared)),
		session: pg.Session{Database: pg.Database(s.input.Database), Patience: patience},
	}
	// A decoding knows which fields the job reads, and makes a row of them.
	decoded := *s.source
	decoded.Decoding = func(wanted []bool) func(plan.Reading) (plan.Decoded, error) {
		for i, f := range decoded.Declared {
			if wanted[i] {
				r.fields, r.places = append(r.fields, f), append(r.places, i)
			}
		}
		return nil
	}
	r.decoding, r.read = newSource("", &decoded).newDecoding(), make([]row.Value, len(decoded.Declared))
	return r
}

// scanPosition has the number of rows read and, if the table has a primary key, that of the last one.
type scanPosition struct {
	Rows int64    `json:"rows"`
	Key  []string `json:"key,omitempty"`
}

type scanReader struct {
	ctx      context.Context
	input    *plan.PostgresInput
	session  pg.Session
	position scanPosition
	decoding *decoding
	// fields are those of the declared ones that are read, and places says which. Their values go from read to values.
	fields       types.Schema
	places       []int
	read, values []row.Value

	table  *pg.Table
	reader *pgvalue.RowReader
	// result is the query under way on the connection queried.
	queried *pg.Conn
	result  *pgconn.ResultReader
}

func (r *scanReader) bind(conn *pg.Conn) (err error) {
	r.table, err = conn.Describe(r.ctx, r.input.Table)
	if err != nil {
		return err
	}
	r.reader, err = pgvalue.RowReaderOf(r.table, r.fields)
	return err
}

// query spells the statement for the rows after the position. It gives the fields, and then the primary key.
func (r *scanReader) query() (statement string, values [][]byte, err error) {
	bound := func(value any) string {
		values = append(values, fmt.Append(nil, value))
		return fmt.Sprint("$", len(values))
	}
	conditions := []string{"true"}
	if r.input.Within != "" {
		column, err := r.table.Column(r.input.Within)
		if err != nil {
			return "", nil, err
		}
		conditions = append(conditions, fmt.Sprintf("%s BETWEEN %s::bigint AND %s::bigint",
			pg.Quote(column.Name), bound(r.input.Least), bound(r.input.Most)))
	}
	key, order := r.table.Key, pg.List(r.table.Key)
	switch {
	case r.position.Rows > 0 && len(r.position.Key) != len(key):
		return "", nil, fmt.Errorf("the primary key of %v has changed while it was being read; start the job over", r.table)
	case len(key) == 0:
		order = fmt.Sprintf(`ROW(t.*)::text COLLATE "C" OFFSET %d`, r.position.Rows)
	case r.position.Rows > 0:
		var last []string
		for _, part := range r.position.Key {
			last = append(last, bound(part))
		}
		conditions = append(conditions, fmt.Sprintf("(%s) > (%s)", pg.List(key), strings.Join(last, ", ")))
	}
	columns := pg.List(slices.Concat(r.table.Names(r.reader.Columns), key))
	return fmt.Sprintf("SELECT %s FROM %s t WHERE %s ORDER BY %s",
		columns, r.table.SQL(), strings.Join(conditions, " AND "), order), values, nil
}

func (r *scanReader) start(conn *pg.Conn) error {
	if err := r.bind(conn); err != nil {
		return err
	}
	statement, values, err := r.query()
	if err != nil {
		return err
	}
	// The query lasts as long as the job takes over its rows.
	if err := conn.Run(r.ctx, "SET statement_timeout = 0"); err != nil {
		return err
	}
	r.queried, r.result = conn, conn.ExecParams(r.ctx, statement, values, nil, nil, nil)
	return nil
}

// Read implements [stream.Reader].
func (r *scanReader) Read(ctx context.Context, out *stream.Records[row.Row]) error {
	ended := false
	err := r.session.Do(ctx, func(conn *pg.Conn) error {
		if conn != r.queried {
			if err := r.start(conn); err != nil {
				return err
			}
		}
		for !out.Full() {
			if !r.result.NextRow() {
				_, err := r.result.Close()
				ended = err == nil
				return err
			}
			r.take(r.result.Values(), out)
		}
		return nil
	})
	if ended {
		return io.EOF
	}
	return err
}

func (r *scanReader) take(texts [][]byte, out *stream.Records[row.Row]) {
	r.position.Rows++
	r.position.Key = r.position.Key[:0]
	for _, part := range texts[len(r.fields):] {
		r.position.Key = append(r.position.Key, string(part))
	}
	taken, err := r.rowOf(texts)
	if err == nil {
		out.Add(taken)
		return
	}
	origin := fmt.Sprintf("table %v row %d", r.table, r.position.Rows)
	if len(r.table.Key) > 0 {
		origin = fmt.Sprintf("table %v key %s", r.table, strings.Join(r.position.Key, ", "))
	}
	out.Reject(stream.BadRecord{Origin: origin, Error: err.Error(), Data: bytes.Join(texts[:len(r.fields)], []byte("\t"))})
}

func (r *scanReader) rowOf(texts [][]byte) (row.Row, error) {
	if err := r.reader.Read(texts, r.read); err != nil {
		return row.Row{}, err
	}
	for i, place := range r.places {
		r.values[place] = r.read[i]
	}
	return r.decoding.rowOf(r.values, connectors.Origin{})
}

// Position implements [stream.Reader].
func (r *scanReader) Position() []byte {
	position, _ := json.Marshal(r.position) // It has only a number and text.
	return position
}

// Close implements [stream.Reader].
func (r *scanReader) Close() error {
	r.session.Close()
	return nil
}

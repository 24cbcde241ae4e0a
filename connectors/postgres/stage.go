package postgres

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/stream"
)

// orderColumn ranks the rows that have one key.
const orderColumn = "weir_order"

// begin starts a transaction that lasts through a crash, and whose locks a client that is gone does not keep.
const begin = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0;
SET LOCAL idle_in_transaction_session_timeout = '1min'; SET LOCAL tcp_keepalives_idle = 30;
SET LOCAL tcp_keepalives_interval = 10; SET LOCAL tcp_keepalives_count = 3;
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`

// A stage is a table that holds rows of one task until their checkpoint is committed, which drops it.
// Its comment says how many rows it has been given, and so whether a chunk whose reply was lost has arrived.
type stage struct {
	target  *target
	name    string
	columns []int
	deletes bool
	// pending is being filled. The rest belongs to whoever sends: rows counts up to the end of outgoing.
	pending, outgoing chunk
	rows              int
}

// A chunk has rows in COPY's text format.
type chunk struct {
	data []byte
	rows int
}

// stagePrefix starts the names of a sink's stages. The attempt's number and a random part follow.
func stagePrefix(jobUID, sink string) string {
	sum := sha256.Sum256([]byte(jobUID + "/" + sink))
	return fmt.Sprintf("stage_%x_", sum[:8])
}

func newStageName(a stream.Attempt) string {
	return fmt.Sprintf("%s%d_%s", stagePrefix(a.JobUID, a.Step), a.Number, strings.ToLower(rand.Text()[:16]))
}

// add appends a row to the pending chunk, and returns its size.
func (s *stage) add(r *pg.Row, order int64) int {
	data := s.pending.data
	for _, at := range s.columns {
		data = append(appendField(data, r.Text(at)), '\t')
	}
	if len(s.target.key) > 0 {
		data = append(strconv.AppendInt(data, order, 10), '\t')
	}
	data[len(data)-1] = '\n'
	size := len(data) - len(s.pending.data)
	s.pending = chunk{data, s.pending.rows + 1}
	return size
}

var escapes = [256]byte{'\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}

func appendField(dst, text []byte) []byte {
	if text == nil {
		return append(dst, `\N`...)
	}
	done := 0
	for i, c := range text {
		if escapes[c] != 0 {
			dst = append(append(dst, text[done:i]...), '\\', escapes[c])
			done = i + 1
		}
	}
	return append(dst, text[done:]...)
}

// turn makes the pending chunk the outgoing one.
func (s *stage) turn() {
	spare := s.outgoing.data[:0]
	if cap(spare) > 2*chunkBytes {
		spare = nil
	}
	s.outgoing, s.pending = s.pending, chunk{data: spare}
	s.rows += s.outgoing.rows
}

// copyChunk adds the outgoing chunk to the table, unless an earlier try has.
func (s *stage) copyChunk(ctx context.Context, conn *pg.Conn) error {
	if err := conn.Run(ctx, begin); err != nil {
		return err
	}
	// The server may still be committing the earlier try.
	if _, err := conn.Query(ctx, "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", s.name); err != nil {
		return err
	}
	held, err := rowsGivenTo(ctx, conn, s.name)
	switch {
	case err != nil:
		return err
	case held == s.rows:
		return conn.Run(ctx, "COMMIT")
	case held != s.rows-s.outgoing.rows:
		return fmt.Errorf("the database has lost rows that were staged in %s; restart the job to write them again", s.name)
	case held == 0:
		definition := s.target.definition(s.columns, s.deletes)
		if err := conn.Run(ctx, "CREATE TABLE "+s.name+" ("+definition+") WITH (autovacuum_enabled = off)"); err != nil {
			return fmt.Errorf("cannot create a table to stage rows in: %w", err)
		}
	}
	if _, err := conn.CopyFrom(ctx, bytes.NewReader(s.outgoing.data), "COPY "+s.name+" FROM STDIN"); err != nil {
		return s.explain(err)
	}
	return conn.Run(ctx, fmt.Sprintf("COMMENT ON TABLE %s IS '%d'; COMMIT", s.name, s.rows))
}

// rowsGivenTo returns 0 for a stage that does not exist.
func rowsGivenTo(ctx context.Context, conn *pg.Conn, stage string) (int, error) {
	found, err := conn.Query(ctx, "SELECT coalesce(obj_description(to_regclass($1), 'pg_class'), '0')", stage)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(found[0][0])
}

var (
	// copyContext finds the line and the column in the context of an error, in whatever language the server speaks.
	copyContext = regexp.MustCompile(`stage_\w+\D+(\d+)(?:, \pL+ ([^:]+))?`)
	stageName   = regexp.MustCompile(`stage_[0-9a-f]{16}_\w+`)
)

// explain names the row that the server refused, and speaks of the sink's table in place of the stage.
func (s *stage) explain(err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || pg.MayPass(err) {
		return err
	}
	place := copyContext.FindStringSubmatch(refusal.Where)
	if place == nil {
		return err
	}
	line, _ := strconv.Atoi(place[1])
	cause := stageName.ReplaceAllLiteralString(refusal.Message, s.target.Name)
	if place[2] != "" {
		cause = fmt.Sprintf("column %q: %s", place[2], cause)
	}
	return fmt.Errorf("the table %v does not take the row %s: %s", s.target, s.describe(s.outgoing.data, line), cause)
}

// describe shows a line of a chunk, counted from 1, with long values cut short.
func (s *stage) describe(data []byte, number int) string {
	var parts []string
	for line := range bytes.Lines(data) {
		number--
		if number != 0 {
			continue
		}
		fields := bytes.Split(bytes.TrimSuffix(line, []byte("\n")), []byte("\t"))
		for i, name := range s.target.Names(s.columns) {
			value := fmt.Sprintf("%.60q", fields[i])
			if string(fields[i]) == `\N` {
				value = "null"
			}
			parts = append(parts, name+"="+value)
		}
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

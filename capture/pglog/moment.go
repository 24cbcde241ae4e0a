package pglog

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/internal/warning"
)

// A moment says which transactions a statement sees. It has their ids in the log's 32 bits, which wrap around.
type moment struct {
	Next    uint32   `json:"next"`
	Running []uint32 `json:"running,omitempty"`
}

func currentMoment(ctx context.Context, conn *pg.Conn) (*moment, error) {
	found, err := conn.Query(ctx, "SELECT pg_current_snapshot()")
	if err != nil {
		return nil, err
	}
	// The text is oldest:next:running,running.
	var ids []uint32
	for _, field := range strings.FieldsFunc(found[0][0], func(r rune) bool { return r == ':' || r == ',' }) {
		id, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return nil, err
		}
		ids = append(ids, uint32(id))
	}
	return &moment{Next: ids[1], Running: ids[2:]}, nil
}

// sees takes the id of a transaction that has been committed.
func (m *moment) sees(id uint32) bool { return int32(id-m.Next) < 0 && !slices.Contains(m.Running, id) }

// awaitVisible waits for a transaction whose commit is in the log. Other sessions see it a little later.
func awaitVisible(ctx context.Context, conn *pg.Conn, id uint32) error {
	return poll(ctx, func() (bool, error) {
		now, err := currentMoment(ctx, conn)
		return err == nil && now.sees(id), err
	})
}

const findWriters = `SELECT DISTINCT virtualtransaction FROM pg_locks
WHERE granted AND mode NOT IN ('AccessShareLock', 'RowShareLock', 'ShareUpdateExclusiveLock', 'SIReadLock')
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND (relation = $1 OR relation IN (SELECT relid FROM pg_partition_tree($1::oid)))`

// awaitWriters waits for the end of the transactions that have begun to change a table.
func awaitWriters(ctx context.Context, conn *pg.Conn, l *layout) error {
	defer warnOfWait("the table " + l.String() + " to be copied")()
	var awaited []string
	return poll(ctx, func() (bool, error) {
		found, err := conn.Query(ctx, findWriters, l.oid())
		writers := slices.Concat(found...)
		if awaited != nil {
			writers = slices.DeleteFunc(writers, func(id string) bool { return !slices.Contains(awaited, id) })
		}
		awaited = writers
		return len(awaited) == 0, err
	})
}

// warnOfWait tells the user why nothing happens, unless what it returns is called soon.
func warnOfWait(what string) (over func() bool) {
	const patience = 10 * time.Second
	return time.AfterFunc(patience, func() {
		warning.Recurring("WaitingForTransactions", what, "The job waits for %s, for which PostgreSQL's open "+
			"transactions must end first. pg_stat_activity shows them by their xact_start.", what)
	}).Stop
}

func poll(ctx context.Context, isDone func() (bool, error)) error {
	const longestPause = 250 * time.Millisecond
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		if done, err := isDone(); done || err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func queryLSN(ctx context.Context, conn *pg.Conn, statement string) (lsn, error) {
	found, err := conn.Query(ctx, statement)
	if err != nil {
		return 0, err
	}
	return pglogrepl.ParseLSN(found[0][0])
}

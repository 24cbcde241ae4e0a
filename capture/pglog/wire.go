package pglog

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/internal/retry"
)

// wire is a session for replication.
type wire struct {
	conn    *pg.Conn
	started bool
	// relations has the latest description of each table, which the server sends once.
	relations map[uint32]*pglogrepl.RelationMessage
	// sent is how far the server says that it has sent its log, and confirmed how far the slot has been moved.
	sent, confirmed lsn
	reported        time.Time
}

var errStreamEnded = retry.Passing{Err: errors.New("the server has ended the replication")}

func (w *wire) start(ctx context.Context, slot string, p publication, from lsn) error {
	names := "'" + strings.ReplaceAll(p.sql(), "'", "''") + "'"
	options := pglogrepl.StartReplicationOptions{PluginArgs: []string{"proto_version '1'", "publication_names " + names}}
	if err := pglogrepl.StartReplication(ctx, w.conn.PgConn, pg.Quote(slot), from, options); err != nil {
		return fmt.Errorf("cannot read the slot %s: %w", slot, withHint(err))
	}
	w.started, w.relations = true, map[uint32]*pglogrepl.RelationMessage{}
	return nil
}

// withHint adds what the server suggests to its error.
func withHint(err error) error {
	if sent, ok := errors.AsType[*pgconn.PgError](err); ok && sent.Detail+sent.Hint != "" {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(sent.Detail+" "+sent.Hint))
	}
	return err
}

// hasMore reports whether the next message has begun to arrive.
func (w *wire) hasMore() bool { return w.conn.Frontend().ReadBufferLen() > 0 }

// receive returns a message of pgoutput, or nil for a sign of life. It returns false at the read deadline.
func (w *wire) receive() (_ pglogrepl.Message, received bool, _ error) {
	// Watching a context would cost more than most messages do.
	message, err := w.conn.ReceiveMessage(context.Background())
	switch message := message.(type) {
	case nil:
		if errors.Is(err, os.ErrDeadlineExceeded) {
			err = nil
		}
		return nil, false, err
	case *pgproto3.ErrorResponse:
		return nil, false, withHint(pgconn.ErrorResponseToPgError(message))
	case *pgproto3.CopyDone, *pgproto3.CommandComplete:
		return nil, false, errStreamEnded
	case *pgproto3.CopyData:
		parsed, err := w.parse(message.Data[0], message.Data[1:])
		return parsed, true, err
	}
	return nil, true, nil
}

func (w *wire) parse(kind byte, data []byte) (pglogrepl.Message, error) {
	if kind == pglogrepl.XLogDataByteID {
		logged, err := pglogrepl.ParseXLogData(data)
		if err != nil {
			return nil, err
		}
		return pglogrepl.Parse(logged.WALData)
	}
	alive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data)
	if err != nil {
		return nil, err
	}
	w.sent = alive.ServerWALEnd
	if alive.ReplyRequested {
		err = w.report(0, false)
	}
	return nil, err
}

// confirm moves the slot, and now and then asks how far the log has come.
func (w *wire) confirm(upTo lsn) error {
	const askEvery = time.Second
	switch {
	case upTo > w.confirmed:
		w.confirmed = upTo
		return w.report(upTo, false)
	case time.Since(w.reported) >= askEvery:
		return w.report(0, true)
	}
	return nil
}

// report tells the server what has been received and, unless that is zero, what it may forget.
//
// A server that shuts down waits until all that it has sent is flushed, or received if a report names nothing as
// flushed. pglogrepl's own report cannot say that: it takes zero to mean all, which would move the slot.
func (w *wire) report(flushed lsn, wantsReply bool) error {
	const applied, clock = 0, 0 // which only feed statistics
	status := []byte{pglogrepl.StandbyStatusUpdateByteID}
	for _, field := range []lsn{w.sent, flushed, applied, clock} {
		status = binary.BigEndian.AppendUint64(status, uint64(field))
	}
	status = append(status, 0)
	if wantsReply {
		status[len(status)-1] = 1
	}
	w.reported = time.Now()
	w.conn.Frontend().Send(&pgproto3.CopyData{Data: status})
	return w.conn.Frontend().Flush()
}

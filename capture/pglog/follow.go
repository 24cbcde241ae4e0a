package pglog

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/weirstream/weir/internal/retry"
)

// longestRead is how long a read waits for the log. Its position moves on even if it has found nothing.
const longestRead = 100 * time.Millisecond

// transaction is the one whose changes are being read.
type transaction struct {
	open      bool
	id        uint32
	commit    lsn
	committed int64
	// handled counts its changes, and repeated those of them that a new session has yet to send again.
	handled, repeated int
	// emitted says that it has had events, and shown that some were not held.
	emitted, shown bool
}

// follow reads on in the log. If it begins inside a transaction it stops at that one's end, for a barrier's sake.
func (r *reader) follow(ctx context.Context, out *events) error {
	if !r.wire.started {
		if err := r.startFollowing(ctx); err != nil {
			return err
		}
	}
	if err := r.wire.confirm(min(lsn(r.retained.Load()), r.at.LSN)); err != nil {
		return err
	}
	if err := r.wire.conn.Conn().SetReadDeadline(time.Now().Add(longestRead)); err != nil {
		return err
	}
	beganInside := r.tx.emitted
	for !out.Full() && (out.Len() == 0 || r.wire.hasMore()) {
		message, received, err := r.wire.receive()
		if err != nil || !received {
			return err
		}
		if err := r.handle(ctx, message, out); err != nil {
			return err
		}
		if r.tx.open {
			continue
		}
		r.releaseIfDue(out)
		if beganInside || r.at.Held && r.until == 0 {
			return nil
		}
	}
	return nil
}

func (r *reader) startFollowing(ctx context.Context) error {
	if err := r.wire.start(ctx, r.at.Slot, r.publication, r.at.LSN); err != nil {
		return err
	}
	// The server would skip ahead in silence. Only now that the slot is held can nobody else move it.
	s, err := lookUpSlot(ctx, r.conn, r.at.Slot)
	if err != nil {
		return err
	}
	if why := s.misses(r.at); why != "" {
		return retry.Passing{Err: fmt.Errorf("another program has moved the slot, so %s", why)}
	}
	r.wire.confirmed = s.confirmed
	return nil
}

func (r *reader) handle(ctx context.Context, message pglogrepl.Message, out *events) error {
	switch m := message.(type) {
	case nil:
		if !r.tx.open && r.wire.sent > r.at.LSN {
			r.at.LSN, r.failures = r.wire.sent, 0
		}
	case *pglogrepl.BeginMessage:
		return r.begin(m)
	case *pglogrepl.CommitMessage:
		r.tx, r.at.LSN, r.failures = transaction{}, max(r.at.LSN, m.TransactionEndLSN), 0
	case *pglogrepl.RelationMessage:
		r.wire.relations[m.RelationID] = m
	case *pglogrepl.InsertMessage:
		return r.apply(ctx, out, change{tables: []uint32{m.RelationID}, after: m.Tuple})
	case *pglogrepl.UpdateMessage:
		return r.apply(ctx, out, change{tables: []uint32{m.RelationID}, before: m.OldTuple, after: m.NewTuple})
	case *pglogrepl.DeleteMessage:
		return r.apply(ctx, out, change{tables: []uint32{m.RelationID}, before: m.OldTuple})
	case *pglogrepl.TruncateMessage:
		return r.apply(ctx, out, change{tables: m.RelationIDs})
	}
	return nil
}

func (r *reader) begin(m *pglogrepl.BeginMessage) error {
	switch {
	case r.tx.open && r.tx.commit == m.FinalLSN:
		r.tx.repeated = r.tx.handled
		return nil
	case r.tx.emitted:
		return fmt.Errorf("the transaction at %v was broken off, and the server goes on with that at %v",
			r.tx.commit, m.FinalLSN)
	}
	r.tx = transaction{open: true, id: m.Xid, commit: m.FinalLSN, committed: m.CommitTime.UnixNano()}
	if r.ByCommit {
		r.at.Latest = max(r.at.Latest, r.tx.committed)
	}
	return nil
}

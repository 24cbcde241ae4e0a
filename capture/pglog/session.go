package pglog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/weirstream/weir/internal/warning"
)

// reconnect opens the reader's sessions, and sees to it that the slot and the publication serve its position.
func (r *reader) reconnect(ctx context.Context) (err error) {
	r.conn, err = r.connect(ctx, r.claim.String(), false)
	if err != nil {
		return err
	}
	if err := r.claim.clear(ctx, r.conn); err != nil {
		return err
	}
	s, err := lookUpSlot(ctx, r.conn, r.claim.slot)
	if err != nil {
		return err
	}
	if err := r.startOverIfMissed(s); err != nil {
		return err
	}
	replication, err := r.connect(ctx, r.claim.String(), true)
	if err != nil {
		return err
	}
	r.wire = &wire{conn: replication}
	// The publication comes first: the log is read with the catalog as it was at the time.
	if err := r.publish(ctx); err != nil {
		return err
	}
	if s.exists && r.at.Slot == "" && slices.Contains(r.Slots, s.name) {
		warning.Once("SlotTakenOver", s.name, "Source %q starts on the slot %s, which was there already. If that is "+
			"another job's, stop this one and name another slot, or the other must copy its tables again.", r.name, s.name)
	}
	if !s.exists || s.lost {
		s, err = r.createSlot(ctx, s)
		if err != nil {
			return err
		}
	}
	if r.at.Slot == "" {
		r.at.LSN = s.confirmed
	}
	r.at.Slot = s.name
	return nil
}

func (r *reader) startOverIfMissed(s slot) error {
	why := s.misses(r.at)
	switch {
	case why == "":
		return nil
	case r.job.Durable && !r.Resnapshot:
		return s.refusal(r.at)
	case r.InTransaction():
		// A new slot waits for all transactions, and a sink's may be waiting for the barrier.
		return errors.New(why + ", and the job was in the middle of a transaction")
	}
	r.copyAllAgain(why)
	r.at.Slot = ""
	return nil
}

func (r *reader) publish(ctx context.Context) (err error) {
	layouts := make([]*layout, len(r.tables))
	for i, t := range r.tables {
		layouts[i], err = describe(ctx, r.conn, t.Table)
		if err != nil {
			return err
		}
	}
	if err := r.publication.include(ctx, r.conn, layouts...); err != nil {
		return err
	}
	for i, t := range r.tables {
		r.compare(t, layouts[i])
		if t.progress != nil && !t.Copied && len(t.Layout.Key) == 0 {
			r.forget(t) // Its copy was one statement, and no other sees the same rows.
		}
	}
	return nil
}

func (r *reader) createSlot(ctx context.Context, s slot) (slot, error) {
	if s.exists {
		if _, err := r.conn.Query(ctx, "SELECT pg_drop_replication_slot($1)", s.name); err != nil {
			return s, fmt.Errorf("cannot drop the lost slot %s: %w", s.name, err)
		}
	}
	defer warnOfWait("its slot " + s.name + " to be made")()
	options := pglogrepl.CreateReplicationSlotOptions{Temporary: !r.job.Durable, SnapshotAction: "NOEXPORT_SNAPSHOT"}
	if _, err := pglogrepl.CreateReplicationSlot(ctx, r.wire.conn.PgConn, `"`+s.name+`"`, "pgoutput", options); err != nil {
		return s, fmt.Errorf("cannot create the slot %s: %w", s.name, withHint(err))
	}
	slog.Info("created a replication slot", "source", r.name, "slot", s.name, "temporary", options.Temporary)
	if r.job.Durable {
		warning.Once("SlotCreated", s.name, "Source %q has created the replication slot %s in %v. PostgreSQL keeps its "+
			"log for it even while the job is down, so when the job is gone for good, run "+
			"SELECT pg_drop_replication_slot('%[2]s').", r.name, s.name, r.Database)
	}
	return lookUpSlot(ctx, r.conn, s.name)
}

func (r *reader) disconnect() {
	if r.wire != nil {
		r.wire.conn.Close()
	}
	r.conn.Close()
	// A server that has crashed may have lost the end of its log.
	r.conn, r.wire, r.chunk, r.until = nil, nil, nil, 0
}

package pglog

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/internal/retry"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/worker/graph"
)

// reconnecting adds up to about two minutes, after which the attempt fails.
var reconnecting = retry.Policy{Retries: 70, First: 50 * time.Millisecond, Longest: 2 * time.Second}

type events = stream.Records[Event]

type reader struct {
	*Source
	job         graph.Opening
	claim       claim
	publication publication
	at          position
	speller     speller
	tables      []*table
	resumed     bool

	// conn and wire are nil while the reader is not connected.
	conn *pg.Conn
	wire *wire
	// failures counts the tries since one has succeeded, and trouble is the last one's error.
	failures int
	trouble  error

	chunk *chunk
	tx    transaction
	// until is where the log must have come for a hold to end, or zero until that has been asked.
	until lsn
	// torn says that a hold began after part of a transaction had been shown. No barrier may pass until it ends.
	torn bool
	// reviews counts the looks at the catalog, which the tables take in turn.
	reviews  int
	reviewed time.Time

	// retained is the oldest place in the log that a checkpoint needs, and lag is -1 while it is unknown.
	retained atomic.Uint64
	lag      atomic.Int64
	stop     context.CancelFunc
	watcher  sync.WaitGroup
}

func newReader(ctx context.Context, s *Source, job graph.Opening, at position) *reader {
	r := &reader{Source: s, job: job, at: at}
	slot := defaultSlot(job.Attempt, s.name)
	if job.Durable {
		slot = cmp.Or(s.chosenSlot(at), slot)
	}
	r.claim = claim{slot: slot, job: lineage(job.Attempt), attempt: job.Number}
	r.publication = publication(cmp.Or(s.Publication, slot))
	for index, spec := range s.tables {
		r.tables = append(r.tables, &table{Table: spec, index: index})
	}
	r.lag.Store(-1)
	ctx, r.stop = context.WithCancel(ctx)
	r.watcher.Go(func() { r.watchLag(ctx) })
	return r
}

// Read implements [stream.Reader].
func (r *reader) Read(ctx context.Context, out *events) error {
	if !r.resumed {
		r.resumed = true
		return r.resume(out)
	}
	mayGoOn := r.trouble == nil || reconnecting.Pause(ctx, r.failures-1, r.trouble)
	if !mayGoOn {
		return ctx.Err()
	}
	r.trouble = r.step(ctx, out)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case r.trouble == nil:
		return nil
	case !mayPass(r.trouble) || r.failures == reconnecting.Retries:
		return fmt.Errorf("reading %v: %w", r.Database, r.trouble)
	case pg.Code(r.trouble) == undefinedObject: // The publication is younger than this part of the log.
		r.copyAllAgain("the log was not published")
	case r.failures == 0:
		warning.Recurring("DatabaseAway", r.name, "Source %q connects to %v again, after this: %v.",
			r.name, r.Database, r.trouble)
	}
	r.failures++
	r.disconnect()
	return nil
}

// mayPass is also true where the catalog has changed under the reader, which looks at it again when it connects.
func mayPass(err error) bool {
	mayPassHere := []string{undefinedColumn, undefinedTable, undefinedObject, objectInUse}
	return pg.MayPass(err) || retry.IsPassing(err) || slices.Contains(mayPassHere, pg.Code(err))
}

// resume keeps the progress that this version of the job can use. It does no I/O, since barriers wait for it:
// a checkpoint with a table's new, empty state must not say that the table has been copied.
func (r *reader) resume(out *events) error {
	stored := r.at.Tables
	r.at.Tables = map[string]*progress{}
	for _, t := range r.tables {
		p := stored[t.Step]
		if p == nil || !r.job.Restored(t.Step) || !slices.Equal(p.Asked, t.Columns) {
			r.hold()
			continue
		}
		t.progress, r.at.Tables[t.Step] = p, p
		if err := r.useLayout(t, p.Layout, out); err != nil {
			return err
		}
	}
	return nil
}

// step does one piece of work. Its events and the position agree even if it fails.
func (r *reader) step(ctx context.Context, out *events) error {
	if r.conn == nil {
		return r.reconnect(ctx)
	}
	if !r.tx.open {
		if t := r.nextToCopy(); t != nil {
			return r.copy(ctx, t, out)
		}
		if err := r.betweenTransactions(ctx); err != nil || r.nextToCopy() != nil {
			return err
		}
	}
	return r.follow(ctx, out)
}

func (r *reader) nextToCopy() *table {
	if r.chunk != nil {
		return r.chunk.table
	}
	for _, t := range r.tables {
		if t.progress == nil || !t.Copied {
			return t
		}
	}
	return nil
}

func (r *reader) betweenTransactions(ctx context.Context) (err error) {
	const reviewEvery = 2 * time.Second
	if time.Since(r.reviewed) >= reviewEvery {
		r.reviews, r.reviewed = r.reviews+1, time.Now()
		if _, err := r.review(ctx, r.tables[r.reviews%len(r.tables)]); err != nil {
			return err
		}
	}
	if r.at.Held && r.until == 0 {
		// Taking an id puts a commit into the log, so that even an idle one passes this place.
		r.until, err = queryLSN(ctx, r.conn, "SELECT pg_current_wal_insert_lsn(), pg_current_xact_id()")
	}
	return err
}

// emit passes on an event. Held ones leave the watermark where it is.
func (r *reader) emit(out *events, t *table, kind Kind, key string, row Row) {
	if t.timeOf != nil && (kind == Put || kind == Add) {
		r.at.Latest = max(r.at.Latest, t.timeOf(row))
	}
	e := Event{
		Kind: kind, Held: r.at.Held, Table: t.index, Key: key, Row: row, Time: r.at.Latest, Watermark: eventtime.None,
	}
	if e.Held || kind == Describe {
		e.Time = eventtime.None
	}
	r.tx.emitted = r.tx.open
	r.tx.shown = r.tx.open && (r.tx.shown || !e.Held)
	out.Add(e)
}

// hold keeps all that follows from being shown, until the log has caught up with what is read from the tables.
func (r *reader) hold() {
	r.at.Held, r.until = true, 0
	r.torn = r.torn || r.tx.shown
}

// releaseIfDue is called between transactions.
func (r *reader) releaseIfDue(out *events) {
	if r.at.Held && r.until != 0 && r.at.LSN >= r.until {
		r.at.Held, r.torn = false, false
		for _, t := range r.tables {
			t.Seen = nil
			r.emit(out, t, Release, "", Row{})
		}
		r.speller.tablesChanged()
		slog.Info("the tables are up to date with the log", "source", r.name, "slot", r.at.Slot)
	}
	if !r.at.Held {
		out.CaughtUp()
	}
}

// InTransaction reports whether no barrier may follow what has been read.
func (r *reader) InTransaction() bool { return r.tx.emitted || r.torn }

// Position implements [stream.Reader].
func (r *reader) Position() []byte { return r.speller.spell(r.at) }

// Close implements [stream.Reader].
func (r *reader) Close() error {
	r.open.CompareAndSwap(r, nil)
	r.stop()
	r.watcher.Wait()
	r.disconnect()
	if r.job.Durable || r.Publication != "" {
		return nil
	}
	// The slot of a job that keeps nothing has gone with its session.
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	conn, err := r.connect(ctx, r.claim.String(), false)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Run(ctx, "DROP PUBLICATION IF EXISTS "+r.publication.sql())
}

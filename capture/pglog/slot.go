package pglog

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/zeebo/xxh3"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/worker/graph"
)

// slot is a replication slot as the server has it.
type slot struct {
	name         string
	exists, lost bool
	// confirmed is the earliest place that it can send from, and end that of the server's log.
	confirmed, end lsn
}

const findSlot = `SELECT pg_current_wal_flush_lsn(), s.slot_name IS NOT NULL, coalesce(confirmed_flush_lsn, '0/0'),
  wal_status = 'lost', plugin = 'pgoutput' AND database = current_database()
FROM (SELECT) one LEFT JOIN pg_replication_slots s ON slot_name = $1`

func lookUpSlot(ctx context.Context, conn *pg.Conn, name string) (s slot, err error) {
	found, err := conn.Query(ctx, findSlot, name)
	if err != nil {
		return s, err
	}
	facts := found[0]
	s = slot{name: name, exists: facts[1] == "t", lost: facts[3] == "t"}
	if s.exists && facts[4] != "t" {
		return s, fmt.Errorf("the slot %s belongs to another database, or is not for pgoutput; name another", name)
	}
	s.end, err = pglogrepl.ParseLSN(facts[0])
	if err != nil {
		return s, err
	}
	s.confirmed, err = pglogrepl.ParseLSN(facts[2])
	return s, err
}

// misses says why the slot cannot send all that follows a position, or returns "".
func (s slot) misses(p position) string {
	switch {
	case p.Slot == "":
		return ""
	case s.name != p.Slot && (!s.exists || s.confirmed > p.LSN):
		return fmt.Sprintf("the job's state was read through the slot %s, but this job has the slot %s", p.Slot, s.name)
	case !s.exists:
		return fmt.Sprintf("the slot %s no longer exists", s.name)
	case s.lost:
		return fmt.Sprintf("PostgreSQL has given up the slot %s, as it fell too far behind", s.name)
	case s.confirmed > p.LSN:
		return fmt.Sprintf("the job's state is behind the slot %s: it needs the log from %v, and the slot has moved on to %v",
			s.name, p.LSN, s.confirmed)
	case s.end < p.LSN:
		return fmt.Sprintf("the job has read the slot %s up to %v, but this database's log ends at %v", s.name, p.LSN, s.end)
	}
	return ""
}

func (s slot) refusal(p position) error {
	message := s.misses(p) + ". To copy the tables again and emit the difference, set snapshot: WhenNeeded " +
		"('debezium.snapshot.mode' = 'when_needed' in SQL, Resnapshot in Go)"
	if s.name != p.Slot {
		message += "; to take the place of a job that has stopped, name its slot " + p.Slot
	}
	return control.Failf(control.ReasonIncompatibleState, "%s", message)
}

// chosenSlot returns the slot that the settings name for a job at that position, or "".
func (c Config) chosenSlot(p position) string {
	switch {
	case slices.Contains(c.Slots, p.Slot):
		return p.Slot
	case len(c.Slots) > 0:
		return c.Slots[0]
	}
	return ""
}

func digest(text string) string { return fmt.Sprintf("%08x", uint32(xxh3.HashString(text))) }

// lineage is the same for all jobs that have owned one folder of checkpoints, and differs in a fork.
func lineage(a graph.Attempt) string {
	if len(a.FormerUIDs) > 0 {
		return a.FormerUIDs[0]
	}
	return a.JobUID
}

var notInSlotNames = regexp.MustCompile(`[^a-z0-9]+`)

func defaultSlot(a graph.Attempt, source string) string {
	job := notInSlotNames.ReplaceAllString(strings.ToLower(a.Job), "_")
	return fmt.Sprintf("weir_%.48s_%s", job, digest(lineage(a)+" "+source))
}

// A claim is an attempt's use of a slot. Its sessions bear it as their application's name, so that
// rivals are seen also while the tables are copied, when the slot itself is idle.
type claim struct {
	slot, job string
	attempt   uint64
}

func (c claim) slotPrefix() string { return "weir " + digest(c.slot) + " " }

func (c claim) jobPrefix() string { return c.slotPrefix() + digest(c.job) + " " }

func (c claim) String() string { return c.jobPrefix() + strconv.FormatUint(c.attempt, 10) }

const findRivals = `SELECT pid, application_name FROM pg_stat_activity
WHERE pid IN (SELECT active_pid FROM pg_replication_slots WHERE slot_name = $1)
  OR starts_with(application_name, $2) AND application_name <> $3`

// clear ends the sessions that this job has left on the slot, and refuses a slot that another uses.
func (c claim) clear(ctx context.Context, conn *pg.Conn) error {
	const patience = 3 * time.Second // for the sessions of a job that has just ended
	began := time.Now()
	return poll(ctx, func() (bool, error) {
		rivals, err := conn.Query(ctx, findRivals, c.slot, c.slotPrefix(), c.String())
		if err != nil {
			return false, err
		}
		for _, rival := range rivals {
			pid, application := rival[0], rival[1]
			number, isOurs := strings.CutPrefix(application, c.jobPrefix())
			attempt, _ := strconv.ParseUint(number, 10, 64) // It counts only if the name is ours.
			switch {
			case isOurs && attempt <= c.attempt:
				if _, err := conn.Query(ctx, "SELECT pg_terminate_backend($1)", pid); err != nil {
					return false, fmt.Errorf("cannot end the session %s, which still has the slot %s: %w", pid, c.slot, err)
				}
			case isOurs:
				return false, fmt.Errorf("a later attempt of this job has the slot %s", c.slot)
			case time.Since(began) > patience:
				return false, fmt.Errorf("the slot %s is in use by another job or program (PostgreSQL's process %s); "+
					"each job, a fork too, needs a slot of its own, so name another", c.slot, pid)
			}
		}
		return len(rivals) == 0, nil
	})
}

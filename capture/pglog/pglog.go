// Package pglog reads PostgreSQL's tables and then its log, as one source of [Event]s.
//
// A table is copied in chunks, each as of its own moment, and the log is then applied from before the first. So
// rows are wrong for a while, and right again once the log has passed the last chunk. Events are [Event.Held]
// until then. The same mends whatever else the log cannot tell: the table is copied again.
//
// A [Source] is safe for concurrent use once its job is defined. Its reader belongs to one goroutine.
package pglog

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/weirstream/weir/internal/pg"
)

// Config says which log to read.
type Config struct {
	Database pg.Database
	// Slots has the names that the slot may have. A new slot takes the first, or else one made of the job's.
	Slots []string
	// Publication is by default named as the slot is.
	Publication string
	// Resnapshot has the tables copied again if the slot cannot go back to the job's position.
	Resnapshot bool
	// ByCommit makes the time of its commit each event's time.
	ByCommit bool
}

const longestName = 63

var slotName = regexp.MustCompile(`^[a-z0-9_]{1,63}$`)

// Validate does no I/O.
func (c Config) Validate() error {
	for _, slot := range c.Slots {
		if !slotName.MatchString(slot) {
			return fmt.Errorf("%q cannot name a replication slot; use 1 to 63 lower-case letters, digits and '_'", slot)
		}
	}
	if len(c.Publication) > longestName || strings.ContainsRune(c.Publication, 0) {
		return errors.New("the name of a publication has at most 63 bytes, none of them zero")
	}
	return c.Database.Validate()
}

// Table is a table that the job reads.
type Table struct {
	// Name is the table's in the database, and Step that of the step which keeps its rows.
	Name, Step string
	// Columns names those to read, beside the key. With none, all are read.
	Columns []string
	// Spell, if set, returns the table's own names for them.
	Spell func(*pg.Table) ([]string, error)
	// Key, if the job relies on one, must identify a row.
	Key []string
	// Prepare refuses columns that the job cannot read. It returns what gives a row's event time, or nil.
	Prepare func(columns []pg.Column) (timeOf func(Row) int64, err error)
}

// Kind says what an event does.
type Kind uint8

// The kinds before Clear are about the row with the event's key, and the others about the whole table.
const (
	// Put sets a row, and Remove deletes one.
	Put Kind = iota
	Remove
	// Add and Subtract count equal rows in a table without a key.
	Add
	Subtract
	// Clear deletes all rows.
	Clear
	// Describe has in its row's cells the columns of a shape, for [ParseShape]. It comes before rows of that shape.
	Describe
	// Release says that what was held is right now.
	Release
)

// An Event is a change to a table.
type Event struct {
	Kind Kind
	// Held says that the change must not be shown before the next [Release].
	Held bool
	// Table is an index that [Source.Add] returned.
	Table int
	Key   string
	Row   Row
	// Time is the greatest event time that the log has shown, and Watermark the source's before this event.
	Time, Watermark int64
}

// Origin names the row of an event, or the one stored under its key, for a person.
func Origin(table, key string) string {
	return fmt.Sprintf("table %s, key %s", table, strings.ReplaceAll(key, separator, ", "))
}

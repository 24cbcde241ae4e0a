package pglog

import (
	"encoding/json"
	"fmt"

	"github.com/jackc/pglogrepl"

	"github.com/weirstream/weir/internal/eventtime"
)

// An lsn is a place in the log.
type lsn = pglogrepl.LSN

// position is how far a reader has come. Checkpoints hold it, as JSON.
type position struct {
	// Slot is empty until there is one.
	Slot string `json:"slot,omitempty"`
	// LSN lies after each transaction that has been read, and before the commit of each other.
	LSN lsn `json:"lsn"`
	// Latest is the greatest event time that has been read.
	Latest int64 `json:"latest"`
	Held   bool  `json:"held,omitempty"`
	// Tables is by the name of their steps, and lacks those that are yet to be copied.
	Tables map[string]*progress `json:"tables,omitempty"`
}

// progress is what the job has of a table.
type progress struct {
	// Asked is what [Table.Columns] was when the copy began.
	Asked  []string `json:"asked,omitempty"`
	Layout *layout  `json:"layout"`
	// From is where the log starts to count. The copy has all that was committed before.
	From   lsn  `json:"from"`
	Copied bool `json:"copied,omitempty"`
	// After is the key of the last row that has been copied.
	After *string `json:"after,omitempty"`
	// Seen is the moment at which a table without a key was copied. Its changes must not apply twice.
	Seen *moment `json:"seen,omitempty"`
}

func parsePosition(stored []byte) (position, error) {
	p := position{Latest: eventtime.None, Tables: map[string]*progress{}}
	if stored == nil {
		return p, nil
	}
	if err := json.Unmarshal(stored, &p); err != nil {
		return p, fmt.Errorf("its stored position is not one in PostgreSQL's log: %w", err)
	}
	return p, nil
}

// speller spells positions. Most differ from the last only in how far the log has been read,
// so it keeps the text of the tables until it is told that they have changed.
type speller struct{ tables []byte }

func (s *speller) tablesChanged() { s.tables = nil }

func (s *speller) spell(p position) []byte {
	if s.tables == nil {
		s.tables, _ = json.Marshal(p.Tables) // They hold only text and numbers.
	}
	return fmt.Appendf(nil, `{"slot":%q,"lsn":%d,"latest":%d,"held":%t,"tables":%s}`,
		p.Slot, uint64(p.LSN), p.Latest, p.Held, s.tables)
}

package cold

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
	"github.com/weirstream/weir/statebackend/internal/disk"
)

const (
	// liveDir holds a folder for each open database.
	liveDir        = "/live/"
	manifestPrefix = "MANIFEST-"
	markerPrefix   = "marker."
)

// tablet is a range of key groups. It has no database until it gets a row.
type tablet struct {
	groups keygroup.Range
	dir    string
	db     *pebble.DB
	gate   gate
	// reads counts those since the last write or full compaction.
	reads atomic.Int64

	// The rest belongs to the writer. unflushed says that the memtable has rows, and littered that
	// there may be more garbage than at the last look.
	unflushed, littered bool
	// replaced counts the rows overwritten since the last full compaction.
	replaced   uint64
	compacting atomic.Bool
	// restoredManifest names the manifest that the database was opened from. Its first change starts another.
	restoredManifest string
	// manifest is the hash of the manifest in the last snapshot.
	manifest [32]byte
}

// Notes is what a task needs to know of its rows as a whole.
type Notes struct {
	// NextSegment is above the number of every list segment.
	NextSegment uint64 `json:"nextSegment,omitempty"`
	// Expiry holds the time to live of the states that have one, by state ID.
	Expiry map[uint16]coldrow.Expiry `json:"expiry,omitempty"`
}

// Merge adds the notes of other rows of the same step.
func (n *Notes) Merge(other Notes) {
	n.NextSegment = max(n.NextSegment, other.NextSegment)
	if n.Expiry == nil {
		n.Expiry = map[uint16]coldrow.Expiry{}
	}
	for id, expiry := range other.Expiry {
		since := eventtime.None
		if known, ok := n.Expiry[id]; ok {
			since = known.Since
		}
		expiry.Since = max(expiry.Since, since)
		n.Expiry[id] = expiry
	}
}

// record is [checkpoint.Tablet.Engine].
type record struct {
	Notes
	// Markers are the names of Pebble's empty files.
	Markers  []string `json:"markers"`
	Replaced uint64   `json:"replaced,omitempty"`
}

func parseRecord(data json.RawMessage) (r record, err error) {
	if err := json.Unmarshal(data, &r); err != nil {
		return r, damaged("the description of a tablet cannot be read (%v)", err)
	}
	return r, nil
}

func damaged(format string, args ...any) error {
	return &control.Failure{
		Reason:  control.ReasonDamagedState,
		Message: "stored state is damaged: " + fmt.Sprintf(format, args...) + "; restore a savepoint or an older checkpoint",
	}
}

func (s *Store) newTablet(groups keygroup.Range) *tablet {
	s.made++
	t := &tablet{groups: groups, dir: fmt.Sprintf("%s%d", liveDir, s.made)}
	t.gate.store, t.gate.tablet = s, t
	return t
}

// restore opens t's database on its files in storage.
func (s *Store) restore(t *tablet, files map[string]checkpoint.File, r record) error {
	if err := s.fs.MkdirAll(t.dir, 0o700); err != nil {
		return err
	}
	for name, file := range files {
		if err := s.attach(t, name, file); err != nil {
			return err
		}
	}
	for _, name := range r.Markers {
		if path.Base(name) != name || !strings.HasPrefix(name, markerPrefix) {
			return damaged("a tablet has a marker named %q", name)
		}
		if err := s.writeFile(path.Join(t.dir, name), nil); err != nil {
			return err
		}
	}
	options := s.options(t)
	options.ErrorIfNotExists = true
	db, err := pebble.Open(t.dir, options)
	if err != nil {
		return s.explain(damaged("the database of key groups %v does not open (%v)", t.groups, err))
	}
	t.db, t.littered, t.replaced = db, true, r.Replaced
	return nil
}

func (s *Store) attach(t *tablet, name string, file checkpoint.File) error {
	isManifest := strings.HasPrefix(name, manifestPrefix)
	switch {
	case path.Base(name) != name || isManifest == disk.IsObject(name) || file.Size <= 0:
		return damaged("a tablet has a file named %q of %d bytes", name, file.Size)
	case !isManifest:
		return s.fs.Attach(path.Join(t.dir, name), s.config.Source, file)
	}
	t.restoredManifest = name
	if err := s.fs.Attach(t.manifestCopy(), s.config.Source, file); err != nil {
		return err
	}
	data, err := s.fs.ReadChecked(t.manifestCopy())
	if err != nil {
		return err
	}
	return s.writeFile(path.Join(t.dir, name), data)
}

// manifestCopy names the object with t's manifest as last stored.
func (t *tablet) manifestCopy() string { return "/" + path.Base(t.dir) + disk.CopySuffix }

func (s *Store) writeFile(name string, data []byte) error {
	file, err := s.fs.Create(name, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// needDB gives t a database.
func (s *Store) needDB(t *tablet) error {
	if t.db != nil {
		return nil
	}
	db, err := pebble.Open(t.dir, s.options(t))
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t.db = db
	return nil
}

func (s *Store) closeDB(t *tablet) {
	if t.db == nil {
		return
	}
	if err := t.db.Close(); err != nil {
		s.config.Logger.Warn("a state database did not close cleanly", "error", err)
	}
	t.db = nil
}

func (t *tablet) scan(lower, upper []byte, visit func(Cursor) (bool, error)) error {
	return t.walk(Span{Lower: lower, Upper: upper}, visit)
}

func (t *tablet) walk(span Span, visit func(Cursor) (bool, error)) error {
	if t.db == nil {
		return nil
	}
	rows, err := t.db.NewIter(&pebble.IterOptions{LowerBound: span.Lower, UpperBound: span.Upper})
	if err != nil {
		return err
	}
	defer rows.Close() // also if a user's codec panics
	first, next := rows.First, rows.Next
	if span.Backward {
		first, next = rows.Last, rows.Prev
	}
	for more := first(); more; more = more && next() {
		more, err = visit(rows)
		if err != nil {
			return err
		}
	}
	return rows.Error()
}

// flush waits until t's files hold all its rows. Pebble's own Flush would wait forever on a full disk.
func (s *Store) flush(t *tablet) error {
	if !t.unflushed {
		return nil
	}
	flushed, err := t.db.AsyncFlush()
	if err != nil {
		return err
	}
	select {
	case <-flushed:
		t.unflushed = false
		return nil
	case <-s.ctx.Done():
		return s.Err()
	}
}

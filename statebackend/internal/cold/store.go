// Package cold is the tier below the hot one: a task's rows in Pebble, and their files in storage.
//
// A [Store] is a few tablets, each a database for a range of key groups. One goroutine of its own
// makes all changes, in the order in which they were asked for, so a snapshot holds exactly the
// buffers that came before it.
//
// Reads, figures and uploads are safe from any goroutine. The other calls belong to the task.
package cold

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
	"github.com/weirstream/weir/statebackend/internal/disk"
)

// Shared is what the stores of one worker have in common.
type Shared struct {
	Disk   *disk.Cache
	Blocks *pebble.Cache
	Tuning jobconfig.Tuning
	Logger *slog.Logger
	// Inline keeps all values with their keys.
	Inline bool
	// MemtableBytes is zero unless the hot tier is off.
	MemtableBytes int64
}

// Config describes one store.
type Config struct {
	*Shared
	Groups keygroup.Range
	// Stored is what to start from, and may be nil. Source holds its files.
	Stored *checkpoint.Step
	Source *checkpoint.Files
	// Files takes uploads, and is nil if nothing is kept.
	Files *checkpoint.Files
	// UploadsOnce says that nothing will clean up after the store, so it must upload only what its snapshot names.
	UploadsOnce bool
	// ReadOnly stores do nothing in the background, and fetch only what is read.
	ReadOnly bool
	// Wake, if set, is called when a buffer has been committed or the store has failed.
	Wake func()
}

// Store holds the rows of a range of key groups.
type Store struct {
	config Config
	ctx    context.Context
	cancel context.CancelCauseFunc
	fs     *disk.FS
	notes  Notes
	group  sync.WaitGroup

	// mu keeps reads away from a tablet whose range or database is changing. Only the writer changes them.
	mu      sync.RWMutex
	tablets []*tablet
	made    int

	// settled says that the restored files are on the disk, as far as they fit, and foreign rows are gone.
	settled atomic.Bool
	// snapshotted holds rewrites back until the first snapshot, which is therefore incremental.
	snapshotted atomic.Bool
	// restUntil holds them back too, in Unix nanoseconds.
	restUntil atomic.Int64
	// memtables is what they took at the writer's last look.
	memtables atomic.Int64
	traffic   traffic
	writer    writer

	uploadMu     sync.Mutex
	lastUploaded int
}

// Open opens the stored tablets in place. It reads one small file for each, all at once.
// ctx must last as long as the store.
func Open(ctx context.Context, config Config) (*Store, error) {
	s := &Store{config: config}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	s.fs = config.Disk.NewFS(s.ctx, config.Files, s.fail)
	s.writer.init()
	s.snapshotted.Store(config.Files == nil)
	if err := s.openTablets(); err != nil {
		s.Close()
		return nil, err
	}
	if !config.ReadOnly {
		s.restAfterRestore()
		s.group.Go(s.write)
		s.group.Go(s.settle)
		if config.Files != nil && !config.UploadsOnce {
			s.group.Go(s.uploadAhead)
		}
	}
	return s, nil
}

func (s *Store) openTablets() error {
	var stored []checkpoint.Tablet
	if s.config.Stored != nil {
		for _, part := range s.config.Stored.Parts {
			for _, t := range part.Tablets {
				t.Groups = t.Groups.Intersect(s.config.Groups)
				if t.Groups.Len() > 0 {
					stored = append(stored, t)
				}
			}
		}
	}
	slices.SortFunc(stored, func(a, b checkpoint.Tablet) int { return a.Groups.Start - b.Groups.Start })
	var opening errgroup.Group
	defer opening.Wait() //nolint:errcheck // only after an earlier error
	next := s.config.Groups.Start
	for _, from := range stored {
		if from.Groups.Start < next {
			return damaged("key group %d is in two tablets", from.Groups.Start)
		}
		s.appendEmpty(next, from.Groups.Start)
		record, err := parseRecord(from.Engine)
		if err != nil {
			return err
		}
		s.notes.Merge(record.Notes)
		t := s.newTablet(from.Groups)
		s.tablets, next = append(s.tablets, t), from.Groups.End
		opening.Go(func() error { return s.restore(t, from.Files, record) })
	}
	s.appendEmpty(next, s.config.Groups.End)
	return opening.Wait()
}

func (s *Store) appendEmpty(start, end int) {
	if start < end {
		s.tablets = append(s.tablets, s.newTablet(keygroup.Range{Start: start, End: end}))
	}
}

// Notes returns what the restored tablets were stored with.
func (s *Store) Notes() Notes { return s.notes }

func (s *Store) fail(err error) {
	s.cancel(err)
	s.wake()
}

func (s *Store) wake() {
	if s.config.Wake != nil {
		s.config.Wake()
	}
}

// Err returns why the store can no longer be used, or nil.
func (s *Store) Err() error { return context.Cause(s.ctx) }

// explain prefers the cause that the store knows to what Pebble made of it.
func (s *Store) explain(err error) error {
	// Pebble tells its listener of all damage but that in a block of separated values.
	if err != nil && s.Err() == nil && pebble.IsCorruptionError(err) {
		s.fail(s.fs.DiagnoseBlobs(err))
	}
	if err != nil && s.Err() != nil {
		return s.Err()
	}
	return err
}

// Local reports whether reads are being answered without storage.
func (s *Store) Local() bool { return s.settled.Load() && !s.fs.Fetching() }

// Empty reports whether nothing was restored or written.
func (s *Store) Empty() bool { return !s.anyDB(func(*tablet) bool { return true }) }

func (s *Store) anyDB(match func(*tablet) bool) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.ContainsFunc(s.tablets, func(t *tablet) bool { return t.db != nil && match(t) })
}

// tabletOf needs s.mu, except on the writer's goroutine.
func (s *Store) tabletOf(group int) *tablet {
	for _, t := range s.tablets {
		if t.groups.Contains(group) {
			return t
		}
	}
	panic(fmt.Errorf("a key of group %d reached the task that owns groups %v", group, s.config.Groups))
}

// Get calls read with the value of a row, if there is one. The value lasts only for that call,
// and counts only if Get returns nil.
func (s *Store) Get(key []byte, read func(value []byte) error) (err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t := s.tabletOf(coldrow.Group(key))
	if t.db == nil {
		return nil
	}
	s.traffic.gets.Add(1)
	t.reads.Add(1)
	value, closer, err := t.db.Get(key)
	if err == pebble.ErrNotFound { //nolint:errorlint // returned bare, on a hot path
		return nil
	}
	if err != nil {
		return s.explain(err)
	}
	s.traffic.found.Add(1)
	// If a separated value cannot be read, Pebble's Get returns an empty one, and only Close tells.
	defer func() { err = cmp.Or(s.explain(closer.Close()), err) }()
	return read(value)
}

// Cursor is the row that a scan is at. Its bytes last until the scan moves on.
type Cursor interface {
	Key() []byte
	ValueAndErr() ([]byte, error)
}

// Scan visits the rows from lower up to upper in order, until visit returns false. They lie in
// the key group of lower. visit must not wait for the store.
func (s *Store) Scan(lower, upper []byte, visit func(Cursor) (more bool, err error)) error {
	return s.Walk(Span{Lower: lower, Upper: upper}, visit)
}

// Span is the rows from Lower up to, but without, Upper, and the direction in which to go through them.
type Span struct {
	Lower, Upper []byte
	Backward     bool
}

// Walk is [Store.Scan] in either direction.
func (s *Store) Walk(span Span, visit func(Cursor) (more bool, err error)) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	s.traffic.scans.Add(1)
	return s.explain(s.tabletOf(coldrow.Group(span.Lower)).walk(span, visit))
}

// Close stops all work and closes the databases. The local copies of stored files stay.
func (s *Store) Close() {
	s.cancel(context.Canceled)
	s.group.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tablets {
		s.closeDB(t)
	}
	s.fs.Close()
}

package cold

import (
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

const (
	// maxTablets is how many tablets a store keeps without merging them.
	maxTablets = 3
	// stepBytes is how much a step of a move copies.
	stepBytes = 8 << 20
	// restTime lets a restored task catch up before a tablet is rewritten for the sake of space.
	restTime = 10 * time.Second
)

// upkeep does one step of the writer's own work.
func (s *Store) upkeep() (more bool, err error) {
	w := &s.writer
	idle := time.Since(w.lastWrite) > time.Second
	if idle {
		w.order = nil
		for len(w.spare) > 0 {
			s.NewBuffer()
		}
	}
	if !s.settled.Load() {
		return false, nil
	}
	s.admitCompactions()
	if s.fs.Calmed() {
		return false, nil
	}
	if w.move != nil {
		return true, s.moveStep()
	}
	if w.sweep.rules != nil {
		return true, s.sweepStep()
	}
	if slices.ContainsFunc(s.tablets, func(t *tablet) bool { return t.compacting.Load() }) {
		return false, nil
	}
	if i := slices.IndexFunc(s.tablets, (*tablet).readsPayForMerging); i >= 0 && s.snapshotted.Load() && s.Local() {
		s.compact(s.tablets[i])
		return false, nil
	}
	if !s.mayRewrite() {
		return false, nil
	}
	w.move = s.planMove()
	if w.move != nil {
		return true, nil
	}
	return false, s.collectGarbage(idle)
}

// collectGarbage compacts a tablet of which two fifths are garbage. Pebble goes by the number of
// runs, which would let a small state take many times its size, and a deleted one stay.
func (s *Store) collectGarbage(idle bool) error {
	for _, t := range s.tablets {
		if !t.littered {
			continue
		}
		if idle {
			if err := s.flush(t); err != nil {
				return err
			}
		}
		levels, err := t.db.SSTables()
		if err != nil {
			return err
		}
		var rows, deletions, size, cleared uint64
		known := true
		for _, table := range slices.Concat(levels...) {
			stats := table.TableStats
			known = known && stats.NumEntries > 0
			rows, deletions = rows+stats.NumEntries, deletions+stats.NumDeletions
			size, cleared = size+table.Size, cleared+stats.RangeDeletionsBytesEstimate
		}
		t.littered = !known || t.unflushed
		fewDeadRows := 5*(t.replaced+2*deletions) < 2*rows
		isTidy := fewDeadRows && 4*cleared < size
		if !known || rows == 0 || isTidy {
			continue
		}
		s.compact(t)
		return nil
	}
	return nil
}

// readsPayForMerging reports whether reads have, since the last write, lost as much time on a
// tablet's spare runs as merging them would take. Pebble leaves a few runs as they are for good.
func (t *tablet) readsPayForMerging() bool {
	// Looking into one more run takes about as long as rewriting bytesPerLook.
	const bytesPerLook, fewestReads = 32, 1 << 12
	reads := t.reads.Load()
	if reads < fewestReads {
		return false
	}
	runs, size := t.shape()
	return reads*int64(runs-1)*bytesPerLook > size
}

// shape returns the number of t's sorted runs, taking each table of the top level for one, and the bytes of its tables.
func (t *tablet) shape() (runs int, size int64) {
	levels, _ := t.db.SSTables() // fails only with options that read files
	for level, tables := range levels {
		for i, table := range tables {
			size += int64(table.Size)
			if level == 0 || i == 0 {
				runs++
			}
		}
	}
	return runs, size
}

// compact merges all of t's runs in the background.
func (s *Store) compact(t *tablet) {
	t.replaced = 0
	t.reads.Store(0)
	t.compacting.Store(true)
	s.group.Go(func() {
		defer t.compacting.Store(false)
		if err := t.db.Compact(s.ctx, coldrow.GroupStart(0), coldrow.GroupStart(keygroup.MaxCount), false); err != nil {
			s.config.Logger.Debug("a compaction failed", "error", err)
		}
	})
}

// move hands the key groups of a tablet to its neighbour, a few at a time. Pebble cannot take over
// tables that refer to blob files, so the rows are copied.
type move struct{ from, to *tablet }

func (s *Store) planMove() *move {
	size := func(t *tablet) int64 { return s.fs.Size(t.dir+"/", "") }
	if len(s.tablets) > maxTablets {
		best := 0
		pair := func(i int) int64 { return size(s.tablets[i]) + size(s.tablets[i+1]) }
		for i := range len(s.tablets) - 1 {
			if pair(i) < pair(best) {
				best = i
			}
		}
		left, right := s.tablets[best], s.tablets[best+1]
		if size(left) < size(right) {
			return &move{from: left, to: right}
		}
		return &move{from: right, to: left}
	}
	if time.Since(s.writer.started) < restTime {
		return nil
	}
	// Excision leaves whole files in use for a part of their rows.
	for i, t := range s.tablets {
		if t.db == nil {
			continue
		}
		m := t.db.Metrics()
		live := m.Total().TablesSize + int64(m.BlobFiles.LiveSize)
		if unused := int64(m.Table.BackingTableSize) - int64(m.VirtualSize()); 2*unused > live {
			fresh := s.newTablet(keygroup.Range{Start: t.groups.Start, End: t.groups.Start})
			s.mu.Lock()
			s.tablets = slices.Insert(s.tablets, i, fresh)
			s.mu.Unlock()
			return &move{from: t, to: fresh}
		}
	}
	return nil
}

// moveStep leaves both tablets whole, so buffers and snapshots may come between two steps.
func (s *Store) moveStep() error {
	from, to := s.writer.move.from, s.writer.move.to
	if err := s.needDB(to); err != nil {
		return err
	}
	batch := to.db.NewBatch()
	commit := func() error {
		to.unflushed = true
		err := batch.Commit(pebble.NoSync)
		batch.Reset()
		if err != nil {
			return err
		}
		return s.pace(true)
	}
	defer batch.Close()
	left, gained := from.groups, to.groups
	for copied := 0; left.Len() > 0 && copied < stepBytes; {
		group := left.Start
		if gained.End == left.Start {
			left.Start, gained.End = group+1, group+1
		} else {
			group = left.End - 1
			left.End, gained.Start = group, group
		}
		err := from.scan(coldrow.GroupStart(group), coldrow.GroupStart(group+1), func(at Cursor) (bool, error) {
			value, err := at.ValueAndErr()
			if err == nil {
				copied += len(at.Key()) + len(value)
				s.traffic.wrote(len(at.Key()), len(value))
				err = batch.Set(at.Key(), value, nil)
			}
			if err == nil && batch.Len() > 2*stepBytes {
				err = commit()
			}
			return true, err
		})
		if err != nil {
			return err
		}
	}
	s.traffic.judge()
	if err := commit(); err != nil {
		return err
	}
	s.mu.Lock()
	from.groups, to.groups = left, gained
	if left.Len() == 0 {
		s.tablets = slices.DeleteFunc(s.tablets, func(t *tablet) bool { return t == from })
	}
	s.mu.Unlock()
	if left.Len() > 0 {
		return nil
	}
	s.writer.move = nil
	s.closeDB(from)
	if err := s.fs.RemoveAll(from.manifestCopy()); err != nil {
		return err
	}
	return s.fs.RemoveAll(from.dir)
}

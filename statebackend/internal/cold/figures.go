package cold

import (
	"slices"

	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

// Figures describes a store now. Counts run from its opening.
type Figures struct {
	Tablets int
	// Runs is the most sorted runs that a read may have to look at.
	Runs                 int
	Bytes, BlobBytes     int64
	CompactionDebt       int64
	RowBytes, FileBytes  int64
	Compactions, Expired int64
	Separating           bool
}

// Figures gathers the store's figures.
func (s *Store) Figures() Figures {
	f := Figures{
		RowBytes: s.traffic.total.Load(), FileBytes: s.fs.Written(),
		Expired: s.writer.sweep.removed.Load(), Separating: s.traffic.separating.Load() && !s.config.Inline,
	}
	s.anyDB(func(t *tablet) bool {
		m := t.db.Metrics()
		f.Tablets++
		runs := m.ReadAmp()
		if runs == 0 { // Pebble counts them only from a database's first change on
			runs, _ = t.shape()
		}
		f.Runs = max(f.Runs, runs)
		f.BlobBytes += int64(m.BlobFiles.LiveSize)
		f.Bytes += int64(m.BlobFiles.LiveSize)
		f.CompactionDebt += int64(m.Compact.EstimatedDebt)
		f.Compactions += m.Compact.Count
		for _, level := range m.Levels {
			f.Bytes += level.TablesSize
		}
		return false
	})
	return f
}

// Size returns the bytes of the store's files, wherever they are.
func (s *Store) Size() int64 { return s.fs.Size(liveDir, "") }

// Reads counts point reads and scans.
func (s *Store) Reads() int64 { return s.traffic.gets.Load() + s.traffic.scans.Load() }

// IndexSize estimates the bytes of filters and indexes, which reads need in the block cache, and of the largest filter.
func (s *Store) IndexSize() (size, largest int64) {
	s.anyDB(func(t *tablet) bool {
		levels, _ := t.db.SSTables() // fails only with options that read files
		for _, table := range slices.Concat(levels...) {
			filter := int64(table.TableStats.NumEntries * 5 / 4)
			size, largest = size+filter+int64(table.Size/200), max(largest, filter)
		}
		return false
	})
	return size + s.fs.Size(liveDir, ".blob")/500, largest
}

// MemtableSize returns what the memtables take, spare ones included. They start small, and grow with writes.
func (s *Store) MemtableSize() int64 {
	const first = 256 << 10
	return max(s.memtables.Load(), int64(len(s.withDB()))*first)
}

// StateSize estimates the bytes that one state takes in files, from a sample of the key groups.
// It returns zero while that would mean asking storage.
func (s *Store) StateSize(state uint16) (size int64) {
	const samples = 8
	if !s.Local() {
		return 0
	}
	s.anyDB(func(t *tablet) bool {
		n := min(samples, t.groups.Len())
		for i := range n {
			prefix := coldrow.AppendPrefix(nil, t.groups.Start+i*t.groups.Len()/n, state)
			if bytes, err := t.db.EstimateDiskUsage(prefix, coldrow.After(prefix)); err == nil {
				size += int64(bytes) * int64(t.groups.Len()) / int64(n)
			}
		}
		return false
	})
	return size
}

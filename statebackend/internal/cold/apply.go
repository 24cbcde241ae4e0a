package cold

import (
	"bytes"

	"github.com/cockroachdb/pebble/v2"

	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

func (s *Store) applyAll(b *Buffer) error {
	w := &s.writer
	w.order = b.sorted(s.config.Groups, w.order)
	for rest := w.order; len(rest) > 0; {
		t := s.tabletOf(int(rest[0].group))
		n := 1
		for n < len(rest) && int(rest[n].group) < t.groups.End {
			n++
		}
		if err := s.apply(t, b, rest[:n]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	return nil
}

func (s *Store) apply(t *tablet, b *Buffer, changes []change) error {
	if err := s.needDB(t); err != nil {
		return err
	}
	var size int64
	for _, c := range changes {
		size += int64(c.keyLen + c.valueLen)
		s.traffic.wrote(int(c.keyLen), int(c.valueLen))
	}
	s.traffic.total.Add(size)
	s.writer.unpaced += size
	s.traffic.judge()

	batch := t.db.NewBatchWithSize(int(size) + 5*len(changes) + 64)
	defer batch.Close()
	clearer := clearer{tablet: t, batch: batch, blind: !s.Local()}
	for _, c := range changes {
		var err error
		switch c.op {
		case opPut:
			err = batch.Set(b.key(c), b.value(c), nil)
		case opReplace:
			t.replaced++
			t.littered, err = true, batch.Set(b.key(c), b.value(c), nil)
		case opDelete:
			t.littered, err = true, batch.Delete(b.key(c), nil)
		case opClear:
			t.littered, err = true, clearer.clear(b.key(c))
		}
		if err != nil {
			_ = clearer.close()
			return err
		}
	}
	if err := clearer.close(); err != nil {
		return err
	}
	t.unflushed = true
	t.reads.Store(0)
	return batch.Commit(pebble.NoSync)
}

// clearer removes maps and lists. Pebble loads all range deletions of a table to read any row
// of it, so a few rows are deleted one by one.
type clearer struct {
	tablet *tablet
	batch  *pebble.Batch
	// blind forbids reads, which would make a checkpoint wait for storage.
	blind bool
	rows  *pebble.Iterator
}

func (c *clearer) clear(prefix []byte) (err error) {
	const few = 128
	if c.blind {
		return c.batch.DeleteRange(prefix, coldrow.After(prefix), nil)
	}
	if c.rows == nil {
		c.rows, err = c.tablet.db.NewIter(nil)
		if err != nil {
			return err
		}
	}
	upper := coldrow.After(prefix)
	c.rows.SetBounds(prefix, upper)
	for n, more := 0, c.rows.First(); more; n, more = n+1, c.rows.Next() {
		if n == few {
			return c.batch.DeleteRange(bytes.Clone(c.rows.Key()), upper, nil)
		}
		if err := c.batch.Delete(c.rows.Key(), nil); err != nil {
			return err
		}
	}
	return c.rows.Error()
}

func (c *clearer) close() error {
	if c.rows == nil {
		return nil
	}
	return c.rows.Close()
}

package statebackend

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/statebackend/internal/broadcast"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
	"github.com/weirstream/weir/statebackend/internal/sorted"
)

func (m *Broadcast[K, V]) sharedName() broadcast.Name {
	return broadcast.Name{Attempt: m.b.task.Attempt, Step: m.b.task.Step, State: m.name()}
}

func (m *Broadcast[K, V]) restore(ctx context.Context, stored *checkpoint.Step) error {
	shared, _ := m.b.engine.broadcasts.Acquire(m.sharedName(), &sharedMap[K, V]{}).(*sharedMap[K, V])
	m.shared = shared
	m.view.Join(&shared.items, m.b.task.FirstOfWorker)
	shared.load.Do(func() {
		var items sorted.Map[pair[K, V]]
		if stored != nil && len(stored.Parts) > 0 {
			shared.err = m.load(ctx, stored.Parts[0].Operator[m.name()], &items)
		}
		shared.items.Start(items)
	})
	if task := m.b.task; task.Index == 0 && task.Files != nil {
		m.chunks = shared.restored
		for _, c := range m.chunks {
			task.Files.Hold(c.file.Name)
		}
	}
	if m.b.task.FirstOfWorker {
		shared.restored = nil // or it would keep replaced pages alive
	}
	return shared.err
}

func (m *Broadcast[K, V]) load(ctx context.Context, files []checkpoint.File, into *sorted.Map[pair[K, V]]) error {
	parts := make([]sorted.Map[pair[K, V]], len(files))
	err := m.readChunks(ctx, files, func(index int, fields [][]byte) (err error) {
		if len(fields)%2 != 0 {
			return coldrow.ErrMalformed
		}
		for field := range slices.Chunk(fields, 2) {
			key := sorted.View(field[0])
			at, _ := parts[index].Seek(key)
			p := &parts[index].Insert(at, key).Value
			p.key, err = m.keys.Decode(field[0])
			if err != nil {
				return err
			}
			if err := m.codec.Decode(field[1], &p.value); err != nil {
				return err
			}
		}
		return nil
	})
	for i := range parts {
		into.Append(&parts[i])
		m.shared.restored = append(m.shared.restored, chunk[K, V]{pagesOf(&parts[i]), files[i]})
	}
	return err
}

func pagesOf[V any](items *sorted.Map[V]) []*sorted.Item[V] {
	pages := make([]*sorted.Item[V], items.Pages())
	for i := range pages {
		pages[i] = &items.Page(i)[0]
	}
	return pages
}

func (m *Broadcast[K, V]) capture(checkpointID uint64) upload {
	m.view.Pass(checkpointID)
	if m.b.task.Index != 0 || m.b.task.Files == nil {
		return nil
	}
	items := m.view.Latest()
	return func(ctx context.Context) ([]checkpoint.File, error) { return m.store(ctx, items) }
}

// store uploads the runs of pages that are not those of an earlier chunk.
func (m *Broadcast[K, V]) store(ctx context.Context, items *sorted.Map[pair[K, V]]) (files []checkpoint.File, err error) {
	pages := pagesOf(items)
	unused := map[*sorted.Item[pair[K, V]]]chunk[K, V]{}
	for _, c := range m.chunks {
		unused[c.pages[0]] = c
	}
	unchangedAt := func(i int) bool {
		c, ok := unused[pages[i]]
		stored := ok && !m.b.task.Files.Lost(c.file)
		return stored && len(c.pages) <= len(pages)-i && slices.Equal(c.pages, pages[i:][:len(c.pages)])
	}
	var chunks, fresh []*chunk[K, V]
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(8)
	for i := 0; i < len(pages) && err == nil && ctx.Err() == nil; {
		if c := unused[pages[i]]; unchangedAt(i) {
			delete(unused, pages[i])
			chunks, i = append(chunks, &c), i+len(c.pages)
			continue
		}
		var data []byte
		first := i
		joins := func() bool { return i < len(pages) && len(data) < chunkBytes && !unchangedAt(i) }
		for ; err == nil && joins(); i++ {
			data, err = m.appendPage(data, items.Page(i))
		}
		c := &chunk[K, V]{pages: slices.Clone(pages[first:i])}
		chunks, fresh = append(chunks, c), append(fresh, c)
		if err == nil {
			uploads.Go(func() (err error) {
				c.file, err = m.uploadChunk(ctx, data)
				return err
			})
		}
	}
	stopped := ctx.Err()
	err = cmp.Or(err, uploads.Wait(), stopped)
	if err != nil {
		for _, c := range fresh {
			m.release(c.file)
		}
		return nil, err
	}
	for _, c := range unused {
		m.release(c.file)
	}
	m.chunks = nil
	for _, c := range chunks {
		m.chunks, files = append(m.chunks, *c), append(files, c.file)
	}
	return files, nil
}

func (m *Broadcast[K, V]) appendPage(data []byte, page []sorted.Item[pair[K, V]]) (_ []byte, err error) {
	var scratch []byte
	for i := range page {
		scratch = m.keys.Append(scratch[:0], page[i].Value.key)
		data, scratch, err = m.appendValue(coldrow.AppendField(data, scratch), scratch, &page[i].Value.value)
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (m *Broadcast[K, V]) close() {
	if m.shared == nil {
		return
	}
	m.view.Leave()
	m.b.engine.broadcasts.Release(m.sharedName())
	m.shared = nil
}

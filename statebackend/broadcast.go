package statebackend

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/statebackend/internal/row"
	"github.com/weirstream/weir/statebackend/internal/sorted"
)

// Broadcast is an ordered map that a worker's tasks share. The first of them changes a draft,
// and the others read frozen versions of it without locks.
type Broadcast[K, V any] struct {
	unkeyed[V]
	keys    codec.Key[K]
	scratch []byte
	shared  *sharedMap[K, V]
	// passed is the last barrier that this task has passed.
	passed atomic.Uint64
	// unpublished says that the draft differs from the latest version.
	unpublished bool
	// chunks belongs to the uploads of task 0.
	chunks []chunk[K, V]
}

type pair[K, V any] struct {
	key   K
	value V
}

type sharedMap[K, V any] struct {
	load     sync.Once
	err      error
	restored []chunk[K, V]
	draft    sorted.Map[pair[K, V]]
	latest   atomic.Pointer[version[K, V]]

	mu      sync.Mutex
	readers []*atomic.Uint64
}

// version is the map at some time after a barrier. before is the last version from before that barrier.
type version[K, V any] struct {
	items   *sorted.Map[pair[K, V]]
	barrier uint64
	before  atomic.Pointer[version[K, V]]
}

// chunk is a file that holds a run of pages, each known by the address of its first item.
type chunk[K, V any] struct {
	pages []*sorted.Item[pair[K, V]]
	file  checkpoint.File
}

// NewBroadcast declares a Broadcast.
func NewBroadcast[K, V any](b *Backend, name string, k codec.Key[K], c codec.Codec[V]) *Broadcast[K, V] {
	info := b.declare(checkpoint.StateInfo{Name: name, Kind: "Broadcast", MapKey: &k.Info, Value: c.Info}, false)
	m := &Broadcast[K, V]{unkeyed: unkeyed[V]{b, info, c}, keys: k}
	b.operators = append(b.operators, m)
	return m
}

// items returns the newest version that holds nothing from beyond a barrier that this task has yet to pass.
func (m *Broadcast[K, V]) items() *sorted.Map[pair[K, V]] {
	if m.shared == nil {
		panic(m.wrap(errors.New("it was used before the step started; use it while a record is processed")))
	}
	if m.b.task.FirstOfWorker {
		return &m.shared.draft
	}
	v := m.shared.latest.Load()
	for v.barrier > m.b.lastCut {
		v = v.before.Load()
	}
	return v.items
}

func (m *Broadcast[K, V]) view(k K) sorted.Key {
	m.scratch = m.keys.Append(m.scratch[:0], k)
	return sorted.View(m.scratch)
}

// Get returns a copy of a value.
func (m *Broadcast[K, V]) Get(k K) (V, bool) {
	v, found := m.Peek(k)
	if found {
		v = copyOf(&m.codec, v)
	}
	return v, found
}

// Peek is Get without the copying, for a caller that changes nothing in place.
func (m *Broadcast[K, V]) Peek(k K) (v V, found bool) {
	items := m.items()
	at, found := items.Seek(m.view(k))
	if found {
		v = items.At(at).Value.value
	}
	return v, found
}

// All yields copies of the items, in key order. The first task may change the map meanwhile.
func (m *Broadcast[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		items := m.items()
		for at := (sorted.Position{}); items.At(at) != nil; {
			it := *items.At(at)
			if !yield(it.Value.key, copyOf(&m.codec, it.Value.value)) {
				return
			}
			found := items.At(at) != nil && items.At(at).Key == it.Key
			if !found {
				at, found = items.Seek(it.Key)
			}
			if found {
				at = items.Next(at)
			}
		}
	}
}

// Len returns the number of items.
func (m *Broadcast[K, V]) Len() int { return m.items().Len() }

func (m *Broadcast[K, V]) edit() *sorted.Map[pair[K, V]] {
	if !m.b.task.FirstOfWorker {
		panic(m.wrap(errors.New("broadcast state can be changed only while a broadcast record is processed")))
	}
	m.unpublished = true
	return m.items()
}

// Put stores a copy of v.
func (m *Broadcast[K, V]) Put(k K, v V) {
	items, p := m.edit(), pair[K, V]{k, m.admit(v)}
	key := m.view(k)
	if at, found := items.Seek(key); found {
		*items.Edit(at) = p
	} else {
		items.Insert(at, key).Value = p
	}
}

// Delete removes an item.
func (m *Broadcast[K, V]) Delete(k K) {
	items := m.edit()
	if at, found := items.Seek(m.view(k)); found {
		items.Delete(at)
	}
}

// Clear removes all items.
func (m *Broadcast[K, V]) Clear() { *m.edit() = sorted.Map[pair[K, V]]{} }

// Publish shows this task's changes to broadcast state to the worker's other tasks. Call it after each batch of updates.
func (b *Backend) Publish() {
	for _, state := range b.operators {
		state.publish()
	}
}

func (m *Broadcast[K, V]) publish() {
	if m.shared == nil || !m.b.task.FirstOfWorker || !m.unpublished && m.shared.latest.Load().before.Load() == nil {
		return
	}
	m.shared.mu.Lock()
	oldest, alone := m.b.lastCut, len(m.shared.readers) == 1
	for _, passed := range m.shared.readers {
		oldest = min(oldest, passed.Load())
	}
	m.shared.mu.Unlock()
	if !alone {
		m.freeze()
	}
	v := m.shared.latest.Load()
	for v != nil && v.barrier > oldest {
		v = v.before.Load()
	}
	if v != nil {
		v.before.Store(nil)
	}
}

func (m *Broadcast[K, V]) freeze() {
	if !m.unpublished {
		return
	}
	before := m.shared.latest.Load()
	if before.barrier == m.b.lastCut {
		before = before.before.Load()
	}
	v := &version[K, V]{items: m.shared.draft.Freeze(), barrier: m.b.lastCut}
	v.before.Store(before)
	m.shared.latest.Store(v)
	m.unpublished = false
}

func (m *Broadcast[K, V]) sharedName() sharedName {
	return sharedName{m.b.task.Attempt, m.b.task.Step, m.name()}
}

func (m *Broadcast[K, V]) restore(ctx context.Context, stored *checkpoint.Step) error {
	shared, _ := m.b.engine.share(m.sharedName(), &sharedMap[K, V]{}).(*sharedMap[K, V])
	m.shared = shared
	shared.mu.Lock()
	shared.readers = append(shared.readers, &m.passed)
	shared.mu.Unlock()
	shared.load.Do(func() {
		if stored != nil && len(stored.Parts) > 0 {
			shared.err = m.load(ctx, stored.Parts[0].Operator[m.name()])
		}
		shared.latest.Store(&version[K, V]{items: shared.draft.Freeze()})
	})
	if task := m.b.task; task.Index == 0 && task.Files != nil && task.Files == task.RestoreFrom {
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

func (m *Broadcast[K, V]) load(ctx context.Context, files []checkpoint.File) error {
	parts := make([]sorted.Map[pair[K, V]], len(files))
	err := m.readChunks(ctx, files, func(index int, fields [][]byte) (err error) {
		if len(fields)%2 != 0 {
			return row.ErrMalformed
		}
		for field := range slices.Chunk(fields, 2) {
			key := sorted.View(field[0])
			at, _ := parts[index].Seek(key)
			p := &parts[index].Insert(at, key).Value
			if p.key, err = m.keys.Decode(field[0]); err != nil {
				return err
			}
			if err := m.codec.Decode(field[1], &p.value); err != nil {
				return err
			}
		}
		return nil
	})
	for i := range parts {
		m.shared.draft.Append(&parts[i])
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
	m.freeze()
	m.passed.Store(checkpointID)
	if m.b.task.Index != 0 || m.b.task.Files == nil {
		return nil
	}
	items := m.shared.latest.Load().items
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
		return ok && len(c.pages) <= len(pages)-i && slices.Equal(c.pages, pages[i:][:len(c.pages)])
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
		for ; err == nil && i < len(pages) && len(data) < chunkBytes && !unchangedAt(i); i++ {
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
	if err = cmp.Or(err, uploads.Wait(), stopped); err != nil {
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
		if data, scratch, err = m.appendValue(row.AppendField(data, scratch), scratch, &page[i].Value.value); err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (m *Broadcast[K, V]) close() {
	if m.shared == nil {
		return
	}
	m.shared.mu.Lock()
	m.shared.readers = slices.DeleteFunc(m.shared.readers, func(passed *atomic.Uint64) bool { return passed == &m.passed })
	m.shared.mu.Unlock()
	m.b.engine.unshare(m.sharedName())
	m.shared = nil
}

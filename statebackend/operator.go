package statebackend

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

// operatorState is state without a key. It stays in memory, and is stored as files of [coldrow.AppendField] fields.
type operatorState interface {
	name() string
	restore(ctx context.Context, stored *checkpoint.Step) error
	// capture is called at each barrier. It returns nil if this task stores nothing.
	capture(checkpointID uint64) upload
	publish()
	close()
}

// chunkBytes is the size at which a file of operator state ends.
const chunkBytes = 4 << 20

// unkeyed is what all operator states have.
type unkeyed[T any] struct {
	b     *Backend
	info  *checkpoint.StateInfo
	codec codec.Codec[T]
}

func (u *unkeyed[T]) name() string { return u.info.Name }

func (u *unkeyed[T]) wrap(err error) error {
	return fmt.Errorf("state %q of step %q: %w", u.info.Name, u.b.task.Step, err)
}

// catch turns the panic of a user's codec into an error, on a goroutine where it would end the process.
func catch(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("a codec panicked: %v", r)
	}
}

// admit returns a copy of v to keep. It refuses a value past the limit.
func (u *unkeyed[T]) admit(v T) T {
	if u.codec.HeapSize != nil && u.codec.HeapSize(&v) > MaxValueBytes/2 {
		_, _, err := u.appendValue(nil, nil, &v)
		must(err)
	}
	return copyOf(&u.codec, v)
}

// appendValue appends v as a field, by way of scratch.
func (u *unkeyed[T]) appendValue(dst, scratch []byte, v *T) (_, _ []byte, err error) {
	defer catch(&err)
	scratch, err = u.codec.Append(scratch[:0], v)
	if err != nil {
		return nil, nil, u.wrap(fmt.Errorf("a value cannot be encoded: %w", err))
	}
	if len(scratch) > MaxValueBytes {
		return nil, nil, u.wrap(tooLarge(len(scratch)))
	}
	return coldrow.AppendField(dst, scratch), scratch, nil
}

// readChunks fetches files at once, and hands each one's fields to read.
func (u *unkeyed[T]) readChunks(ctx context.Context, files []checkpoint.File, read func(index int, fields [][]byte) error) error {
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(8)
	for i, file := range files {
		reads.Go(func() (err error) {
			defer catch(&err)
			var data bytes.Buffer
			if err := u.b.task.Files.Download(ctx, file, &data); err != nil {
				return err
			}
			fields, err := coldrow.Fields(data.Bytes())
			if err == nil {
				err = read(i, fields)
			}
			if err != nil {
				return u.wrap(fmt.Errorf("%s cannot be decoded: %w", file.Name, err))
			}
			return nil
		})
	}
	return reads.Wait()
}

func (u *unkeyed[T]) uploadChunk(ctx context.Context, data []byte) (checkpoint.File, error) {
	return u.b.task.Files.Upload(ctx, ".state", bytes.NewReader(data), int64(len(data)))
}

func (u *unkeyed[T]) release(files ...checkpoint.File) {
	for _, file := range files {
		if file.Name != "" {
			u.b.task.Files.Release(file.Name)
		}
	}
}

// OperatorList is a list that belongs to a task. It copies what it takes and what it yields.
type OperatorList[T any] struct {
	unkeyed[T]
	union bool
	// elements only ever grows in place, so a cut may keep it.
	elements []T
	changes  uint64

	// These belong to uploads: the files of the list as it was after that many changes.
	files         []checkpoint.File
	storedChanges uint64
}

// NewOperatorList declares a list that is split evenly when the number of tasks changes.
func NewOperatorList[T any](b *Backend, name string, c codec.Codec[T]) *OperatorList[T] {
	return newOperatorList(b, name, "OperatorList", c)
}

// NewUnionList declares a list of which every task restores the elements of all tasks.
func NewUnionList[T any](b *Backend, name string, c codec.Codec[T]) *OperatorList[T] {
	l := newOperatorList(b, name, "UnionList", c)
	l.union = true
	return l
}

// NewRaw declares blocks of a step's own bytes, which are dealt out as the elements of an operator list are.
func NewRaw(b *Backend, name string) *OperatorList[[]byte] {
	c, err := codec.For[[]byte]()
	must(err)
	return newOperatorList(b, name, "Raw", c)
}

func newOperatorList[T any](b *Backend, name, kind string, c codec.Codec[T]) *OperatorList[T] {
	l := &OperatorList[T]{unkeyed: unkeyed[T]{b, b.declare(checkpoint.StateInfo{Name: name, Kind: kind, Value: c.Info}, false), c}}
	b.operators = append(b.operators, l)
	return l
}

// Append adds an element at the end.
func (l *OperatorList[T]) Append(v T) {
	l.elements = append(l.elements, l.admit(v))
	l.changes++
}

// Set replaces the elements.
func (l *OperatorList[T]) Set(values []T) {
	l.Clear()
	for _, v := range values {
		l.Append(v)
	}
}

// Clear removes all elements.
func (l *OperatorList[T]) Clear() {
	l.elements = nil
	l.changes++
}

// Len returns the number of elements.
func (l *OperatorList[T]) Len() int { return len(l.elements) }

// All yields the elements that the list held when the loop began.
func (l *OperatorList[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, v := range l.elements {
			if !yield(copyOf(&l.codec, v)) {
				return
			}
		}
	}
}

func (l *OperatorList[T]) restore(ctx context.Context, stored *checkpoint.Step) error {
	if stored == nil {
		return nil
	}
	task, parts := l.b.task, stored.Parts
	keepsOwn := !l.union && len(parts) == task.Count
	if keepsOwn {
		parts = parts[task.Index:][:1]
	}
	var files []checkpoint.File
	for _, part := range parts {
		files = append(files, part.Operator[l.name()]...)
	}
	chunks := make([][]T, len(files))
	err := l.readChunks(ctx, files, func(index int, fields [][]byte) error {
		chunks[index] = make([]T, len(fields))
		for i, field := range fields {
			if err := l.codec.Decode(field, &chunks[index][i]); err != nil {
				return err
			}
		}
		return nil
	})
	l.elements, l.changes = slices.Concat(chunks...), 1
	if n := len(l.elements); !l.union && !keepsOwn {
		first := func(index int) int { return (index*n + task.Count - 1) / task.Count }
		l.elements = slices.Clone(l.elements[first(task.Index):first(task.Index+1)])
	}
	return err
}

func (l *OperatorList[T]) capture(uint64) upload {
	if l.b.task.Files == nil {
		return nil
	}
	elements, changes := l.elements, l.changes
	return func(ctx context.Context) ([]checkpoint.File, error) {
		if changes == l.storedChanges && !slices.ContainsFunc(l.files, l.b.task.Files.Lost) {
			return l.files, nil
		}
		files, err := l.store(ctx, elements)
		if err != nil {
			l.release(files...)
			return nil, err
		}
		l.release(l.files...)
		l.files, l.storedChanges = files, changes
		return files, nil
	}
}

func (l *OperatorList[T]) store(ctx context.Context, elements []T) (files []checkpoint.File, err error) {
	var data, scratch []byte
	for i := range elements {
		data, scratch, err = l.appendValue(data, scratch, &elements[i])
		if err != nil {
			return files, err
		}
		if len(data) >= chunkBytes || i == len(elements)-1 {
			file, err := l.uploadChunk(ctx, data)
			if err != nil {
				return files, err
			}
			files, data = append(files, file), nil
		}
	}
	return files, nil
}

func (*OperatorList[T]) publish() {}
func (*OperatorList[T]) close()   {}

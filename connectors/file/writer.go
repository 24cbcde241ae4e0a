package file

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/stream"
)

const (
	// maxOpenFiles is how many partitions a writer fills at once. An open file holds no handle.
	maxOpenFiles = 10_000
	// A longer name would be refused only at the commit, which could then never succeed.
	maxFolderName, maxFolderPath = 255, 600
	parallelRequests             = 16
)

var extensions = map[Compression]string{Gzip: ".gz", Zstd: ".zst"}

// A writer fills a file per partition in memory, and stages what it holds as one more segment
// at each barrier or when memory runs out. Compressed segments can be joined as they are.
type writer[T any] struct {
	*sink[T]
	ctx        context.Context
	store      objstore.Store
	partPrefix string
	// header starts each staged file.
	header []byte
	// token is the pattern of this writer's tokens.
	token    token
	progress progress

	// open holds the files being filled, by folder, and ready those that ended since the last barrier.
	open     map[string]*openFile
	ready    []stagedFile
	files    int
	buffered int
	closed   bool

	// folder and values are those of the record being written.
	folder []byte
	values []string
	// spare is a staged buffer for reuse.
	spare []byte
}

type openFile struct {
	stagedFile
	folder  string
	started time.Time
	// written counts bytes before compression, and lines holds those not yet staged.
	written int64
	lines   []byte
}

func (w *writer[T]) Write(v T, eventTime time.Time) error {
	f, err := w.fileFor(v, eventTime)
	if err != nil {
		return err
	}
	lines := f.lines
	if f.written == 0 {
		lines = append(lines, w.header...)
	}
	lines, err = w.encoding.Append(lines, v)
	if err != nil {
		return fmt.Errorf("cannot write a record as %s: %w", w.encoding.Format, err)
	}
	size := len(lines) - len(f.lines)
	f.lines = lines
	f.written += int64(size)
	w.buffered += size
	switch {
	case f.written >= w.rollSize:
		return w.end([]*openFile{f})
	case w.buffered < bufferShare():
		return nil
	case w.rollInterval == 0 && len(w.open) == 1:
		return w.end([]*openFile{f}) // a file in one segment is committed without being read again
	}
	return w.stage(w.openFiles())
}

func (w *writer[T]) fileFor(v T, eventTime time.Time) (_ *openFile, err error) {
	w.folder, w.values = w.folder[:0], w.values[:0]
	for _, p := range w.encoder.PartitionBy {
		value, err := p.Value(v, eventTime)
		if err != nil {
			return nil, fmt.Errorf("partition %s: %w", p.Name, err)
		}
		start := len(w.folder)
		w.folder = appendEscaped(append(append(w.folder, p.Name...), '='), cmp.Or(value, nullFolder))
		if len(w.folder)-start > maxFolderName || len(w.folder) > maxFolderPath {
			return nil, fmt.Errorf("partition %s: the value %.40q… is too long, as a folder's name may have %d bytes and all of them %d; shorten it",
				p.Name, value, maxFolderName, maxFolderPath)
		}
		w.folder, w.values = append(w.folder, '/'), append(w.values, value)
	}
	if f := w.open[string(w.folder)]; f != nil {
		return f, nil
	}
	if len(w.open) >= maxOpenFiles {
		if err := w.end(w.openFiles()); err != nil {
			return nil, err
		}
	}
	f := &openFile{folder: string(w.folder), started: time.Now(), lines: w.spare}
	f.Packing = w.encoding.Packing
	if w.success != nil {
		f.Due, err = w.dueOf(w.values, eventTime)
		if err != nil {
			return nil, err
		}
	}
	f.Number, f.Name = w.files, fmt.Sprintf("%s%s%06d%s", f.folder, w.partPrefix, w.files, w.nameEnd())
	w.open[f.folder], w.spare = f, nil
	w.files++
	return f, nil
}

func (w *writer[T]) openFiles() []*openFile {
	return slices.SortedFunc(maps.Values(w.open), func(a, b *openFile) int { return a.Number - b.Number })
}

// stage stores what the files hold in memory.
func (w *writer[T]) stage(files []*openFile) error {
	compression := w.compression
	if w.encoding.Packing != "" {
		compression = Uncompressed // until the file is packed
	}
	group, ctx := errgroup.WithContext(w.ctx)
	group.SetLimit(parallelRequests)
	for _, f := range files {
		lines := f.lines
		if len(lines) == 0 {
			continue
		}
		w.buffered -= len(lines)
		// With partitions, kept buffers would add up. One that a huge record has stretched is let go too.
		f.lines = nil
		if len(w.encoder.PartitionBy) == 0 && cap(lines) <= 2*bufferShare() {
			f.lines = lines[:0]
		}
		group.Go(func() error {
			segment, err := compress(compression, lines)
			if err != nil {
				return err
			}
			name := w.token.segment(f.stagedFile, f.Segments)
			f.Segments++
			f.Size += int64(len(segment))
			return w.store.Put(ctx, name, bytes.NewReader(segment), int64(len(segment)))
		})
	}
	return group.Wait()
}

// end makes files ready for the next barrier.
func (w *writer[T]) end(files []*openFile) error {
	store := w.stage
	if w.encoding.Packing != "" {
		store = w.pack
	}
	if err := store(files); err != nil {
		return err
	}
	for _, f := range files {
		delete(w.open, f.folder)
		if f.Segments > 0 {
			w.ready, w.spare = append(w.ready, f.stagedFile), f.lines
		}
	}
	return nil
}

// Flush has nothing to do, since nobody may see output before its commit.
func (w *writer[T]) Flush() error { return nil }

func (w *writer[T]) Prepare(barrier stream.Barrier) (prepared stream.Prepared, err error) {
	var due, growing []*openFile
	for _, f := range w.openFiles() {
		closesAnyway := barrier.Settle || f.written == 0
		if closesAnyway || w.isPassed(f) || time.Since(f.started) >= w.rollInterval {
			due = append(due, f)
		} else {
			growing = append(growing, f)
		}
	}
	if err := w.end(due); err != nil {
		return prepared, err
	}
	if err := w.stage(growing); err != nil {
		return prepared, err
	}
	var open []stagedFile
	for _, f := range growing {
		open = append(open, f.stagedFile)
	}
	w.token.Barrier++
	if w.byCheckpoint {
		w.nameAfter(barrier.Checkpoint)
	}
	prepared = stream.Prepared{Ready: w.tokens(w.ready, false), Open: w.tokens(open, true)}
	w.ready = nil
	return prepared, nil
}

func (w *writer[T]) tokens(files []stagedFile, open bool) [][]byte {
	t := w.token
	t.Files, t.Open = files, open
	if w.success != nil && !open {
		t.Progress = &w.progress
	}
	if len(files) == 0 && t.Progress == nil {
		return nil
	}
	data, _ := json.Marshal(t) // plain fields always encode
	return [][]byte{data}
}

func (w *writer[T]) Close() error {
	if !w.closed {
		w.closed = true
		openWriters.Add(-1)
	}
	return nil
}

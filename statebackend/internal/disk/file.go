package disk

import (
	"bufio"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// buffers spare a system call for each small block that Pebble writes.
var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 256<<10) }}

// writer is a new object, open for writing.
type writer struct {
	vfs.File
	fs     *FS
	link   *link
	buffer *bufio.Writer
	err    error
	// quiet hides errors from Pebble, which crashes on one at the end of a blob file. The file system
	// has failed by then, and refuses to upload the file.
	quiet bool
}

func newWriter(standIn vfs.File, fs *FS, l *link, quiet bool) *writer {
	buffer, _ := buffers.Get().(*bufio.Writer)
	buffer.Reset(l.object)
	return &writer{File: standIn, fs: fs, link: l, buffer: buffer, quiet: quiet}
}

// try runs a step unless one has failed, and returns what Pebble is to be told.
func (w *writer) try(step func() error) error {
	if w.err == nil {
		w.err = w.fs.ctx.Err()
		if w.err == nil {
			w.err = step()
		}
		w.err = w.fs.report(w.err)
	}
	if w.quiet {
		return nil
	}
	return w.err
}

func (w *writer) Write(p []byte) (int, error) {
	w.fs.written.Add(int64(len(p)))
	if err := w.try(func() error { _, err := w.buffer.Write(p); return err }); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *writer) Close() error {
	err := w.try(w.buffer.Flush)
	w.buffer.Reset(nil)
	buffers.Put(w.buffer)
	if w.err == nil {
		w.fs.mu.Lock()
		w.link.written = time.Now()
		w.fs.mu.Unlock()
	}
	w.fs.release(w.link)
	w.fs.cache.MakeRoom(0)
	_ = w.File.Close()
	return err
}

// reader is an object, open for reading.
type reader struct {
	vfs.File
	fs       *FS
	link     *link
	position int64
	// fetchedTo and fetched describe the last read from storage.
	fetchedTo, fetched atomic.Int64
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.ReadAt(p, r.position)
	r.position += int64(n)
	return n, err
}

func (r *reader) ReadAt(p []byte, off int64) (int, error) {
	size, _, _ := r.link.object.state()
	n := max(0, min(int64(len(p)), size-off))
	if n > 0 {
		ok, err := r.link.object.readLocal(p[:n], off)
		if err != nil {
			if source, _ := r.fs.origin(r.link); source != nil {
				r.link.object.drop() // the disk is only a cache
				err = nil
			}
		}
		if !ok && err == nil {
			err = r.fetch(p[:n], off, size)
		}
		if err != nil {
			return 0, r.fs.report(err)
		}
	}
	if n < int64(len(p)) {
		return int(n), io.EOF
	}
	return len(p), nil
}

const (
	// tailBytes at the end of a table hold its footer, and mostly its index and filter too.
	tailBytes    = 256 << 10
	maxReadAhead = 2 << 20
)

// fetch reads from storage. A round trip costs far more than its bytes, so it takes what is likely wanted next.
func (r *reader) fetch(p []byte, off, size int64) error {
	start, end := off, off+int64(len(p))
	if end > size-tailBytes {
		start, end = min(start, max(0, size-tailBytes)), size
	} else if last := r.fetchedTo.Load(); last > 0 && start <= last && last < end {
		end += min(2*r.fetched.Load(), maxReadAhead)
	}
	start, end = start/chunkBytes*chunkBytes, min(size, (end+chunkBytes-1)/chunkBytes*chunkBytes)
	r.fetchedTo.Store(end)
	r.fetched.Store(end - start)

	source, file := r.fs.origin(r.link)
	data := make([]byte, end-start)
	r.fs.lastFetch.Store(time.Now().UnixNano())
	if err := source.ReadAt(r.fs.ctx, file, data, start); err != nil {
		return err
	}
	r.fs.cache.fetched.Add(end - start)
	copy(p, data[off-start:])
	hasRoom := r.fs.cache.MakeRoom(end - start)
	if !hasRoom {
		return nil
	}
	return r.link.object.keep(data, start)
}

type sizedInfo struct {
	vfs.FileInfo
	size int64
}

func (i sizedInfo) Size() int64 { return i.size }

func (r *reader) Stat() (vfs.FileInfo, error) {
	info, err := r.File.Stat()
	size, _, _ := r.link.object.state()
	return sizedInfo{info, size}, err
}

func (r *reader) Close() error {
	r.fs.release(r.link)
	return r.File.Close()
}

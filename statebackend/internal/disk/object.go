package disk

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

// chunkBytes is the unit in which a file is copied from storage.
const chunkBytes = 32 << 10

// object is the contents of a file, of which the disk holds all, some chunks, or nothing.
type object struct {
	cache   *Cache
	onDisk  atomic.Int64
	lastUse atomic.Int64
	// downloading keeps two tasks from fetching the same file.
	downloading sync.Mutex

	// These are guarded by cache.mu. identity is empty until storage has the file, and is set under both locks.
	identity  string
	refs      int
	idleSince time.Time

	mu     sync.RWMutex
	size   int64
	path   string
	file   *os.File
	whole  bool
	chunks []bool
	// drops counts the losses of the local copy, so that a download notices one.
	drops int
}

func (o *object) grow(n int64) {
	o.onDisk.Add(n)
	o.cache.used.Add(n)
}

// open makes sure of a local file. The caller holds o.mu.
func (o *object) open() (err error) {
	if o.file != nil {
		return nil
	}
	flags := os.O_RDWR
	if o.path == "" {
		o.path = filepath.Join(o.cache.dir, fmt.Sprintf("%d.part", o.cache.serial.Add(1)))
		flags |= os.O_CREATE | os.O_TRUNC
	}
	o.file, err = os.OpenFile(o.path, flags, 0o600)
	return local(err)
}

// markWhole gives a whole copy the name under which a later process finds it. The caller holds o.mu.
func (o *object) markWhole() error {
	o.whole, o.chunks = true, nil
	path := filepath.Join(o.cache.dir, o.identity)
	if err := os.Rename(o.path, path); err != nil {
		return local(err)
	}
	o.path = path
	return nil
}

func (o *object) closeFile() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.file != nil {
		_ = o.file.Close() // nothing is buffered
		o.file = nil
	}
}

// drop removes the local copy.
func (o *object) drop() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.file != nil {
		_ = o.file.Close()
	}
	if o.path != "" {
		_ = os.Remove(o.path) // at worst the next process removes it
	}
	o.file, o.path, o.whole, o.chunks = nil, "", false, nil
	o.drops++
	o.grow(-o.onDisk.Load())
}

func (o *object) state() (size int64, whole bool, drops int) {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return o.size, o.whole, o.drops
}

// Write appends to a new file.
func (o *object) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n, err := o.file.Write(p)
	o.size += int64(n)
	o.grow(int64(n))
	return n, local(err)
}

// holds reports whether the disk has a range. The caller holds o.mu.
func (o *object) holds(off, end int64) bool {
	if o.chunks == nil {
		return o.whole
	}
	for chunk := off / chunkBytes; chunk*chunkBytes < end; chunk++ {
		if !o.chunks[chunk] {
			return false
		}
	}
	return true
}

// readLocal fills p if the disk has that range.
func (o *object) readLocal(p []byte, off int64) (ok bool, err error) {
	o.lastUse.Store(o.cache.serial.Add(1))
	o.mu.RLock()
	if o.file == nil {
		o.mu.RUnlock()
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.path != "" {
			err = o.open()
		}
	} else {
		defer o.mu.RUnlock()
	}
	if err != nil || !o.holds(off, off+int64(len(p))) {
		return false, err
	}
	_, err = o.file.ReadAt(p, off)
	return err == nil, local(err)
}

// keep stores whole chunks that came from storage.
func (o *object) keep(p []byte, off int64) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.whole {
		return nil
	}
	if err := o.open(); err != nil {
		return err
	}
	if _, err := o.file.WriteAt(p, off); err != nil {
		return local(err)
	}
	if o.chunks == nil {
		o.chunks = make([]bool, (o.size+chunkBytes-1)/chunkBytes)
	}
	for at := off; at < off+int64(len(p)); at += chunkBytes {
		if !o.chunks[at/chunkBytes] {
			o.chunks[at/chunkBytes] = true
			o.grow(min(chunkBytes, o.size-at))
		}
	}
	return nil
}

// finishDownload marks the copy whole, unless it was dropped while the download ran.
func (o *object) finishDownload(drops int) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.whole || o.drops != drops || o.chunks == nil {
		return nil
	}
	return o.markWhole()
}

// chunkWriter turns a download into calls of [object.keep].
type chunkWriter struct {
	object  *object
	off     int64
	pending []byte
}

func (w *chunkWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := int(min(int64(len(rest)), int64(cap(w.pending)-len(w.pending)), w.object.size-w.off-int64(len(w.pending))))
		if n == 0 {
			break // the file is too long, which the download reports
		}
		w.pending, rest = append(w.pending, rest[:n]...), rest[n:]
		if end := w.off + int64(len(w.pending)); len(w.pending) == cap(w.pending) || end == w.object.size {
			if err := w.object.keep(w.pending, w.off); err != nil {
				return 0, err
			}
			w.off, w.pending = end, w.pending[:0]
		}
	}
	w.object.cache.fetched.Add(int64(len(p)))
	return len(p), nil
}

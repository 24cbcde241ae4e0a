package disk

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/sstable/blob"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirstream/weir/checkpoint"
)

// CopySuffix names an object that holds a copy of one of Pebble's small files.
const CopySuffix = ".copy"

// IsObject reports whether a file of this name is kept on the disk and in storage, and not in memory.
func IsObject(name string) bool {
	ext := path.Ext(name)
	return ext == ".sst" || ext == CopySuffix || IsBlob(name)
}

// IsBlob reports whether a file of this name holds values that were separated from their keys.
func IsBlob(name string) bool { return path.Ext(name) == ".blob" }

// FS is the file system of one task's databases. An object has an empty stand-in in the embedded
// file system, so that folders list it.
type FS struct {
	*vfs.MemFS
	ctx   context.Context
	cache *Cache
	files *checkpoint.Files
	fail  func(error)
	// lastFetch is when a read last had to wait for storage, in Unix nanoseconds.
	lastFetch atomic.Int64
	calmUntil atomic.Int64
	written   atomic.Int64

	mu    sync.Mutex
	links map[string]*link
}

// link is one FS's claim on an object, under any number of names.
type link struct {
	object *object
	// uploading admits one upload at a time.
	uploading chan struct{}

	// The rest is guarded by FS.mu. users counts names and open files.
	users   int
	written time.Time // zero until the file is complete
	// source has the contents as file. It is nil until the upload.
	source *checkpoint.Files
	file   checkpoint.File
}

// NewFS returns an empty file system that uploads to files, which may be nil. Once ctx ends, its
// objects can be neither fetched nor written. It tells fail of errors that trying again cannot mend.
func (c *Cache) NewFS(ctx context.Context, files *checkpoint.Files, fail func(error)) *FS {
	return &FS{MemFS: vfs.NewMem(), ctx: ctx, cache: c, files: files, fail: fail, links: map[string]*link{}}
}

// Attach gives a name to a file in storage, without reading it.
func (f *FS) Attach(name string, source *checkpoint.Files, file checkpoint.File) error {
	standIn, err := f.MemFS.Create(name, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	if source == f.files {
		source.Hold(file.Name)
	}
	object := f.cache.acquire(source, file)
	f.name(name, &link{object: object, uploading: make(chan struct{}, 1), written: time.Now(), source: source, file: file})
	return standIn.Close()
}

// name points name at l, which may be nil, and gives up what it pointed at before.
func (f *FS) name(name string, l *link) {
	f.mu.Lock()
	old := f.links[name]
	delete(f.links, name)
	if l != nil {
		l.users++
		f.links[name] = l
	}
	f.mu.Unlock()
	if old != nil {
		f.release(old)
	}
}

// use returns the link of a name, which the caller must release, or nil.
func (f *FS) use(name string) *link {
	f.mu.Lock()
	defer f.mu.Unlock()
	l := f.links[name]
	if l != nil {
		l.users++
	}
	return l
}

func (f *FS) release(l *link) {
	f.mu.Lock()
	l.users--
	last := l.users == 0
	f.mu.Unlock()
	if !last {
		return
	}
	// After the attempt's end, the next one wants the copy, and a checkpoint may yet name the file.
	ended := f.ctx.Err() != nil
	if !ended && l.source != nil && l.source == f.files {
		f.files.Release(l.file.Name)
	}
	f.cache.release(l.object, ended)
}

// Create implements [vfs.FS].
func (f *FS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if category == "pebble-compaction" && f.Calmed() {
		return nil, errCalm
	}
	standIn, err := f.MemFS.Create(name, category)
	if err != nil || !IsObject(name) {
		return standIn, err
	}
	o := &object{cache: f.cache, refs: 1, whole: true}
	o.lastUse.Store(f.cache.serial.Add(1))
	l := &link{object: o, uploading: make(chan struct{}, 1), users: 1}
	f.name(name, l)
	if err := o.open(); err != nil {
		f.release(l)
		_ = standIn.Close()
		_ = f.Remove(name)
		return nil, f.report(err)
	}
	return newWriter(standIn, f, l, IsBlob(name)), nil
}

// Open implements [vfs.FS].
func (f *FS) Open(name string, _ ...vfs.OpenOption) (vfs.File, error) {
	if IsBlob(name) {
		if err := f.checkBlobFooter(name); err != nil {
			return nil, err
		}
	}
	return f.open(name)
}

func (f *FS) open(name string) (vfs.File, error) {
	standIn, err := f.MemFS.Open(name)
	if err != nil || !IsObject(name) {
		return standIn, err
	}
	l := f.use(name)
	if l == nil {
		_ = standIn.Close()
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return &reader{File: standIn, fs: f, link: l}, nil
}

// checkBlobFooter keeps a damaged footer from Pebble, which panics while it tries to report one.
func (f *FS) checkBlobFooter(name string) error {
	file, err := f.open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return err
	}
	_, err = blob.NewFileReader(f.ctx, readable, blob.FileReaderOptions{})
	if pebble.IsCorruptionError(err) {
		err = f.Diagnose(name, err)
		f.fail(err)
	}
	return err
}

// Stat implements [vfs.FS]. It never asks storage.
func (f *FS) Stat(name string) (vfs.FileInfo, error) {
	file, err := f.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Stat()
}

// Link implements [vfs.FS].
func (f *FS) Link(oldName, newName string) error {
	if err := f.MemFS.Link(oldName, newName); err != nil {
		return err
	}
	if l := f.use(oldName); l != nil {
		f.name(newName, l)
		f.release(l)
	}
	return nil
}

// Remove implements [vfs.FS].
func (f *FS) Remove(name string) error {
	f.name(name, nil)
	return f.MemFS.Remove(name)
}

// RemoveAll implements [vfs.FS].
func (f *FS) RemoveAll(dir string) error {
	f.name(dir, nil)
	for _, name := range f.Objects(dir + "/") {
		f.name(name, nil)
	}
	return f.MemFS.RemoveAll(dir)
}

// Objects returns the names of objects that start with prefix, in order.
func (f *FS) Objects(prefix string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.links)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// Size adds up the objects whose names have this prefix and suffix. One that tablets share counts once.
func (f *FS) Size(prefix, suffix string) (total int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	counted := map[*object]bool{}
	for name, l := range f.links {
		if strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) && !counted[l.object] {
			counted[l.object] = true
			size, _, _ := l.object.state()
			total += size
		}
	}
	return total
}

// Written counts the bytes written to objects.
func (f *FS) Written() int64 { return f.written.Load() }

// Close gives up all objects. The file system's context must have ended.
func (f *FS) Close() {
	for _, name := range f.Objects("") {
		f.name(name, nil)
	}
}

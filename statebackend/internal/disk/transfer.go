package disk

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Lasting reports whether err is damage or a failure of the local disk, which trying again does not mend.
func Lasting(err error) bool {
	failure, ok := errors.AsType[*control.Failure](err)
	isDamaged := ok && failure.Reason == control.ReasonDamagedState
	return isDamaged || errors.As(err, new(localError))
}

// report passes on an error that Pebble is about to get.
func (f *FS) report(err error) error {
	if err == nil {
		return nil
	}
	if Lasting(err) {
		f.fail(err)
	}
	// Pebble repeats a failed flush or compaction at once.
	time.Sleep(time.Millisecond)
	return err
}

func (f *FS) origin(l *link) (*checkpoint.Files, checkpoint.File) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return l.source, l.file
}

// Fetching reports whether a read has had to wait for storage in the last seconds.
func (f *FS) Fetching() bool {
	last := f.lastFetch.Load()
	return last != 0 && time.Since(time.Unix(0, last)) < 2*time.Second
}

// FetchTail gets the end of an object, which every first read of it needs.
func (f *FS) FetchTail(name string) error {
	l := f.use(name)
	if l == nil {
		return nil
	}
	defer f.release(l)
	size, _, _ := l.object.state()
	_, err := (&reader{fs: f, link: l}).ReadAt(make([]byte, min(size, 1)), max(0, size-1))
	return err
}

// Download copies a whole object to the disk and checks it. It does nothing if the object is gone,
// or would push out another that is in use.
func (f *FS) Download(name string) error {
	l := f.use(name)
	if l == nil {
		return nil
	}
	defer f.release(l)
	l.object.downloading.Lock()
	defer l.object.downloading.Unlock()
	size, whole, drops := l.object.state()
	hasRoom := !whole && f.cache.makeRoom(size-l.object.onDisk.Load(), false)
	if !hasRoom {
		return nil
	}
	source, file := f.origin(l)
	if err := source.Download(f.ctx, file, &chunkWriter{object: l.object, pending: make([]byte, 0, 8*chunkBytes)}); err != nil {
		l.object.drop()
		return err
	}
	return l.object.finishDownload(drops)
}

// ReadChecked returns the contents of a small attached object that has no checksums of its own.
func (f *FS) ReadChecked(name string) ([]byte, error) {
	l := f.use(name)
	defer f.release(l)
	source, file := f.origin(l)
	data := make([]byte, file.Size)
	if ok, _ := l.object.readLocal(data, 0); ok && crc32.Checksum(data, castagnoli) == file.Checksum {
		return data, nil
	}
	l.object.drop()
	_, _, drops := l.object.state()
	if err := source.ReadAt(f.ctx, file, data, 0); err != nil {
		return nil, err
	}
	if err := l.object.keep(data, 0); err != nil {
		return nil, err
	}
	return data, l.object.finishDownload(drops)
}

// Upload makes sure that storage has an object, and returns the file there.
func (f *FS) Upload(ctx context.Context, name string) (checkpoint.File, error) {
	l := f.use(name)
	if l == nil {
		return checkpoint.File{}, fmt.Errorf("state file %s is no longer in use", name)
	}
	defer f.release(l)
	select {
	case l.uploading <- struct{}{}:
		defer func() { <-l.uploading }()
	case <-ctx.Done():
		return checkpoint.File{}, ctx.Err()
	}
	if f.ctx.Err() != nil { // the file may be incomplete
		return checkpoint.File{}, context.Cause(f.ctx)
	}
	if source, file := f.origin(l); source == f.files {
		if f.files.Lost(file) {
			return file, f.files.Replace(ctx, file, &reader{fs: f, link: l})
		}
		return file, nil
	}
	size, _, _ := l.object.state()
	file, err := f.files.Upload(ctx, path.Ext(name), &reader{fs: f, link: l}, size)
	if err != nil {
		return file, err
	}
	f.mu.Lock()
	l.source, l.file = f.files, file
	f.mu.Unlock()
	err = f.cache.adopt(l.object, f.files, file)
	f.cache.MakeRoom(0)
	return file, f.report(err)
}

// Unsent returns the objects under prefix that were completed before a time, and that storage lacks.
func (f *FS) Unsent(prefix string, before time.Time) (names []string) {
	for _, name := range f.Objects(prefix) {
		f.mu.Lock()
		l := f.links[name]
		isUnsent := l != nil && l.source != f.files
		if isUnsent && !l.written.IsZero() && l.written.Before(before) {
			names = append(names, name)
		}
		f.mu.Unlock()
	}
	return names
}

// Diagnose says what is wrong with an object in which Pebble found damage: the file in storage,
// or only the local copy, which it then drops so that the next attempt fetches it anew.
func (f *FS) Diagnose(name string, cause error) error {
	l := f.use(name)
	if l == nil {
		return fmt.Errorf("state file %s is damaged (%s)", name, cause.Error())
	}
	defer f.release(l)
	source, file := f.origin(l)
	if source == nil {
		return fmt.Errorf("local state file %s is damaged (%s); a restart recovers from the last checkpoint", name, cause.Error())
	}
	l.object.drop()
	if err := source.Download(f.ctx, file, io.Discard); err != nil {
		return err
	}
	return fmt.Errorf("the local copy of state file %s was damaged (%s); a restart fetches it again", file.Name, cause.Error())
}

// DiagnoseBlobs is [FS.Diagnose] for damage in some blob file, of which Pebble does not say which it is.
func (f *FS) DiagnoseBlobs(cause error) error {
	for _, name := range f.Objects("") {
		if IsBlob(name) && !f.intact(name) {
			if err := f.Diagnose(name, cause); Lasting(err) {
				return err
			}
		}
	}
	return fmt.Errorf("the local copy of a state file was damaged (%s); a restart recovers from the last checkpoint", cause.Error())
}

// intact reports whether the disk has all of an object, with the checksum that storage has for it.
func (f *FS) intact(name string) bool {
	l := f.use(name)
	if l == nil {
		return true
	}
	defer f.release(l)
	_, file := f.origin(l)
	sum := crc32.New(castagnoli)
	if _, whole, _ := l.object.state(); !whole {
		return false
	}
	_, err := io.Copy(sum, &reader{fs: f, link: l})
	return err == nil && sum.Sum32() == file.Checksum
}

// errCalm ends a compaction at its next file.
var errCalm = errors.New("compactions are put off")

// Calm refuses new files to compactions for a while, so that running ones are given up.
func (f *FS) Calm(d time.Duration) { f.calmUntil.Store(time.Now().Add(d).UnixNano()) }

// Calmed reports whether that while lasts.
func (f *FS) Calmed() bool { return time.Now().UnixNano() < f.calmUntil.Load() }

package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weirstream/weir/internal/objstore"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Files is one worker's access to the state files of a folder during one attempt.
// Its calls try again for a while when storage is unavailable.
type Files struct {
	folder   *Folder
	attempt  uint64
	worker   int
	uploaded atomic.Int64

	mu   sync.Mutex
	next uint64
	held map[string]int
}

// Usage tells cleanup which files a worker still needs.
type Usage struct {
	Worker int `json:"worker"`
	// Next is the number of the worker's next upload. Uploads from that one on are spared.
	Next uint64   `json:"next"`
	Held []string `json:"held,omitempty"`
}

// Files returns the access of one worker in one attempt; ask only once for each.
// A caller that only reads passes zero for both.
func (f *Folder) Files(attempt uint64, worker int) *Files {
	return &Files{folder: f, attempt: attempt, worker: worker, held: map[string]int{}}
}

// ID identifies the folder. Together with a file's name and checksum, it is a key for local caches.
func (f *Files) ID() string { return f.folder.URL() }

// Upload stores the first size bytes of r under a new name that ends in suffix, such as ".sst".
// The file starts out held once.
func (f *Files) Upload(ctx context.Context, suffix string, r io.ReaderAt, size int64) (File, error) {
	if err := f.folder.checkSize(size); err != nil {
		return File{}, err
	}
	sum, err := checksumOf(r, size)
	if err != nil {
		return File{}, err
	}
	f.mu.Lock()
	name := uploadName(f.attempt, f.worker, f.next, suffix)
	f.next++
	f.held[name] = 1
	f.mu.Unlock()
	if err := f.put(ctx, name, r, size); err != nil {
		f.Release(name)
		return File{}, err
	}
	return File{Name: name, Size: size, Checksum: sum}, nil
}

func checksumOf(r io.ReaderAt, size int64) (uint32, error) {
	sum := crc32.New(castagnoli)
	if _, err := io.CopyN(sum, io.NewSectionReader(r, 0, size), size); err != nil {
		return 0, fmt.Errorf("cannot read the %d bytes of a state file to upload: %w", size, err)
	}
	return sum.Sum32(), nil
}

func (f *Files) put(ctx context.Context, name string, r io.ReaderAt, size int64) error {
	err := retry(ctx, writeTries, func() error { return f.folder.store.Put(ctx, name, r, size) })
	if err == nil {
		f.uploaded.Add(size)
	}
	return err
}

// ReadAt fills p from offset off of file. The range must lie within the file. It checks the
// checksum only when p takes the whole file; a part must carry its own.
func (f *Files) ReadAt(ctx context.Context, file File, p []byte, off int64) error {
	length := int64(len(p))
	if off < 0 || off+length > file.Size {
		return f.folder.damaged(file.Name, fmt.Sprintf("has %d bytes, but %d are wanted at offset %d", file.Size, length, off))
	}
	err := retry(ctx, readTries, func() error {
		body, err := f.folder.store.Get(ctx, file.Name, off, length)
		if err != nil {
			return err
		}
		defer body.Close()
		_, err = io.ReadFull(body, p)
		return err
	})
	switch {
	case errors.Is(err, objstore.ErrNotFound):
		return f.folder.missing(file.Name)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return f.folder.damaged(file.Name, fmt.Sprintf("is shorter than its %d bytes", file.Size))
	case err == nil && length == file.Size:
		return f.folder.verify(file, length, crc32.Checksum(p, castagnoli))
	}
	return err
}

// Download writes the whole of file to w. After an error, what w got must be thrown away.
func (f *Files) Download(ctx context.Context, file File, w io.Writer) error {
	return f.folder.download(ctx, file, w)
}

func (f *Folder) download(ctx context.Context, file File, w io.Writer) error {
	sum := crc32.New(castagnoli)
	var size int64
	err := retry(ctx, readTries, func() error {
		body, err := f.store.Get(ctx, file.Name, size, objstore.ToEnd)
		if errors.Is(err, objstore.ErrNotFound) {
			return f.missing(file.Name)
		}
		if err != nil {
			return err
		}
		defer body.Close()
		n, err := io.Copy(io.MultiWriter(w, sum), body)
		size += n
		return err
	})
	if err != nil {
		return err
	}
	return f.verify(file, size, sum.Sum32())
}

func (f *Folder) verify(file File, size int64, checksum uint32) error {
	switch {
	case size != file.Size:
		return f.damaged(file.Name, fmt.Sprintf("has %d bytes instead of %d", size, file.Size))
	case checksum != file.Checksum:
		return f.damaged(file.Name, "does not match its checksum")
	}
	return nil
}

// Hold spares a file from cleanup until as many calls of [Files.Release]. A file that no task
// holds lasts only while a retained checkpoint names it, so hold a restored file before the
// first acknowledgement, and never hold again what was let go.
func (f *Files) Hold(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.held[name]++
}

// Release undoes one [Files.Hold], or the hold of [Files.Upload].
func (f *Files) Release(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.held[name]--
	if f.held[name] <= 0 {
		delete(f.held, name)
	}
}

// Usage returns what the worker needs now. It goes to the lead with each acknowledgement.
func (f *Files) Usage() Usage {
	f.mu.Lock()
	defer f.mu.Unlock()
	return Usage{Worker: f.worker, Next: f.next, Held: slices.Sorted(maps.Keys(f.held))}
}

// UploadedBytes counts all finished uploads.
func (f *Files) UploadedBytes() int64 { return f.uploaded.Load() }

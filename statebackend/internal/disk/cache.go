// Package disk makes the local disk a cache of the state files in storage.
//
// Pebble works on an [FS], whose names and small files are in memory. Each table or blob file is
// an object that may be on the disk, in storage, or both. A local copy is dropped only if storage
// has the file, and is reused only under the same storage name and checksum. Nothing is synced:
// every block of a file carries a checksum.
//
// Everything here is safe for concurrent use.
package disk

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/checkpoint"
)

// wholeSuffix marks a whole copy of a file in storage. Only those outlive the process.
const wholeSuffix = ".whole"

// Cache is the local files of one worker.
type Cache struct {
	dir   string
	bound int64
	used  atomic.Int64
	// serial numbers files, and orders their uses.
	serial  atomic.Int64
	fetched atomic.Int64

	mu sync.Mutex
	// stored holds the objects that storage has too, by identity.
	stored map[string]*object
}

// Open takes over dir, with what an earlier process left there. A bound of zero means none.
func Open(dir string, bound int64) (*Cache, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	c := &Cache{dir: dir, bound: bound, stored: map[string]*object{}}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := entry.Info()
		if err != nil || filepath.Ext(path) != wholeSuffix {
			if err := os.Remove(path); err != nil {
				return nil, err
			}
			continue
		}
		o := &object{cache: c, identity: entry.Name(), path: path, size: info.Size(), whole: true, idleSince: time.Now()}
		o.grow(o.size)
		c.stored[o.identity] = o
	}
	return c, nil
}

func identity(files *checkpoint.Files, file checkpoint.File) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %d", files.ID(), file.Name, file.Size, file.Checksum))
	return fmt.Sprintf("%x%s", sum[:16], wholeSuffix)
}

// Used returns the bytes on the disk.
func (c *Cache) Used() int64 { return c.used.Load() }

// Fetched counts the bytes read from storage.
func (c *Cache) Fetched() int64 { return c.fetched.Load() }

// target is the use that the cache keeps to, which leaves room for files that are being written.
func (c *Cache) target() int64 { return c.bound / 4 * 3 }

// Crowded reports whether files should be uploaded now, so that their local copies can go.
func (c *Cache) Crowded() bool { return c.bound > 0 && c.Used() > c.bound/2 }

// acquire returns the object of a file in storage, with one more reference.
func (c *Cache) acquire(files *checkpoint.Files, file checkpoint.File) *object {
	id := identity(files, file)
	c.mu.Lock()
	defer c.mu.Unlock()
	o := c.stored[id]
	if o != nil && o.size != file.Size { // cut short by a crash of the node
		o.drop()
		o = nil
	}
	if o == nil {
		o = &object{cache: c, identity: id, size: file.Size}
		c.stored[id] = o
	}
	o.refs++
	return o
}

// adopt notes that storage now has o.
func (c *Cache) adopt(o *object, files *checkpoint.Files, file checkpoint.File) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if o.identity != "" {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.identity = identity(files, file)
	c.stored[o.identity] = o
	return o.markWhole()
}

// release gives up a reference. With keep, the local copy stays for a later attempt.
func (c *Cache) release(o *object, keep bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	o.refs--
	if o.refs > 0 {
		return
	}
	if keep && o.identity != "" {
		o.idleSince = time.Now()
		o.closeFile()
		return
	}
	delete(c.stored, o.identity)
	o.drop()
}

// Prune removes the copies that nothing has referred to since the given time.
func (c *Cache) Prune(since time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, o := range c.stored {
		if o.refs == 0 && o.idleSince.Before(since) {
			delete(c.stored, id)
			o.drop()
		}
	}
}

// MakeRoom drops copies, the least recently read first, until n more bytes fit. It reports whether they do.
func (c *Cache) MakeRoom(n int64) bool { return c.makeRoom(n, true) }

func (c *Cache) makeRoom(n int64, dropReferenced bool) bool {
	fits := func() bool { return c.bound == 0 || c.Used()+n <= c.target() }
	if fits() {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	type candidate struct {
		*object
		lastUse int64
	}
	var candidates []candidate
	for _, o := range c.stored {
		switch {
		case o.onDisk.Load() == 0:
		case o.refs == 0:
			candidates = append(candidates, candidate{o, -1})
		case dropReferenced:
			candidates = append(candidates, candidate{o, o.lastUse.Load()})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.lastUse, b.lastUse) })
	for _, o := range candidates {
		if fits() {
			break
		}
		o.drop()
	}
	return fits()
}

// localError is a failure of the local disk, as opposed to one of storage.
type localError struct{ error }

func (e localError) Unwrap() error { return e.error }

func local(err error) error {
	if err == nil || errors.As(err, new(localError)) {
		return err
	}
	return localError{fmt.Errorf("the local state directory cannot be used: %w; give the worker more local storage, or bound what it keeps there", err)}
}

// FileBytes returns a size for new files that lets the cache hold many of them.
func (c *Cache) FileBytes() int64 {
	const usual, least = 16 << 20, 256 << 10
	if c.bound == 0 {
		return usual
	}
	return min(usual, max(least, c.bound/32))
}

// Package objstore keeps named bytes in a local folder, in an S3 bucket, in memory, or in a [Backend] that a
// package of its own has registered.
//
// An object is whole or absent: no reader sees part of a write. Names are slash-separated
// paths below the store's root, and no name can leave that root.
//
// A [Store] is safe for concurrent use, and needs no closing.
package objstore

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"strings"
	"time"
)

var (
	// ErrNotFound matches the error for a missing object. A missing bucket is another error.
	ErrNotFound = fs.ErrNotExist
	// ErrConflict matches the error of a [Store.Swap] that found another version.
	ErrConflict = errors.New("another writer changed it")
	// ErrCreateOnly matches the error of a [Store.Swap] from any version but [Absent], where the store has no such call.
	ErrCreateOnly = errors.New("this storage can create a name once, but cannot replace it on a condition")
	// ErrUnavailable matches failures that may pass by themselves, such as a lost connection.
	// A server that is throttling has been waited for already.
	ErrUnavailable = errors.New("storage is unavailable")
)

// ToEnd is the length that makes [Store.Get] read the rest of an object.
const ToEnd = -1

// UnfinishedPrefix starts the base name of a file that is still being written.
const UnfinishedPrefix = ".unfinished-"

// Info describes an object.
type Info struct {
	Name     string
	Size     int64
	Modified time.Time
	// Versioned means that the bucket keeps the object when it is replaced or deleted. Only [Store.Stat] sets it.
	Versioned bool
}

// Version identifies the content of an object for [Store.Swap].
type Version string

// Absent is the version of an object that does not exist.
const Absent Version = ""

// A Store holds the objects below one URL. Its errors name the object's whole URL.
type Store interface {
	// URL is the store's root, without a final slash. That of a local folder is its absolute path.
	URL() string
	// Put writes the first size bytes of r durably, replacing any object of that name.
	Put(ctx context.Context, name string, r io.ReaderAt, size int64) error
	// Get reads up to length bytes from offset. A range past the object's end is cut short.
	Get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error)
	Stat(ctx context.Context, name string) (Info, error)
	// List yields the objects whose names start with prefix, at any depth, in byte order.
	// It ends after an error. A store that can move also shows unfinished writes, under a base name
	// that starts with [UnfinishedPrefix], so that what a crash left can be deleted.
	List(ctx context.Context, prefix string) iter.Seq2[Info, error]
	// Delete removes objects. A missing one is no error.
	Delete(ctx context.Context, names ...string) error
	// Copy puts the object fromName of another store, or of this one, under name.
	// Between stores on the [SameServer], the bytes stay there if the server allows it.
	Copy(ctx context.Context, name string, from Store, fromName string) error
	// CanMove reports whether the store is a file system, and so has Move.
	CanMove() bool
	// Move gives an object another name in one step, replacing any object of that name.
	Move(ctx context.Context, from, to string) error
	// Load reads a small object together with its version.
	Load(ctx context.Context, name string) ([]byte, Version, error)
	// Swap writes data only if the object is at version old. After any error, [ErrConflict] included,
	// the write may have happened all the same: a request whose reply is lost is sent again.
	Swap(ctx context.Context, name string, old Version, data []byte) (Version, error)
}

// Join returns the URL of name below url.
func Join(url, name string) string {
	if strings.HasSuffix(url, "/") {
		return url + name
	}
	return url + "/" + name
}

// ValidName reports whether name is a relative path without empty, "." or ".." elements.
func ValidName(name string) bool {
	return name != "." && fs.ValidPath(name) && !strings.ContainsRune(name, 0)
}

package objstore

import (
	"context"
	"io"
)

// A Backend is one kind of storage, with the duties of a [Store]. It is given only valid names, and never
// asked for no bytes. Its errors need not name the object.
type Backend interface {
	URL() string
	// Write fails unless r holds size bytes, and passes on an error of r. It may read r again if that is an [io.ReaderAt].
	Write(ctx context.Context, name string, r io.Reader, size int64) error
	Get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error)
	Stat(ctx context.Context, name string) (Info, error)
	List(ctx context.Context, prefix string, yield func(Info) bool) error
	Delete(ctx context.Context, names []string) error
	Load(ctx context.Context, name string) ([]byte, Version, error)
	Swap(ctx context.Context, name string, old Version, data []byte) (Version, error)
}

// A Copier is a backend whose server copies objects by itself.
type Copier interface {
	SharesServerWith(other Backend) bool
	// CopyFrom is given only a backend that shares the server. After [errors.ErrUnsupported] the object is downloaded.
	CopyFrom(ctx context.Context, name string, from Backend, object Info) error
}

// A Mover is a backend that has [Store.Move].
type Mover interface {
	Move(ctx context.Context, from, to string) error
}

// paced is a backend with a [Pacer].
type paced interface {
	Patiently(ctx context.Context, request func() error) error
}

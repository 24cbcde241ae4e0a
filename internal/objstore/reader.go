package objstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// ErrPastEnd is a [Fetcher]'s answer for a range that starts after the object's last byte.
var ErrPastEnd = errors.New("the range starts past the end")

// A Range is the bytes from Start up to End, which is left out and may be [ToEnd].
type Range struct{ Start, End int64 }

// Header returns the value of HTTP's Range, which is empty for a whole object.
func (r Range) Header() string {
	switch {
	case r.End != ToEnd:
		return fmt.Sprintf("bytes=%d-%d", r.Start, r.End-1)
	case r.Start > 0:
		return fmt.Sprintf("bytes=%d-", r.Start)
	}
	return ""
}

// A Fetcher is a backend that reads over connections which may break.
type Fetcher interface {
	URL() string
	// Fetch opens a range that is not empty, and says which version of the object it is of.
	Fetch(ctx context.Context, name string, part Range) (io.ReadCloser, Version, error)
}

// ReadRange is a [Fetcher]'s [Backend.Get].
func ReadRange(ctx context.Context, from Fetcher, name string, offset, length int64) (io.ReadCloser, error) {
	r := &objectReader{ctx: ctx, from: from, name: name, left: Range{offset, ToEnd}}
	if length > 0 && offset+length > 0 {
		r.left.End = offset + length
	}
	if err := r.open(); err != nil {
		return nil, err
	}
	return r, nil
}

// ReadWhole is a [Fetcher]'s [Backend.Load].
func ReadWhole(ctx context.Context, from Fetcher, name string) ([]byte, Version, error) {
	r := &objectReader{ctx: ctx, from: from, name: name, left: Range{End: ToEnd}}
	if err := r.open(); err != nil {
		return nil, Absent, err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	return data, r.version, err
}

// An objectReader reads a range of one version of an object. When its connection breaks,
// as it does under a reader that pauses for long, it goes on over another.
type objectReader struct {
	ctx     context.Context
	from    Fetcher
	name    string
	left    Range
	version Version
	body    io.ReadCloser
}

func (r *objectReader) open() error {
	r.body = http.NoBody
	if r.left.Start == r.left.End {
		return nil
	}
	body, version, err := r.from.Fetch(r.ctx, r.name, r.left)
	resuming := r.version != Absent
	switch {
	case errors.Is(err, ErrPastEnd) && resuming:
		return ErrConflict
	case errors.Is(err, ErrPastEnd):
		return nil
	case err != nil:
		return err
	case resuming && version != r.version:
		return errors.Join(ErrConflict, body.Close())
	}
	r.body, r.version = body, version
	return nil
}

func (r *objectReader) Read(p []byte) (int, error) {
	for try := 1; ; try++ {
		n, err := r.body.Read(p)
		r.left.Start += int64(n)
		if err == nil || errors.Is(err, io.EOF) {
			return n, err
		}
		if n > 0 {
			return n, nil // the body reports its error again on the next call
		}
		_ = r.body.Close() // it is broken already
		switch {
		case r.ctx.Err() != nil:
			err = r.ctx.Err()
		case try < RequestTries:
			err = r.open()
		default:
			err = Unavailable(fmt.Sprintf("the transfer keeps breaking off (%v)", err))
		}
		if err != nil {
			r.body = brokenBody{err}
			return 0, fmt.Errorf("cannot read %s: %w", Join(r.from.URL(), r.name), err)
		}
	}
}

func (r *objectReader) Close() error { return r.body.Close() }

// A brokenBody keeps a failed read from passing for the end of the object.
type brokenBody struct{ err error }

func (b brokenBody) Read([]byte) (int, error) { return 0, b.err }
func (brokenBody) Close() error               { return nil }

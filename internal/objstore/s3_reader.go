package objstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/minio/minio-go/v7"
)

// An objectReader reads a range of one version of an object. When its connection breaks,
// as it does under a reader that pauses for long, it goes on over another.
type objectReader struct {
	ctx         context.Context
	bucket      *bucket
	name        string
	offset, end int64
	etag        string
	body        io.ReadCloser
}

func (r *objectReader) open() error {
	r.body = http.NoBody
	var options minio.GetObjectOptions
	switch {
	case r.end == r.offset:
		return nil
	case r.end != ToEnd:
		options.Set("Range", fmt.Sprintf("bytes=%d-%d", r.offset, r.end-1))
	case r.offset > 0:
		options.Set("Range", fmt.Sprintf("bytes=%d-", r.offset))
	}
	var (
		body    io.ReadCloser
		object  minio.ObjectInfo
		pastEnd bool
	)
	err := r.bucket.patiently(r.ctx, func() (err error) {
		body, object, _, err = r.bucket.client.GetObject(r.ctx, r.bucket.name, r.bucket.prefix+r.name, options)
		pastEnd = minio.ToErrorResponse(err).StatusCode == http.StatusRequestedRangeNotSatisfiable
		return err
	})
	switch {
	case pastEnd && r.etag != "":
		return ErrConflict
	case pastEnd:
		return nil
	case err != nil:
		return err
	}
	if r.etag != "" && r.etag != object.ETag {
		return errors.Join(ErrConflict, body.Close())
	}
	r.body, r.etag = body, object.ETag
	return nil
}

func (r *objectReader) Read(p []byte) (int, error) {
	for try := 1; ; try++ {
		n, err := r.body.Read(p)
		r.offset += int64(n)
		if err == nil || errors.Is(err, io.EOF) {
			return n, err
		}
		if n > 0 {
			return n, nil // the body reports its error again on the next call
		}
		_ = r.body.Close() // it is broken already
		if err = r.bucket.explain(r.ctx, err); try < requestTries {
			err = r.open()
		}
		if err != nil {
			r.body = brokenBody{err}
			return 0, store{r.bucket}.wrap("read", r.name, err)
		}
	}
}

func (r *objectReader) Close() error { return r.body.Close() }

// A brokenBody keeps a failed read from passing for the end of the object.
type brokenBody struct{ err error }

func (b brokenBody) Read([]byte) (int, error) { return 0, b.err }
func (brokenBody) Close() error               { return nil }

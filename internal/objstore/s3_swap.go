package objstore

import (
	"bytes"
	"context"
	"errors"
	"net/http"

	"github.com/minio/minio-go/v7"
)

// Swap sends the ETag in quotes, as HTTP asks. Ceph and DigitalOcean Spaces then refuse even the right one. Only a
// server that has done so gets it bare, since another might ignore a header that it finds malformed.
func (b *bucket) Swap(ctx context.Context, name string, old Version, data []byte) (Version, error) {
	if old == Absent {
		return b.create(ctx, name, data)
	}
	bare := b.bareETags.Load()
	version, refused, err := b.putIf(ctx, name, old, bare, data)
	if !refused || bare {
		return version, err
	}
	switch current, headErr := b.head(ctx, name); {
	case errors.Is(headErr, ErrUnavailable):
		return Absent, headErr
	case headErr != nil || Version(current.ETag) != old:
		return Absent, err
	}
	version, _, err = b.putIf(ctx, name, old, true, data)
	if err == nil {
		b.bareETags.Store(true)
	}
	return version, err
}

// create asks as Alibaba's OSS wants it asked once the server has said that it lacks If-None-Match.
// A server that knows neither way would overwrite, which a job's probe of its storage finds.
func (b *bucket) create(ctx context.Context, name string, data []byte) (Version, error) {
	if !b.forbidsOverwrite.Load() {
		var options minio.PutObjectOptions
		options.SetMatchETagExcept("*")
		version, _, err := b.putWith(ctx, name, options, data)
		if !errors.Is(err, ErrCreateOnly) {
			return version, err
		}
		b.forbidsOverwrite.Store(true)
	}
	version, _, err := b.putWith(context.WithValue(ctx, forbidOverwrite{}, true), name, minio.PutObjectOptions{}, data)
	return version, err
}

// putIf also reports whether the server found the condition false.
func (b *bucket) putIf(ctx context.Context, name string, old Version, bare bool, data []byte) (Version, bool, error) {
	var options minio.PutObjectOptions
	options.SetMatchETag(string(old))
	if bare {
		options.Header()["If-Match"][0] = string(old) // the client has no option for it, but shares this slice
	}
	return b.putWith(ctx, name, options, data)
}

func (b *bucket) putWith(
	ctx context.Context, name string, options minio.PutObjectOptions, data []byte,
) (_ Version, refused bool, err error) {
	options.DisableMultipart, options.SendContentMd5 = true, true
	var written minio.UploadInfo
	err = b.patiently(ctx, func() (err error) {
		body := bytes.NewReader(data)
		written, err = b.client.Client.PutObject(ctx, b.name, b.prefix+name, body, body.Size(), options)
		code := minio.ToErrorResponse(err).Code
		refused = code == minio.PreconditionFailed
		if code == minio.NotImplemented {
			return ErrCreateOnly
		}
		return err
	})
	if errors.Is(err, ErrNotFound) {
		err = ErrConflict // Amazon's answer to If-Match on a missing key
	}
	return Version(written.ETag), refused, err
}

// forbidOverwrite marks the context of a request that needs OSS's header, for which the client has no option.
type forbidOverwrite struct{}

type ossTransport struct{ http.RoundTripper }

func (t ossTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Context().Value(forbidOverwrite{}) != nil {
		r = r.Clone(r.Context())
		r.Header.Set("X-Oss-Forbid-Overwrite", "true")
	}
	return t.RoundTripper.RoundTrip(r)
}

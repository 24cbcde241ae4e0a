package objstore

import (
	"bytes"
	"context"
	"errors"

	"github.com/minio/minio-go/v7"
)

// swap sends the ETag in quotes, as HTTP asks. Ceph and DigitalOcean Spaces then refuse even the right one. Only a
// server that has done so gets it bare, since another might ignore a header that it finds malformed.
func (b *bucket) swap(ctx context.Context, name string, old Version, data []byte) (Version, error) {
	bare := b.bareETags.Load()
	version, refused, err := b.putIf(ctx, name, old, bare, data)
	if !refused || bare || old == Absent {
		return version, err
	}
	switch current, headErr := b.head(ctx, name); {
	case errors.Is(headErr, ErrUnavailable):
		return Absent, headErr
	case headErr != nil || Version(current.ETag) != old:
		return Absent, err
	}
	if version, _, err = b.putIf(ctx, name, old, true, data); err == nil {
		b.bareETags.Store(true)
	}
	return version, err
}

// putIf also reports whether the server found the condition false.
func (b *bucket) putIf(ctx context.Context, name string, old Version, bare bool, data []byte) (Version, bool, error) {
	options := minio.PutObjectOptions{DisableMultipart: true, SendContentMd5: true}
	if old == Absent {
		options.SetMatchETagExcept("*")
	} else {
		options.SetMatchETag(string(old))
		if bare {
			options.Header()["If-Match"][0] = string(old) // the client has no option for it, but shares this slice
		}
	}
	var written minio.UploadInfo
	var refused bool
	err := b.patiently(ctx, func() (err error) {
		body := bytes.NewReader(data)
		written, err = b.client.Client.PutObject(ctx, b.name, b.prefix+name, body, body.Size(), options)
		refused = minio.ToErrorResponse(err).Code == minio.PreconditionFailed
		return err
	})
	if errors.Is(err, ErrNotFound) {
		err = ErrConflict // Amazon's answer to If-Match on a missing key
	}
	return Version(written.ETag), refused, err
}

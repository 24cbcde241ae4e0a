package objstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const (
	// singlePutLimit keeps state files to one request each, so that a killed
	// worker leaves no unfinished multipart upload, which no listing shows.
	singlePutLimit = 1 << 30
	// singleCopyLimit is S3's.
	singleCopyLimit = 5 << 30
)

// A bucket is the part of an S3 bucket whose keys start with prefix.
type bucket struct {
	*service
	name, prefix string
}

func openS3(location string, cfg Config) (backend, error) {
	name, path, _ := strings.Cut(location, "/")
	if strings.ContainsAny(name, "@:") {
		return nil, errors.New("an S3 URL has the form s3://bucket/path; the endpoint and the credentials are set apart from it")
	}
	if err := s3utils.CheckValidBucketName(name); err != nil {
		return nil, fmt.Errorf("%q is not a bucket's name (%w); write s3://bucket/path", name, err)
	}
	prefix, err := keyPrefix(path)
	if err != nil {
		return nil, err
	}
	service, err := serviceFor(cfg)
	return &bucket{service, name, prefix}, err
}

func (b *bucket) url() string { return strings.TrimSuffix("s3://"+b.name+"/"+b.prefix, "/") }

func (b *bucket) write(ctx context.Context, name string, r io.Reader, size int64) error {
	_, err := b.client.Client.PutObject(ctx, b.name, b.prefix+name, r, size,
		minio.PutObjectOptions{DisableMultipart: size <= singlePutLimit})
	return b.explain(ctx, err)
}

func (b *bucket) get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	if length == 0 {
		_, err := b.stat(ctx, name)
		return http.NoBody, err
	}
	r := &objectReader{ctx: ctx, bucket: b, name: name, offset: offset, end: ToEnd}
	if length > 0 && offset+length > 0 {
		r.end = offset + length
	}
	if err := r.open(); err != nil {
		return nil, err
	}
	return r, nil
}

func (b *bucket) stat(ctx context.Context, name string) (Info, error) {
	object, err := b.client.StatObject(ctx, b.name, b.prefix+name, minio.StatObjectOptions{})
	if status := minio.ToErrorResponse(err).StatusCode; status >= http.StatusBadRequest && status < http.StatusInternalServerError {
		// The answer to HEAD has no body, so only GET tells a missing key from a missing bucket.
		body, getErr := b.get(ctx, name, 0, 1)
		if getErr != nil {
			return Info{}, getErr
		}
		_ = body.Close() // the object has just appeared
	}
	return Info{Name: name, Size: object.Size, Modified: object.LastModified}, b.explain(ctx, err)
}

func (b *bucket) list(ctx context.Context, prefix string, yield func(Info) bool) error {
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix + prefix, Recursive: true}) {
		if object.Err != nil {
			return b.explain(ctx, object.Err)
		}
		if strings.HasSuffix(object.Key, "/") {
			continue // consoles mark folders this way
		}
		if !yield(Info{Name: strings.TrimPrefix(object.Key, b.prefix), Size: object.Size, Modified: object.LastModified}) {
			break
		}
	}
	return nil
}

func (b *bucket) delete(ctx context.Context, names []string) error {
	objects := make(chan minio.ObjectInfo, len(names))
	for _, name := range names {
		objects <- minio.ObjectInfo{Key: b.prefix + name}
	}
	close(objects)
	var first error
	for failure := range b.client.RemoveObjects(ctx, b.name, objects, minio.RemoveObjectsOptions{}) {
		if first == nil {
			first = b.explain(ctx, failure.Err)
		}
	}
	return first
}

func (b *bucket) copy(ctx context.Context, name string, from *bucket, object Info) (err error) {
	dest := minio.CopyDestOptions{Bucket: b.name, Object: b.prefix + name}
	source := minio.CopySrcOptions{Bucket: from.name, Object: from.prefix + object.Name}
	if object.Size <= singleCopyLimit {
		// A copy can fail after its status of 200 was sent. Then the reply has no ETag.
		var copied minio.UploadInfo
		if copied, err = b.copier.Client.CopyObject(ctx, dest, source); err == nil && copied.ETag == "" {
			return unavailable(b.endpoint.String() + " did not finish the copy")
		}
	} else {
		_, err = b.copier.ComposeObject(ctx, dest, source)
	}
	return b.explain(ctx, err)
}

func (b *bucket) load(ctx context.Context, name string) ([]byte, Version, error) {
	r := &objectReader{ctx: ctx, bucket: b, name: name, end: ToEnd}
	if err := r.open(); err != nil {
		return nil, Absent, err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	return data, Version(r.etag), err
}

func (b *bucket) swap(ctx context.Context, name string, old Version, data []byte) (Version, error) {
	options := minio.PutObjectOptions{DisableMultipart: true}
	if old == Absent {
		options.SetMatchETagExcept("*")
	} else {
		options.SetMatchETag(string(old))
	}
	written, err := b.client.Client.PutObject(ctx, b.name, b.prefix+name, bytes.NewReader(data), int64(len(data)), options)
	if err = b.explain(ctx, err); errors.Is(err, ErrNotFound) {
		err = ErrConflict // Amazon's answer to If-Match on a missing key
	}
	return Version(written.ETag), err
}

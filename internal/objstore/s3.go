package objstore

import (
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
	// singleCopyLimit, leastPart and mostParts are S3's.
	singleCopyLimit = 5 << 30
	leastPart       = 5 << 20
	mostParts       = 10_000
)

// A bucket is the part of an S3 bucket whose keys start with prefix.
type bucket struct {
	*service
	name, prefix string
}

func openS3(location string, cfg Config) (Backend, error) {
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

func (b *bucket) URL() string { return strings.TrimSuffix("s3://"+b.name+"/"+b.prefix, "/") }

// Write sends a checksum, as a bucket with Object Lock demands.
func (b *bucket) Write(ctx context.Context, name string, r io.Reader, size int64) error {
	put := func(r io.Reader, options minio.PutObjectOptions) error {
		options.SendContentMd5 = true
		_, err := b.client.Client.PutObject(ctx, b.name, b.prefix+name, r, size, options)
		return err
	}
	whole, rereadable := r.(io.ReaderAt)
	if !rereadable {
		// The checksum goes ahead of the bytes, so a stream is held in memory, one part at a time.
		return b.explain(ctx, put(r, minio.PutObjectOptions{PartSize: uint64(max(leastPart, size/mostParts+1))}))
	}
	return b.patiently(ctx, func() error {
		return put(io.NewSectionReader(whole, 0, size), minio.PutObjectOptions{DisableMultipart: size <= singlePutLimit})
	})
}

func (b *bucket) Get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	return ReadRange(ctx, b, name, offset, length)
}

func (b *bucket) Fetch(ctx context.Context, name string, part Range) (body io.ReadCloser, _ Version, err error) {
	var options minio.GetObjectOptions
	if header := part.Header(); header != "" {
		options.Set("Range", header)
	}
	var object minio.ObjectInfo
	err = b.patiently(ctx, func() (err error) {
		body, object, _, err = b.client.GetObject(ctx, b.name, b.prefix+name, options)
		if minio.ToErrorResponse(err).StatusCode == http.StatusRequestedRangeNotSatisfiable {
			return ErrPastEnd
		}
		return err
	})
	return body, Version(object.ETag), err
}

func (b *bucket) Stat(ctx context.Context, name string) (Info, error) {
	object, err := b.head(ctx, name)
	versioned := object.VersionID != "" && object.VersionID != "null"
	return Info{Name: name, Size: object.Size, Modified: object.LastModified, Versioned: versioned}, err
}

func (b *bucket) head(ctx context.Context, name string) (object minio.ObjectInfo, err error) {
	var status int
	err = b.patiently(ctx, func() (err error) {
		object, err = b.client.StatObject(ctx, b.name, b.prefix+name, minio.StatObjectOptions{})
		status = minio.ToErrorResponse(err).StatusCode
		return err
	})
	if status >= http.StatusBadRequest && status < http.StatusInternalServerError {
		// The answer to HEAD has no body, so only GET tells a missing key from a missing bucket.
		body, getErr := b.Get(ctx, name, 0, 1)
		if getErr != nil {
			return object, getErr
		}
		_ = body.Close() // the object has just appeared
	}
	return object, err
}

func (b *bucket) List(ctx context.Context, prefix string, yield func(Info) bool) error {
	options := minio.ListObjectsOptions{Prefix: b.prefix + prefix, Recursive: true}
	// A long listing may be throttled more than once, so each stretch that moves it on has its own patience.
	for finished := false; !finished; {
		from := options.StartAfter
		err := b.patiently(ctx, func() error {
			for object := range b.client.ListObjectsIter(ctx, b.name, options) {
				if object.Err != nil && options.StartAfter != from {
					return nil
				} else if object.Err != nil {
					return object.Err
				}
				options.StartAfter = object.Key
				info := Info{Name: strings.TrimPrefix(object.Key, b.prefix), Size: object.Size, Modified: object.LastModified}
				isFolder := strings.HasSuffix(object.Key, "/") // consoles mark folders this way
				if !isFolder && !yield(info) {
					break
				}
			}
			finished = true
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bucket) Delete(ctx context.Context, names []string) error {
	return b.patiently(ctx, func() (first error) {
		objects := make(chan minio.ObjectInfo, len(names))
		for _, name := range names {
			objects <- minio.ObjectInfo{Key: b.prefix + name}
		}
		close(objects)
		for failure := range b.client.RemoveObjects(ctx, b.name, objects, minio.RemoveObjectsOptions{}) {
			if first == nil {
				first = failure.Err
			}
		}
		return first
	})
}

func (b *bucket) SharesServerWith(other Backend) bool {
	theirs, ok := other.(*bucket)
	return ok && theirs.service == b.service
}

func (b *bucket) CopyFrom(ctx context.Context, name string, other Backend, object Info) error {
	from := other.(*bucket)
	dest := minio.CopyDestOptions{Bucket: b.name, Object: b.prefix + name}
	source := minio.CopySrcOptions{Bucket: from.name, Object: from.prefix + object.Name}
	return b.patiently(ctx, func() error {
		if object.Size > singleCopyLimit {
			_, err := b.copier.ComposeObject(ctx, dest, source)
			return err
		}
		// A copy can fail after its status of 200 was sent. Then the reply has no ETag.
		copied, err := b.copier.Client.CopyObject(ctx, dest, source)
		if err == nil && copied.ETag == "" {
			return Throttled(b.endpoint.String() + " did not finish the copy")
		}
		return err
	})
}

func (b *bucket) Load(ctx context.Context, name string) ([]byte, Version, error) {
	return ReadWhole(ctx, b, name)
}

// patiently makes a request for as long as the server is throttling, and explains its error.
func (b *bucket) patiently(ctx context.Context, request func() error) error {
	return b.Patiently(ctx, func() error { return b.explain(ctx, request()) })
}

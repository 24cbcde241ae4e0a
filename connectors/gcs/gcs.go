// Package gcs lets a job keep checkpoints, savepoints and files in Google Cloud Storage, at gs://bucket/path.
// Import it for that effect alone:
//
//	import _ "github.com/weirstream/weir/connectors/gcs"
//
// The credentials come from the environment, as docs/storage.md says.
package gcs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/objstore/rest"
)

func init() { objstore.Register("gs", objstore.Driver{CheckRoot: checkBucket, Open: open}) }

// copyStep keeps each request of a long copy well within the time that a connection may be silent.
const copyStep = "67108864"

var bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{1,220}[a-z0-9]$`)

func checkBucket(name string) error {
	switch {
	case strings.ContainsAny(name, "@:?"):
		return errors.New("a Google URL has the form gs://bucket/path; the endpoint and the credentials are set apart from it")
	case !bucketName.MatchString(name):
		return fmt.Errorf("%q is not a bucket's name, which has 3 or more lower-case letters, digits, '-', '_' and '.'; "+
			"write gs://bucket/path", name)
	}
	return nil
}

// A bucket is the part of one whose names start with the place's prefix.
type bucket struct {
	*service
	place objstore.Place
}

var services rest.Shared[objstore.Config, *service]

func open(place objstore.Place, cfg objstore.Config) (objstore.Backend, error) {
	s, err := services.For(objstore.Config{Google: cfg.Google, CAFile: cfg.CAFile}, newService)
	return &bucket{s, place}, err
}

func (b *bucket) URL() string { return b.place.URL("gs") }

// An object is what the JSON API says of one.
type object struct {
	Name       string
	Size       int64 `json:",string"`
	Generation objstore.Version
	// TimeCreated is that of this generation. Unlike the time of the last update, a new storage class leaves it alone.
	TimeCreated time.Time
}

func (b *bucket) info(o object) objstore.Info {
	return objstore.Info{Name: strings.TrimPrefix(o.Name, b.place.Prefix), Size: o.Size, Modified: o.TimeCreated}
}

func (b *bucket) objects() string { return "/b/" + b.place.Root + "/o" }

func (b *bucket) object(name string) string {
	return b.objects() + "/" + strings.ReplaceAll(url.PathEscape(b.place.Prefix+name), "+", "%2B")
}

const api = "/storage/v1"

// call decodes the reply into answer.
func (b *bucket) call(ctx context.Context, request rest.Request, answer any) error {
	_, body, err := b.Call(ctx, request)
	if err != nil {
		return b.explain(ctx, err)
	}
	if err := json.Unmarshal(body, answer); err != nil {
		return fmt.Errorf("the answer of %s makes no sense (%w); check that it serves Google's JSON API", b.Endpoint, err)
	}
	return nil
}

func (b *bucket) Write(ctx context.Context, name string, r io.Reader, size int64) error {
	_, err := b.upload(ctx, name, url.Values{}, r, size)
	return err
}

func (b *bucket) Swap(ctx context.Context, name string, old objstore.Version, data []byte) (objstore.Version, error) {
	condition := url.Values{"ifGenerationMatch": {cmp.Or(string(old), "0")}}
	version, err := b.upload(ctx, name, condition, bytes.NewReader(data), int64(len(data)))
	if errors.Is(err, objstore.ErrNotFound) {
		err = objstore.ErrConflict
	}
	return version, err
}

func (b *bucket) upload(ctx context.Context, name string, query url.Values, r io.Reader, size int64) (objstore.Version, error) {
	described, err := json.Marshal(map[string]string{"name": b.place.Prefix + name})
	if err != nil {
		return objstore.Absent, err
	}
	boundary := rand.Text()
	part := func(contentType string) string {
		return "--" + boundary + "\r\nContent-Type: " + contentType + "\r\n\r\n"
	}
	query.Set("uploadType", "multipart")
	query.Set("name", b.place.Prefix+name)
	var written object
	err = b.call(ctx, rest.Request{
		Method: http.MethodPost, Path: "/upload" + api + b.objects(), Query: query,
		Header: http.Header{"Content-Type": {"multipart/related; boundary=" + boundary}},
		Body: rest.Body{
			Before:  part("application/json") + string(described) + "\r\n" + part("application/octet-stream"),
			Content: r, Size: size,
			After: "\r\n--" + boundary + "--\r\n",
		},
	}, &written)
	return written.Generation, err
}

func (b *bucket) Get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	return objstore.ReadRange(ctx, b, name, offset, length)
}

func (b *bucket) Load(ctx context.Context, name string) ([]byte, objstore.Version, error) {
	return objstore.ReadWhole(ctx, b, name)
}

func (b *bucket) Fetch(ctx context.Context, name string, part objstore.Range) (io.ReadCloser, objstore.Version, error) {
	request := rest.Request{
		Method: http.MethodGet, Path: "/download" + api + b.object(name), Query: url.Values{"alt": {"media"}},
		// Google would otherwise unpack an object that is stored as gzip, and ignore the range.
		Header: http.Header{"Accept-Encoding": {"gzip"}},
	}
	if header := part.Header(); header != "" {
		request.Header.Set("Range", header)
	}
	reply, err := b.Do(ctx, request)
	if err != nil {
		return nil, objstore.Absent, b.explain(ctx, err)
	}
	return reply.Body, objstore.Version(reply.Header.Get("X-Goog-Generation")), nil
}

func (b *bucket) Stat(ctx context.Context, name string) (objstore.Info, error) {
	var found object
	err := b.call(ctx, rest.Request{Method: http.MethodGet, Path: api + b.object(name)}, &found)
	return b.info(found), err
}

func (b *bucket) listing(prefix string) rest.Request {
	return rest.Request{Method: http.MethodGet, Path: api + b.objects(), Query: url.Values{
		"prefix": {b.place.Prefix + prefix}, "maxResults": {"1000"}, "fields": {"items(name,size,timeCreated),nextPageToken"},
	}}
}

func (b *bucket) List(ctx context.Context, prefix string, yield func(objstore.Info) bool) error {
	for request := b.listing(prefix); ; {
		var page struct {
			Items         []object
			NextPageToken string
		}
		if err := b.call(ctx, request, &page); errors.Is(err, objstore.ErrNotFound) {
			return b.noBucket()
		} else if err != nil {
			return err
		}
		for _, item := range page.Items {
			isFolder := strings.HasSuffix(item.Name, "/") // consoles mark folders this way
			if !isFolder && !yield(b.info(item)) {
				return nil
			}
		}
		if page.NextPageToken == "" {
			return nil
		}
		request.Query.Set("pageToken", page.NextPageToken)
	}
}

func (b *bucket) Delete(ctx context.Context, names []string) error {
	return rest.DeleteEach(ctx, names, func(ctx context.Context, name string) error {
		_, _, err := b.Call(ctx, rest.Request{Method: http.MethodDelete, Path: api + b.object(name)})
		return b.explain(ctx, err)
	})
}

func (b *bucket) SharesServerWith(other objstore.Backend) bool {
	theirs, ok := other.(*bucket)
	return ok && theirs.service == b.service
}

func (b *bucket) CopyFrom(ctx context.Context, name string, from objstore.Backend, source objstore.Info) error {
	request := rest.Request{
		Method: http.MethodPost, Path: api + from.(*bucket).object(source.Name) + "/rewriteTo" + b.object(name),
		Query:  url.Values{"maxBytesRewrittenPerCall": {copyStep}},
		Header: http.Header{"Content-Type": {"application/json"}}, Body: rest.Body{Before: "{}"},
	}
	for {
		var progress struct {
			Done         bool
			RewriteToken string
		}
		if err := b.call(ctx, request, &progress); err != nil || progress.Done {
			return err
		}
		if progress.RewriteToken == "" {
			return objstore.Unavailable(b.Endpoint.String() + " did not finish the copy")
		}
		request.Query.Set("rewriteToken", progress.RewriteToken)
	}
}

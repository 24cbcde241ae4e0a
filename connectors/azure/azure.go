// Package azure lets a job keep checkpoints, savepoints and files in Azure Blob Storage, at az://container/path.
// Import it for that effect alone:
//
//	import _ "github.com/weirstream/weir/connectors/azure"
//
// The account and the credentials come from the environment, as docs/storage.md says.
package azure

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/objstore/rest"
)

func init() { objstore.Register("az", objstore.Driver{CheckRoot: checkContainer, Open: open}) }

var containerName = regexp.MustCompile(`^([a-z0-9][a-z0-9-]{1,61}[a-z0-9]|\$[a-z]+)$`)

func checkContainer(name string) error {
	switch {
	case strings.ContainsAny(name, "@:?."):
		return errors.New("an Azure URL has the form az://container/path; the account and the credentials are set apart from it")
	case !containerName.MatchString(name):
		return fmt.Errorf("%q is not a container's name, which has 3 to 63 lower-case letters, digits and '-'; "+
			"write az://container/path", name)
	}
	return nil
}

// A container is the part of one whose names start with the place's prefix.
type container struct {
	*account
	place objstore.Place
}

var accounts rest.Shared[objstore.Config, *account]

func open(place objstore.Place, cfg objstore.Config) (objstore.Backend, error) {
	a, err := accounts.For(objstore.Config{Azure: cfg.Azure, CAFile: cfg.CAFile}, newAccount)
	return &container{a, place}, err
}

func (c *container) URL() string { return c.place.URL("az") }

// blob returns a request for one blob.
func (c *container) blob(method, name string) rest.Request {
	path := url.URL{Path: "/" + c.place.Root + "/" + c.place.Prefix + name}
	escaped := strings.ReplaceAll(path.EscapedPath(), "+", "%2B")
	return rest.Request{Method: method, Path: escaped, Header: http.Header{}}
}

func (c *container) call(ctx context.Context, request rest.Request) (http.Header, []byte, error) {
	header, body, err := c.Call(ctx, request)
	return header, body, c.explain(err)
}

func (c *container) Get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	return objstore.ReadRange(ctx, c, name, offset, length)
}

func (c *container) Load(ctx context.Context, name string) ([]byte, objstore.Version, error) {
	return objstore.ReadWhole(ctx, c, name)
}

func (c *container) Fetch(ctx context.Context, name string, part objstore.Range) (io.ReadCloser, objstore.Version, error) {
	request := c.blob(http.MethodGet, name)
	if header := part.Header(); header != "" {
		request.Header.Set("Range", header)
	}
	reply, err := c.Do(ctx, request)
	if err != nil {
		return nil, objstore.Absent, c.explain(err)
	}
	return reply.Body, objstore.Version(reply.Header.Get("ETag")), nil
}

func (c *container) Stat(ctx context.Context, name string) (objstore.Info, error) {
	header, _, err := c.call(ctx, c.blob(http.MethodHead, name))
	if errors.Is(err, objstore.ErrNotFound) || errors.Is(err, errUnexplained) {
		// Not every server says in the answer to HEAD what is missing or wrong.
		body, getErr := c.Get(ctx, name, 0, 1)
		if getErr != nil {
			return objstore.Info{}, getErr
		}
		_ = body.Close() // the blob has just appeared
	}
	if err != nil {
		return objstore.Info{}, err
	}
	if header.Get("X-Ms-Meta-Hdi_isfolder") == "true" {
		return objstore.Info{}, objstore.ErrNotFound
	}
	size, sizeErr := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	modified, timeErr := http.ParseTime(header.Get("Last-Modified"))
	info := objstore.Info{Name: name, Size: size, Modified: modified, Versioned: header.Get("X-Ms-Version-Id") != ""}
	return info, c.garbled(errors.Join(sizeErr, timeErr))
}

// A page is the answer to List Blobs.
type page struct {
	XMLName xml.Name `xml:"EnumerationResults"`
	Blobs   []struct {
		Name     string
		Size     int64  `xml:"Properties>Content-Length"`
		Modified string `xml:"Properties>Last-Modified"`
		// IsFolder is how Hadoop, and an account with a hierarchical namespace, mark a folder.
		IsFolder string `xml:"Metadata>hdi_isfolder"`
	} `xml:"Blobs>Blob"`
	NextMarker string
}

func (c *container) List(ctx context.Context, prefix string, yield func(objstore.Info) bool) error {
	query := url.Values{"restype": {"container"}, "comp": {"list"}, "include": {"metadata"}}
	prefix = c.place.Prefix + prefix
	if prefix != "" {
		query.Set("prefix", prefix)
	}
	for {
		_, body, err := c.call(ctx, rest.Request{Method: http.MethodGet, Path: "/" + c.place.Root, Query: query})
		if err != nil {
			return err
		}
		var found page
		if err := xml.Unmarshal(body, &found); err != nil {
			return c.garbled(err)
		}
		for _, blob := range found.Blobs {
			modified, err := http.ParseTime(blob.Modified)
			if err != nil {
				return c.garbled(err)
			}
			info := objstore.Info{Name: strings.TrimPrefix(blob.Name, c.place.Prefix), Size: blob.Size, Modified: modified}
			isFolder := blob.IsFolder == "true" || strings.HasSuffix(blob.Name, "/")
			if !isFolder && !yield(info) {
				return nil
			}
		}
		if found.NextMarker == "" {
			return nil
		}
		query.Set("marker", found.NextMarker)
	}
}

func (c *container) Delete(ctx context.Context, names []string) error {
	return rest.DeleteEach(ctx, names, func(ctx context.Context, name string) error {
		request := c.blob(http.MethodDelete, name)
		request.Header.Set("X-Ms-Delete-Snapshots", "include") // a blob that has any would stay
		_, _, err := c.call(ctx, request)
		return err
	})
}

func (c *container) Swap(ctx context.Context, name string, old objstore.Version, data []byte) (objstore.Version, error) {
	request := c.putBlob(name, bytes.NewReader(data), int64(len(data)))
	if old == objstore.Absent {
		request.Header.Set("If-None-Match", "*")
	} else {
		request.Header.Set("If-Match", string(old))
	}
	header, _, err := c.call(ctx, request)
	if errors.Is(err, objstore.ErrNotFound) {
		err = objstore.ErrConflict
	}
	return objstore.Version(header.Get("ETag")), err
}

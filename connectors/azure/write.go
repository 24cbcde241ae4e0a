package azure

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/objstore/rest"
)

const (
	// blockSize keeps state files to one request each. A blob may have 50,000 blocks.
	blockSize = 256 << 20
	// copyLimit is Azure's, for a copy that is done when it answers.
	copyLimit = 256 << 20
)

func (c *container) putBlob(name string, r io.Reader, size int64) rest.Request {
	request := c.blob(http.MethodPut, name)
	request.Header.Set("X-Ms-Blob-Type", "BlockBlob")
	request.Body = rest.Body{Content: r, Size: size}
	return request
}

func (c *container) Write(ctx context.Context, name string, r io.Reader, size int64) error {
	if size > blockSize {
		return c.writeBlocks(ctx, name, r, size)
	}
	_, _, err := c.call(ctx, c.putBlob(name, r, size))
	return err
}

// writeBlocks shows nothing before its last request. Azure deletes after a week the blocks of one that was cut short.
func (c *container) writeBlocks(ctx context.Context, name string, r io.Reader, size int64) error {
	upload := rand.Text() // so that two writers of one blob cannot mix their blocks
	var list strings.Builder
	for offset := int64(0); offset < size; offset += blockSize {
		id := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s-%06d", upload, offset/blockSize))
		request := c.blob(http.MethodPut, name)
		request.Query = url.Values{"comp": {"block"}, "blockid": {id}}
		request.Body = rest.Body{Content: r, Size: min(blockSize, size-offset)}
		if whole, ok := r.(io.ReaderAt); ok {
			request.Body.Content = io.NewSectionReader(whole, offset, request.Body.Size)
		}
		if _, _, err := c.call(ctx, request); err != nil {
			return err
		}
		list.WriteString("<Latest>" + id + "</Latest>")
	}
	request := c.blob(http.MethodPut, name)
	request.Query = url.Values{"comp": {"blocklist"}}
	request.Body = rest.Body{Before: `<?xml version="1.0" encoding="utf-8"?><BlockList>` + list.String() + "</BlockList>"}
	_, _, err := c.call(ctx, request)
	return err
}

func (c *container) SharesServerWith(other objstore.Backend) bool {
	theirs, ok := other.(*container)
	return ok && theirs.account == c.account
}

// CopyFrom does without Azure's copy in the background, which shows a blob before it is whole. The other kind
// reads its source as any client would, so that a firewall may refuse it.
func (c *container) CopyFrom(ctx context.Context, name string, from objstore.Backend, object objstore.Info) error {
	if object.Size > copyLimit {
		return errors.ErrUnsupported
	}
	origin := from.(*container)
	source, request := origin.blob(http.MethodGet, object.Name), c.blob(http.MethodPut, name)
	switch {
	case c.key != nil:
		source.Query = c.mayRead(origin.place.Root + "/" + origin.place.Prefix + object.Name)
	case c.bearer != nil:
		token, err := c.bearer.Header(ctx)
		if err != nil {
			return err
		}
		request.Header.Set("X-Ms-Copy-Source-Authorization", token)
	default:
		source.Query = c.signature
	}
	request.Header.Set("X-Ms-Copy-Source", c.Client.URL(source))
	request.Header.Set("X-Ms-Requires-Sync", "true")
	header, _, err := c.Call(ctx, request)
	if _, refused := errors.AsType[*rest.Refusal](err); refused {
		return errors.ErrUnsupported // if the download fails too, its error says more
	}
	if status := header.Get("X-Ms-Copy-Status"); err == nil && status != "success" {
		return objstore.Unavailable(fmt.Sprintf("%s left the copy in the state %q", c.Endpoint, status))
	}
	return err
}

package gcs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/objstore/rest"
)

// explain turns a refusal into an error that tells the user what to do.
func (b *bucket) explain(ctx context.Context, err error) error {
	refusal, ok := errors.AsType[*rest.Refusal](err)
	if !ok {
		return err
	}
	var said struct{ Error struct{ Message string } }
	_ = json.Unmarshal(refusal.Body, &said) // a download's is plain text
	message := cmp.Or(said.Error.Message, string(refusal.Body))
	denied := refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden
	switch {
	case refusal.Status == http.StatusNotFound:
		return b.whatIsMissing(ctx)
	case refusal.Status == http.StatusPreconditionFailed:
		return objstore.ErrConflict
	case denied && b.credentials == "":
		return fmt.Errorf("%s denied access without credentials; %s", b.Endpoint, giveCredentials)
	case refusal.Status == http.StatusUnauthorized:
		return fmt.Errorf("%s rejected the credentials; check %s", b.Endpoint, b.credentials)
	case denied:
		return fmt.Errorf("%s denied access (%.300q); check that %s may list, read, write and delete objects there",
			b.Endpoint, message, b.credentials)
	}
	return fmt.Errorf("%s answered %d: %.200q", b.Endpoint, refusal.Status, message)
}

// whatIsMissing lists the bucket, until that has once worked, since a missing one has the status of a missing object.
func (b *bucket) whatIsMissing(ctx context.Context) error {
	if _, seen := b.buckets.Load(b.place.Root); seen {
		return objstore.ErrNotFound
	}
	request := b.listing("")
	request.Query.Set("maxResults", "1")
	_, _, err := b.Call(ctx, request)
	refusal, refused := errors.AsType[*rest.Refusal](err)
	switch {
	case refused && refusal.Status == http.StatusNotFound:
		return b.noBucket()
	case err != nil && !refused:
		return err
	}
	b.buckets.Store(b.place.Root, true)
	return objstore.ErrNotFound
}

func (b *bucket) noBucket() error {
	return fmt.Errorf("the bucket %q does not exist at %s; create it or correct the URL", b.place.Root, b.Endpoint)
}

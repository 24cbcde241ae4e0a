package azure

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/objstore/rest"
)

var errUnexplained = errors.New("check that this is the endpoint of an account's Blob service")

// explain turns a refusal into an error that tells the user what to do.
func (c *container) explain(err error) error {
	refusal, ok := errors.AsType[*rest.Refusal](err)
	if !ok {
		return err
	}
	var said struct{ Code, Message string }
	_ = xml.Unmarshal(refusal.Body, &said) // the answer to HEAD has no body
	code := cmp.Or(refusal.Header.Get("X-Ms-Error-Code"), said.Code)
	denied := refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden
	mayBePrivate := denied || code == "ResourceNotFound" || code == "PublicAccessNotPermitted"
	switch {
	case code == "BlobNotFound":
		return objstore.ErrNotFound
	case code == "ConditionNotMet", code == "BlobAlreadyExists":
		return objstore.ErrConflict
	case code == "ContainerNotFound":
		return fmt.Errorf("the container %q does not exist at %s; create it or correct the URL", c.place.Root, c.Endpoint)
	case c.credentials == "" && mayBePrivate:
		return fmt.Errorf("%s denied access without credentials; set AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN, "+
			"or give the job a workload identity", c.Endpoint)
	case denied:
		return fmt.Errorf("%s denied access (%s); check %s, and that it may list, read, write and delete blobs there",
			c.Endpoint, cmp.Or(code, http.StatusText(refusal.Status)), c.credentials)
	case code == "":
		return fmt.Errorf("%s answered %d; %w", c.Endpoint, refusal.Status, errUnexplained)
	}
	message, _, _ := strings.Cut(said.Message, "\n") // the rest identifies the request
	return fmt.Errorf("%s answered %d %s: %.200q", c.Endpoint, refusal.Status, code, message)
}

func (c *container) garbled(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the answer of %s makes no sense (%s); %w", c.Endpoint, err.Error(), errUnexplained)
}

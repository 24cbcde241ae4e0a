package checkpoint

import (
	"context"
	"errors"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
)

// probe refuses a store that ignores conditional writes. It runs when a folder gets a new owner.
func (f *Folder) probe(ctx context.Context) (err error) {
	name := "probe-" + nonce()
	if _, err := f.store.Swap(ctx, name, objstore.Absent, []byte("first")); err != nil && !errors.Is(err, objstore.ErrConflict) {
		return err
	}
	defer func() {
		if deleteErr := f.store.Delete(ctx, name); err == nil {
			err = deleteErr
		}
	}()
	for _, wrong := range []objstore.Version{objstore.Absent, "00000000000000000000000000000000"} {
		_, err := f.store.Swap(ctx, name, wrong, []byte("second"))
		if err == nil {
			return control.Failf(control.ReasonInvalidJob, "the storage at %s ignores conditional writes (If-Match and If-None-Match), "+
				"so it cannot keep two attempts apart; use Amazon S3, a recent MinIO, or another store that honours them", f.URL())
		}
		if !errors.Is(err, objstore.ErrConflict) {
			return err
		}
	}
	return nil
}

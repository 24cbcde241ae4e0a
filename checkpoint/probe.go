package checkpoint

import (
	"context"
	"errors"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/warning"
)

// probe refuses a store whose conditional writes do not work. It runs when a folder gets a new owner.
func (f *Folder) probe(ctx context.Context) (err error) {
	name := "probe-" + nonce()
	first, err := f.swap(ctx, name, objstore.Absent, []byte("first"))
	if err != nil {
		return err
	}
	defer func() {
		if deleteErr := f.store.Delete(ctx, name); err == nil {
			err = deleteErr
		}
	}()
	// The right version goes first, since the store may learn from it how this server wants versions written.
	if _, err := f.swap(ctx, name, first, []byte("second")); errors.Is(err, objstore.ErrConflict) {
		return f.unfit("refuses a conditional write (If-Match) whose condition holds, so no checkpoint could complete")
	} else if err != nil {
		return err
	}
	for _, wrong := range []objstore.Version{objstore.Absent, first} {
		_, err := f.store.Swap(ctx, name, wrong, []byte("third"))
		if err == nil {
			return f.unfit("ignores conditional writes (If-Match and If-None-Match), so it cannot keep two attempts apart")
		}
		if !errors.Is(err, objstore.ErrConflict) {
			return err
		}
	}
	if info, err := f.store.Stat(ctx, name); err == nil && info.Versioned {
		warning.Once("VersionedBucket", f.URL(), "The bucket of %s keeps versions, so the files that the job deletes "+
			"still take up room. Give it a lifecycle rule that expires noncurrent versions, unless it has one.", f.URL())
	}
	return nil
}

func (f *Folder) unfit(fault string) error {
	return control.Failf(control.ReasonInvalidJob, "the storage at %s %s; use Amazon S3, a recent MinIO, "+
		"or another store that honours conditional writes (Google Cloud Storage's S3 endpoint does not)", f.URL(), fault)
}

package checkpoint

import (
	"context"
	"errors"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/warning"
)

// probe refuses a store that cannot create a name just once, and reports whether it can also replace
// an object on a condition. It runs when a folder gets a new owner.
func (f *Folder) probe(ctx context.Context) (replaces bool, err error) {
	name := "probe-" + nonce()
	first, err := f.swap(ctx, name, objstore.Absent, []byte("first"))
	if err != nil {
		return false, err
	}
	defer func() {
		if deleteErr := f.store.Delete(ctx, name); err == nil {
			err = deleteErr
		}
	}()
	switch _, err := f.store.Swap(ctx, name, objstore.Absent, []byte("again")); {
	case err == nil:
		return false, control.Failf(control.ReasonInvalidJob, "the storage at %s ignores conditional writes, so it cannot "+
			"keep two attempts apart; use Amazon S3, a recent MinIO, or another store that honours If-None-Match "+
			"(for Google Cloud Storage write gs://, and on Alibaba's OSS use a bucket without versioning)", f.URL())
	case !errors.Is(err, objstore.ErrConflict):
		return false, err
	}
	if info, err := f.store.Stat(ctx, name); err == nil && info.Versioned {
		warning.Once("VersionedBucket", f.URL(), "The bucket of %s keeps versions, so the files that the job deletes "+
			"still take up room. Give it a lifecycle rule that expires noncurrent versions, unless it has one.", f.URL())
	}
	return f.probeReplacing(ctx, name, first)
}

// probeReplacing tries the right version first, since the store may learn from it how this server wants versions written.
func (f *Folder) probeReplacing(ctx context.Context, name string, first objstore.Version) (bool, error) {
	switch _, err := f.swap(ctx, name, first, []byte("second")); {
	case errors.Is(err, objstore.ErrConflict), errors.Is(err, objstore.ErrCreateOnly):
		return false, nil
	case err != nil:
		return false, err
	}
	_, err := f.store.Swap(ctx, name, first, []byte("third"))
	if errors.Is(err, objstore.ErrConflict) {
		return true, nil
	}
	return false, err
}

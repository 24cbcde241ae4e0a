package statetool

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/internal/objstore"
)

// A Destination says where a copy goes, and how it differs from its source.
type Destination struct {
	URL     string
	Storage objstore.Config
	// ID names the savepoint, so that copying again is harmless. When it is empty, one is made up.
	ID string
	// MaxParallelism, unless zero, is the copy's number of key groups.
	MaxParallelism int
	// Compact leaves expired and deleted rows behind.
	Compact bool
}

// Copy makes a savepoint of from, and returns its manifest.
func Copy(ctx context.Context, from Source, to Destination) (*checkpoint.Manifest, error) {
	if to.MaxParallelism < 0 || to.MaxParallelism > keygroup.MaxCount {
		return nil, fmt.Errorf("maxParallelism is %d, but must lie between 1 and %d", to.MaxParallelism, keygroup.MaxCount)
	}
	source, err := checkpoint.OpenFolder(from.URL, from.Storage)
	if err != nil {
		return nil, err
	}
	dest, err := checkpoint.OpenFolder(to.URL, to.Storage)
	if err != nil {
		return nil, err
	}
	id := cmp.Or(to.ID, rand.Text())
	storedID, _, err := dest.SavepointID(ctx)
	if err != nil {
		return nil, err
	}
	// A wrong source must leave the destination untouched, but a copy that is done needs no source.
	m, err := from.manifest(ctx, source)
	switch {
	case err != nil && storedID != id:
		return nil, err
	case to.Compact || to.MaxParallelism != 0:
		err = dest.WriteSavepoint(ctx, id, func(files *checkpoint.Files) (rewritten *checkpoint.Manifest, err error) {
			err = from.read(ctx, func(s stored) error {
				rewritten, err = s.Rewrite(ctx, files, cmp.Or(to.MaxParallelism, s.manifest.MaxParallelism), to.Compact)
				return err
			})
			return rewritten, err
		})
	case from.Checkpoint != 0:
		err = source.Savepoint(ctx, m, dest, id, nil)
	default:
		err = source.SaveLatest(ctx, dest, id)
	}
	if err != nil {
		return nil, err
	}
	return dest.Latest(ctx)
}

// Delete deletes the savepoint at url, and refuses anything else. With an id, it also refuses another savepoint.
func Delete(ctx context.Context, url string, storage objstore.Config, id string) error {
	folder, err := checkpoint.OpenFolder(url, storage)
	if err != nil {
		return err
	}
	return folder.DeleteSavepoint(ctx, id)
}

// DeleteJob deletes the job's folder at url, and refuses anything else. With the uid of an owner, it refuses
// another job's folder. Without, it refuses one whose job seems to run.
func DeleteJob(ctx context.Context, url string, storage objstore.Config, owner string) error {
	folder, err := checkpoint.OpenFolder(url, storage)
	if err != nil {
		return err
	}
	return folder.DeleteJob(ctx, owner)
}

// report is what the operator reads from a Job's termination message.
type report struct {
	CheckpointID uint64 `json:"checkpointID,omitempty"`
	SizeBytes    *int64 `json:"sizeBytes,omitempty"`
	Error        string `json:"error,omitempty"`
}

// Report writes the outcome of a copy or a delete to a file, unless path is empty. It returns failure.
func Report(path string, saved *checkpoint.Manifest, failure error) error {
	if path == "" {
		return failure
	}
	var r report
	if failure != nil {
		r.Error = fmt.Sprintf("%.600s", failure) // even when escaped, within the 4,096 bytes that Kubernetes keeps
	} else if saved != nil {
		r.CheckpointID, r.SizeBytes = saved.ID, new(saved.Size())
	}
	data, err := json.Marshal(r)
	if err == nil {
		err = os.WriteFile(path, data, 0o666)
	}
	return errors.Join(failure, err)
}

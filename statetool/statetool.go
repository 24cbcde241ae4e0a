// Package statetool does the work of `weir state`: it shows, copies and deletes stored state
// without the job's code. It is not part of Weir's Go API.
//
// It never writes to what it reads, and all that it prints is safe for a terminal.
// Each call stands alone, so calls may run concurrently.
package statetool

import (
	"context"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/objstore"
)

// A Source names a savepoint, or a checkpoint in a job's folder.
type Source struct {
	URL string
	// Checkpoint is zero for the latest.
	Checkpoint uint64
	Storage    objstore.Config
}

func (s Source) manifest(ctx context.Context, folder *checkpoint.Folder) (*checkpoint.Manifest, error) {
	if s.Checkpoint != 0 {
		return folder.Checkpoint(ctx, s.Checkpoint)
	}
	return folder.Latest(ctx)
}

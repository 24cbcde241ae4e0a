// Package statetool does the work of `weir state`: it shows, copies and deletes stored state
// without the job's code. It is not part of Weir's Go API.
//
// It never writes to what it reads, and all that it prints is safe for a terminal.
// Each call stands alone, so calls may run concurrently.
package statetool

import (
	"context"
	"errors"
	"fmt"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/statebackend/inspect"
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

// stored is a source that is open for reading.
type stored struct {
	*inspect.Snapshot
	folder   *checkpoint.Folder
	manifest *checkpoint.Manifest
}

// read calls use with the source open.
func (s Source) read(ctx context.Context, use func(stored) error) (err error) {
	folder, err := checkpoint.OpenFolder(s.URL, s.Storage)
	if err != nil {
		return err
	}
	defer func() { err = withRetained(ctx, folder, err) }()
	m, err := s.manifest(ctx, folder)
	if err != nil {
		return err
	}
	snapshot, err := inspect.Open(folder.Files(0, 0), m)
	if err != nil {
		return err
	}
	err = folder.LoadSplits(ctx, m)
	if err == nil {
		err = use(stored{snapshot, folder, m})
	}
	if folder.Outdated(ctx, m, err) {
		err = fmt.Errorf("the running job dropped checkpoint %d while it was being read; make a savepoint with `weir state copy`, and read that", m.ID)
	}
	return errors.Join(err, snapshot.Close())
}

// withRetained adds to an error of damage which checkpoints there are to go back to.
func withRetained(ctx context.Context, folder *checkpoint.Folder, err error) error {
	if failure, ok := errors.AsType[*control.Failure](err); !ok || failure.Reason != control.ReasonDamagedState {
		return err
	}
	if ids, listErr := folder.Retained(ctx); listErr == nil && len(ids) > 1 {
		return fmt.Errorf("%w; the folder retains the checkpoints %v, which --checkpoint reads", err, ids)
	}
	return err
}

// steps returns the step of that name, or all for an empty name.
func (s stored) steps(name string) ([]*checkpoint.Step, error) {
	var chosen []*checkpoint.Step
	var names []string
	for i, step := range s.manifest.Steps {
		names = append(names, step.Name)
		if name == "" || name == step.Name {
			chosen = append(chosen, &s.manifest.Steps[i])
		}
	}
	if name != "" && len(chosen) == 0 {
		return nil, fmt.Errorf("checkpoint %d has no step %q; its steps are %q", s.manifest.ID, name, names)
	}
	return chosen, nil
}

package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
)

// savepointRecord is the body of savepoint.json.
type savepointRecord struct {
	ID       string   `json:"id"`
	Origin   string   `json:"origin,omitempty"`
	Manifest Manifest `json:"manifest"`
}

func (s *savepointRecord) check() error { return s.Manifest.check() }

// SavepointID returns the id and manifest of the savepoint in f. The manifest is nil, with no
// error, if f holds no complete savepoint.
func (f *Folder) SavepointID(ctx context.Context) (string, *Manifest, error) {
	data, _, err := f.load(ctx, savepointName)
	if errors.Is(err, objstore.ErrNotFound) {
		return "", nil, nil
	}
	var s savepointRecord
	if err == nil {
		err = f.unseal(savepointName, data, &s)
	}
	if err != nil {
		return "", nil, err
	}
	s.Manifest.Origin = s.Origin
	return s.ID, &s.Manifest, nil
}

// Savepoint copies m, whose files are in f, to dest as a savepoint, with any uncommitted output's tokens.
// If a job is running in f, m must be pinned. If not nil, progress is told the bytes copied so far.
//
// A dest that already holds the savepoint with this id counts as success, whichever checkpoint
// that was made of; [Folder.SavepointID] tells. One that holds anything else is refused.
func (f *Folder) Savepoint(ctx context.Context, m *Manifest, dest *Folder, id string, progress func(copied int64)) error {
	return dest.WriteSavepoint(ctx, id, func(*Files) (*Manifest, error) {
		return m, dest.copyMissing(ctx, f, m, map[string]bool{}, progress)
	})
}

// SaveLatest is [Folder.Savepoint] of [Folder.Latest]. It needs no pin: when a running
// job's cleanup overtakes it, it goes on with a newer checkpoint.
func (f *Folder) SaveLatest(ctx context.Context, dest *Folder, id string) error {
	return dest.WriteSavepoint(ctx, id, func(*Files) (*Manifest, error) {
		have := map[string]bool{}
		for range raceTries {
			m, err := f.Latest(ctx)
			if err != nil {
				return nil, err
			}
			err = dest.copyMissing(ctx, f, m, have, nil)
			if !f.Outdated(ctx, m, err) {
				return m, err
			}
		}
		return nil, fmt.Errorf("the job in %s replaces its checkpoints faster than they can be copied; ask the job for a savepoint instead", f.URL())
	})
}

// copyMissing copies those files of m that are not in have, under their own names, and adds them to have.
func (f *Folder) copyMissing(ctx context.Context, source *Folder, m *Manifest, have map[string]bool, progress func(copied int64)) error {
	if err := f.checkSize(m.Size()); err != nil {
		return err
	}
	files := map[string]File{}
	for file := range m.Files() {
		if !have[file.Name] {
			files[file.Name] = file
		}
	}
	var copied int64
	return f.copyFiles(ctx, source, files, func(name string, file File) {
		have[name] = true
		copied += file.Size
		if progress != nil {
			progress(copied)
		}
	})
}

// WriteSavepoint makes f a savepoint of the manifest that write returns, having uploaded all its files.
// It is refused, or is done already, in the same cases as [Folder.Savepoint]; then write is not called.
func (f *Folder) WriteSavepoint(ctx context.Context, id string, write func(*Files) (*Manifest, error)) error {
	found, err := f.survey(ctx)
	switch {
	case err != nil:
		return err
	case found.savepoint:
		return f.finishSavepoint(ctx, id)
	case found.head:
		return f.taken("is a job's folder")
	case found.foreign != "":
		return f.taken(fmt.Sprintf("holds other files, such as %q", found.foreign))
	case len(found.ours) > 0 && !found.unfinished:
		return f.taken("holds state files")
	}
	if err := f.put(ctx, unfinishedName, []byte(id)); err != nil {
		return err
	}
	files := f.Files(0, 0)
	m, err := write(files)
	if err != nil {
		return err
	}
	s := &savepointRecord{ID: id, Origin: m.Origin, Manifest: *m.bequeathed()}
	// A plain copy keeps its format, so that the job's own image can restore it. One that would drop tokens must not.
	if m.Format == 0 || files.UploadedBytes() > 0 || len(m.PendingSinks()) > 0 {
		s.Manifest.Format = Format
	}
	if err := s.check(); err != nil {
		return fmt.Errorf("the savepoint would not be restorable: %w", err)
	}
	data, err := seal(s)
	if err != nil {
		return err
	}
	if _, err := f.swap(ctx, savepointName, objstore.Absent, data); err != nil && !errors.Is(err, objstore.ErrConflict) {
		return err
	}
	return f.finishSavepoint(ctx, id)
}

func (f *Folder) taken(how string) error {
	return control.Failf(control.ReasonInvalidJob, "%s %s; choose an empty folder for the savepoint", f.URL(), how)
}

// finishSavepoint checks that the savepoint in f is the wanted one, and deletes what unfinished tries left beside it.
func (f *Folder) finishSavepoint(ctx context.Context, id string) error {
	storedID, m, err := f.SavepointID(ctx)
	switch {
	case err != nil:
		return err
	case m == nil:
		return fmt.Errorf("the savepoint in %s could not be completed, since something else is changing that folder", f.URL())
	case storedID != id:
		return f.taken("already holds another savepoint")
	}
	found, err := f.survey(ctx)
	if err != nil {
		return err
	}
	named := map[string]bool{}
	for file := range m.Files() {
		named[file.Name] = true
	}
	unnamed := slices.DeleteFunc(found.ours, func(name string) bool { return named[name] })
	return f.store.Delete(ctx, append(unnamed, unfinishedName)...)
}

// DeleteSavepoint deletes the savepoint in f, complete or not, and no other file. A folder that
// holds nothing counts as deleted, and any other is refused. With an id, so is another savepoint.
// If it is interrupted, the savepoint is whole or reads as incomplete, and a second call finishes the work.
func (f *Folder) DeleteSavepoint(ctx context.Context, id string) error {
	found, err := f.survey(ctx)
	switch {
	case err != nil:
		return err
	case found.head:
		return fmt.Errorf("%s is a job's folder and not a savepoint, so nothing was deleted; "+
			"if that job is gone for good, use `weir state delete --job`", f.URL())
	case !found.savepoint && !found.unfinished && found.hasFiles():
		return fmt.Errorf("%s is not a savepoint, so nothing was deleted", f.URL())
	case !found.savepoint && !found.unfinished:
		return nil
	}
	storedID, err := f.idOf(ctx, found)
	switch {
	case id == "" && len(found.ours) > 0 && hasReason(err, control.ReasonDamagedState): // its files show what it is
	case err != nil:
		return err
	case id != "" && storedID != id:
		return fmt.Errorf("%s holds the savepoint %q and not %q, so nothing was deleted", f.URL(), storedID, id)
	}
	if err := f.put(ctx, unfinishedName, []byte(storedID)); err != nil {
		return err
	}
	for _, names := range [][]string{{savepointName}, found.ours, {unfinishedName}} {
		if err := f.store.Delete(ctx, names...); err != nil {
			return err
		}
	}
	return nil
}

// idOf returns the id of the savepoint that was found, complete or not.
func (f *Folder) idOf(ctx context.Context, found contents) (string, error) {
	if found.savepoint {
		id, _, err := f.SavepointID(ctx)
		return id, err
	}
	id, _, err := f.load(ctx, unfinishedName)
	return string(id), err
}

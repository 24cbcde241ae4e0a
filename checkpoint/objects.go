package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/weirstream/weir/internal/objstore"
)

func (f *Folder) load(ctx context.Context, name string) (data []byte, version objstore.Version, err error) {
	err = retry(ctx, writeTries, func() error {
		data, version, err = f.store.Load(ctx, name)
		return err
	})
	return data, version, err
}

func (f *Folder) put(ctx context.Context, name string, data []byte) error {
	return retry(ctx, writeTries, func() error { return f.store.Put(ctx, name, bytes.NewReader(data), int64(len(data))) })
}

// swap is the store's, but does not take a lost reply for a failure: a refusal may answer
// a repeat of the very write that succeeded, so it reads the object back.
func (f *Folder) swap(ctx context.Context, name string, old objstore.Version, data []byte) (version objstore.Version, err error) {
	err = retry(ctx, writeTries, func() error {
		var swapErr error
		version, swapErr = f.store.Swap(ctx, name, old, data)
		if swapErr == nil {
			return nil
		}
		stored, now, loadErr := f.store.Load(ctx, name)
		switch {
		case loadErr == nil && bytes.Equal(stored, data):
			version = now
			return nil
		case loadErr != nil && !errors.Is(loadErr, objstore.ErrNotFound) && errors.Is(swapErr, objstore.ErrConflict):
			return loadErr
		}
		return swapErr
	})
	return version, err
}

func (f *Folder) putManifest(ctx context.Context, name string, m *Manifest) error {
	if err := m.check(); err != nil {
		return fmt.Errorf("checkpoint %d would not be restorable: %w", m.ID, err)
	}
	data, err := seal(m)
	if err != nil {
		return err
	}
	if err := f.checkSize(m.Size() + int64(len(data))); err != nil {
		return err
	}
	if err := f.put(ctx, name, data); err != nil {
		return err
	}
	f.remember(name, data)
	return nil
}

// loadManifest returns a manifest that is the caller's own to change.
func (f *Folder) loadManifest(ctx context.Context, name string) (_ *Manifest, err error) {
	f.mu.Lock()
	data, ok := f.manifests[name]
	f.mu.Unlock()
	if !ok {
		data, _, err = f.load(ctx, name)
		if errors.Is(err, objstore.ErrNotFound) {
			return nil, f.missing(name)
		} else if err != nil {
			return nil, err
		}
	}
	m := &Manifest{Origin: f.URL()}
	if err := f.unseal(name, data, m); err != nil {
		return nil, err
	}
	f.remember(name, data)
	return m, nil
}

func (f *Folder) remember(name string, manifest []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.manifests[name] = manifest
}

// forgetOthers drops the remembered manifests that h does not name.
func (f *Folder) forgetOthers(h *headRecord) {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.manifests, func(name string, _ []byte) bool {
		e, _ := h.find(originOf(name).serial)
		return e.Manifest != name
	})
}

// contents sums up what a folder holds.
type contents struct {
	head, savepoint, unfinished bool
	// ours names the manifests and state files, whole or partial.
	ours []string
	// foreign names one object that is none of these, and nested the head of a job below the folder.
	foreign, nested string
}

func (c contents) hasFiles() bool { return c.foreign != "" || len(c.ours) > 0 }

// surveyLimit ends the survey of a folder, such as a bucket's root, that is plainly not one of ours.
const surveyLimit = 10_000

func (f *Folder) survey(ctx context.Context) (found contents, err error) {
	foreign := 0
	for object, err := range f.store.List(ctx, "") {
		switch name := object.Name; {
		case err != nil:
			return found, err
		case name == headName, strings.HasPrefix(name, chainPrefix):
			found.head = true
		case name == savepointName:
			found.savepoint = true
		case name == unfinishedName:
			found.unfinished = true
		case originOf(name).kind != foreignObject:
			found.ours = append(found.ours, name)
		case !strings.HasPrefix(name, "."):
			found.foreign = name
			if strings.HasSuffix(name, "/"+headName) {
				found.nested = name
			}
			foreign++
			if foreign > surveyLimit {
				return found, fmt.Errorf("%s holds over %d other files, such as %q; checkpoints and savepoints need a folder of their own", f.URL(), surveyLimit, name)
			}
		}
	}
	return found, nil
}

package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/objstore"
)

const parallelCopies = 16

// copyFiles copies files of source to the names that are their keys. It calls copied after each, one call at a time.
func (f *Folder) copyFiles(ctx context.Context, source *Folder, files map[string]File, copied func(name string, file File)) error {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCopies)
	for name, file := range files {
		group.Go(func() error {
			if err := f.copyFile(ctx, name, source, file); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			copied(name, file)
			return nil
		})
	}
	return group.Wait()
}

// copyFile checks the copy's checksum, or only its size where the bytes have stayed on the server.
func (f *Folder) copyFile(ctx context.Context, name string, source *Folder, file File) error {
	var info objstore.Info
	err := retry(ctx, writeTries, func() (err error) {
		err = f.store.Copy(ctx, name, source.store, file.Name)
		if err == nil {
			info, err = f.store.Stat(ctx, name)
		}
		return err
	})
	switch {
	case errors.Is(err, objstore.ErrNotFound):
		return source.missing(file.Name)
	case err != nil:
		return err
	case info.Size != file.Size || objstore.SameServer(f.store, source.store):
		return source.verify(file, info.Size, file.Checksum)
	}
	if err := f.download(ctx, File{Name: name, Size: file.Size, Checksum: file.Checksum}, io.Discard); err != nil {
		if cause := source.download(ctx, file, io.Discard); cause != nil {
			return cause
		}
		return fmt.Errorf("the copy of %s went wrong: %s", file.Name, err.Error())
	}
	return nil
}

// An inheritance is the files that a claim has copied so far, which need no second copy if it loses a race.
type inheritance struct {
	dest    *Folder
	attempt uint64
	// names maps a name in the source to that of its copy.
	names map[string]string
}

// copyFiles copies m's files out of source, and renames them in m.
func (i *inheritance) copyFiles(ctx context.Context, source *Folder, m *Manifest) error {
	if err := i.dest.checkSize(m.Size()); err != nil {
		return err
	}
	if i.attempt != m.Attempt { // the attempt that took our number may have swept the copies
		i.attempt, i.names = m.Attempt, map[string]string{}
	}
	wanted := map[string]File{}
	for file := range m.Files() {
		if i.names[file.Name] == "" {
			wanted[inheritedName(m.Attempt, path.Ext(file.Name))] = file
		}
	}
	if err := i.dest.copyFiles(ctx, source, wanted, func(name string, file File) { i.names[file.Name] = name }); err != nil {
		return err
	}
	m.renameFiles(i.names)
	return nil
}

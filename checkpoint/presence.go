package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/objstore"
)

// A LostError says that storage lacks files which a checkpoint was going to name.
type LostError struct {
	URL   string
	Names []string
}

func (e *LostError) Error() string {
	return fmt.Sprintf("%d of its files, such as %s, are gone from storage or have changed",
		len(e.Names), objstore.Join(e.URL, e.Names[0]))
}

// A listing holds the size of each state file in a folder, by name.
type listing map[string]int64

func (f *Folder) list(ctx context.Context, prefix string) (found listing, err error) {
	err = retry(ctx, writeTries, func() error {
		found = listing{}
		for object, err := range f.store.List(ctx, prefix) {
			if err != nil {
				return err
			}
			found[object.Name] = object.Size
		}
		return nil
	})
	return found, err
}

// checkPresent fails with a [*LostError] unless the folder holds all files, at their sizes. It takes one
// request for a thousand of them, and returns its listing, which is nil if there were no files to look for.
func (f *Folder) checkPresent(ctx context.Context, files []File) (listing, error) {
	if len(files) == 0 {
		return nil, nil
	}
	found, err := f.list(ctx, dataPrefix)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var lost []string
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCopies)
	for _, file := range files {
		if size, listed := found[file.Name]; listed && size == file.Size {
			continue
		}
		// On some stores a listing lags behind the writes.
		group.Go(func() error {
			info, err := f.store.Stat(ctx, file.Name)
			isWrongSize := err == nil && info.Size != file.Size
			if !errors.Is(err, objstore.ErrNotFound) && !isWrongSize {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			lost = append(lost, file.Name)
			return nil
		})
	}
	if err := group.Wait(); err != nil || len(lost) == 0 {
		return found, err
	}
	slices.Sort(lost)
	return nil, &LostError{URL: f.URL(), Names: lost}
}

// CheckFiles fails with the reason DamagedState if a file of m is missing or has another size. It reads none.
func (f *Folder) CheckFiles(ctx context.Context, m *Manifest) error {
	_, err := f.checkPresent(ctx, slices.Collect(m.Files()))
	if lost, ok := errors.AsType[*LostError](err); ok {
		return f.damaged(lost.Names[0], "is missing or has changed its size")
	}
	return err
}

// MarkLost notes the files of a [LostError], in place of any earlier ones, for [Files.Lost].
func (f *Folder) MarkLost(names []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lost = map[string]bool{}
	for _, name := range names {
		f.lost[name] = true
	}
}

// Lost reports whether a file that was stored is known to be gone. No checkpoint that names it completes,
// so its owner must upload its content anew, or call [Files.Replace].
func (f *Files) Lost(file File) bool {
	f.folder.mu.Lock()
	defer f.folder.mu.Unlock()
	return f.folder.lost[file.Name]
}

// Replace stores a lost file again under its name, which also mends the older checkpoints that name it.
func (f *Files) Replace(ctx context.Context, file File, r io.ReaderAt) error {
	switch sum, err := checksumOf(r, file.Size); {
	case err != nil:
		return err
	case sum != file.Checksum:
		return f.folder.missing(file.Name)
	}
	if err := f.put(ctx, file.Name, r, file.Size); err != nil {
		return err
	}
	f.folder.mu.Lock()
	defer f.folder.mu.Unlock()
	delete(f.folder.lost, file.Name)
	return nil
}

// Ping returns an error if storage does not answer a small request.
func (f *Folder) Ping(ctx context.Context) error {
	_, err := f.store.Stat(ctx, headName)
	wasCancelled := err != nil && ctx.Err() != nil
	if errors.Is(err, objstore.ErrUnavailable) || wasCancelled {
		return err
	}
	return nil
}

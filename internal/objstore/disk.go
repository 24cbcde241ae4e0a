package objstore

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// disk keeps each object as a file below root.
type disk struct{ root string }

func openDisk(root string) (Backend, error) {
	if root == "" {
		return nil, errors.New("the storage path is empty; name a folder or an s3:// URL")
	}
	root, err := filepath.Abs(root)
	return disk{root}, err
}

func (d disk) URL() string { return d.root }

func (d disk) path(name string) string { return filepath.Join(d.root, name) }

// cause drops the path from err, since the store adds it.
func cause(err error) error {
	if errors.Is(err, syscall.ENOTDIR) {
		return errors.New("a part of that path is a file; name a folder")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func (d disk) Get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	if _, err := d.Stat(ctx, name); err != nil {
		return nil, err
	}
	file, err := os.Open(d.path(name))
	if err != nil {
		return nil, cause(err)
	}
	if offset > 0 {
		if _, err := file.Seek(offset, io.SeekStart); err != nil {
			return nil, errors.Join(cause(err), file.Close())
		}
	}
	if length < 0 {
		return file, nil // a bare file lets the kernel do a copy
	}
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(file, length), file}, nil
}

func (d disk) Stat(_ context.Context, name string) (Info, error) {
	info, err := os.Stat(d.path(name))
	if err != nil {
		return Info{}, cause(err)
	}
	if info.IsDir() {
		return Info{}, ErrNotFound // as on S3, a folder is no object
	}
	return Info{Name: name, Size: info.Size(), Modified: info.ModTime()}, nil
}

func (d disk) Load(_ context.Context, name string) ([]byte, Version, error) {
	data, err := os.ReadFile(d.path(name))
	if err != nil {
		return nil, Absent, cause(err)
	}
	return data, VersionOf(data), nil
}

func (d disk) List(ctx context.Context, prefix string, yield func(Info) bool) error {
	dir, _ := path.Split(prefix)
	if err := d.walk(ctx, dir, prefix, yield); !errors.Is(err, fs.SkipAll) {
		return err
	}
	return nil
}

// walk lists dir, which is empty or ends in a slash. It follows links to files, but not to folders.
func (d disk) walk(ctx context.Context, dir, prefix string, yield func(Info) bool) error {
	entries, err := os.ReadDir(d.path(dir))
	if errors.Is(err, fs.ErrNotExist) || dir != "" && errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range entries {
		name := dir + entry.Name()
		if entry.IsDir() {
			name += "/" // so that "a.txt" sorts before "a/b"
		}
		if strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		if strings.HasSuffix(name, "/") {
			if err := d.walk(ctx, name, prefix, yield); err != nil {
				return err
			}
			continue
		}
		switch info, err := d.Stat(ctx, name); {
		case errors.Is(err, ErrNotFound): // deleted meanwhile
		case err != nil:
			return err
		case !yield(info):
			return fs.SkipAll
		}
	}
	return nil
}

func (d disk) Delete(_ context.Context, names []string) error {
	for _, name := range names {
		if err := os.Remove(d.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		// Folders exist only for what they hold, and Rmdir refuses one that holds anything.
		for dir := path.Dir(name); dir != "." && syscall.Rmdir(d.path(dir)) == nil; {
			dir = path.Dir(dir)
		}
	}
	return nil
}

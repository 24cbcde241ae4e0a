package objstore

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// lockPatience bounds the wait for a process that was paused in the middle of a swap.
const lockPatience = 10 * time.Second

func (d disk) Write(_ context.Context, name string, r io.Reader, size int64) error {
	return replaceFile(d.path(name), r, size, os.Rename)
}

func (d disk) Swap(ctx context.Context, name string, old Version, data []byte) (Version, error) {
	// The lock covers only the comparison and the rename, and none of the slow syncs.
	err := replaceFile(d.path(name), bytes.NewReader(data), int64(len(data)), func(aside, path string) error {
		dir, err := lockDir(ctx, filepath.Dir(path))
		if err != nil {
			return err
		}
		defer dir.Close()
		_, current, err := d.Load(ctx, name)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		if current != old {
			return ErrConflict
		}
		return os.Rename(aside, path)
	})
	if err != nil {
		return Absent, err
	}
	return VersionOf(data), nil
}

func (d disk) Move(_ context.Context, from, to string) error {
	dir := filepath.Dir(d.path(to))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return cause(err)
	}
	if err := os.Rename(d.path(from), d.path(to)); err != nil {
		return err
	}
	// A concurrent move may have made any of these folders, and not have synced it yet.
	for to != "." {
		to = filepath.Dir(to)
		if err := syncDir(d.path(to)); err != nil {
			return err
		}
	}
	return nil
}

// replaceFile writes a file aside, syncs it, has rename move it to path, and syncs the folder.
func replaceFile(path string, r io.Reader, size int64, rename func(aside, path string) error) error {
	dir := filepath.Dir(path)
	file, err := createIn(dir, UnfinishedPrefix+rand.Text())
	if err != nil {
		return cause(err)
	}
	err = CopyExactly(file, r, size)
	if err == nil {
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the first error is the one that matters
		return cause(err)
	}
	return syncDir(dir)
}

// createIn creates a file, and its folder if need be. A concurrent delete may remove that
// folder while it is still empty, hence the loop.
func createIn(dir, name string) (file *os.File, err error) {
	for range 100 {
		err = makeDir(dir)
		if err == nil {
			file, err = os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return file, err
}

// makeDir is [os.MkdirAll], but the new folders survive a power cut.
func makeDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if err := makeDir(parent); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(parent)
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// lockDir locks a folder until the returned file is closed or the process dies.
func lockDir(ctx context.Context, path string) (*os.File, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(time.Millisecond) {
		err = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		switch {
		case err == nil:
			return dir, nil
		case !errors.Is(err, syscall.EWOULDBLOCK):
		case time.Now().After(deadline):
			err = fmt.Errorf("another process has held the folder's lock for %s; resume or end it", lockPatience)
		default:
			err = ctx.Err()
		}
		if err != nil {
			return nil, errors.Join(err, dir.Close())
		}
	}
}

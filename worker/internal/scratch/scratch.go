// Package scratch gives a local run a folder for its state, and clears those of killed runs,
// which can be as large as their state was.
package scratch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const pattern = "weir-state-*"

// New makes a folder under the temporary directory. A lock on it, which dies with the process, shows that it is in use.
func New() (dir string, remove func(), err error) {
	removeAbandoned()
	dir, err = os.MkdirTemp("", pattern)
	if err != nil {
		return "", nil, fmt.Errorf("making a folder for local state: %w", err)
	}
	held, err := lock(dir)
	if err != nil {
		return "", nil, errors.Join(err, os.Remove(dir))
	}
	return dir, func() { discard(held) }, nil
}

func lock(dir string) (*os.File, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("locking %s: %w", dir, err), folder.Close())
	}
	return folder, nil
}

// discard leaves what it cannot remove to the next run.
func discard(held *os.File) {
	_ = os.RemoveAll(held.Name())
	_ = held.Close()
}

func removeAbandoned() {
	dirs, _ := filepath.Glob(filepath.Join(os.TempDir(), pattern)) // the pattern is well formed
	for _, dir := range dirs {
		// A folder that was just made may not be locked yet.
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || time.Since(info.ModTime()) < 10*time.Second {
			continue
		}
		if held, err := lock(dir); err == nil {
			discard(held)
		}
	}
}

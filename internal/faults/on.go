//go:build faults

package faults

import (
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Reach springs the trap at a point, if one is set.
func Reach(point Point) {
	dir := os.Getenv(EnvDir)
	if dir == "" {
		return
	}
	trap := filepath.Join(dir, string(point))
	action, err := os.ReadFile(trap)
	if err != nil || os.Remove(trap) != nil {
		return
	}
	signal := syscall.SIGKILL
	if string(action) == "stop" {
		signal = syscall.SIGSTOP
	}
	if err := syscall.Kill(os.Getpid(), signal); err != nil {
		panic(err)
	}
	time.Sleep(100 * time.Millisecond) // the signal may land on another thread a moment later
}

// Broken reports whether the environment breaks the rule.
func Broken(rule Rule) bool { return os.Getenv(EnvBreak) == string(rule) }

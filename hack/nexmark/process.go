package main

import (
	"context"
	"os/exec"
	"syscall"
)

// command returns one that ends with ctx, and so do its children: a signal to a script alone would leave its JVM.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}

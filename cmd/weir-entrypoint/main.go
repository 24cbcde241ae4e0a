//go:build linux

// Command weir-entrypoint starts Weir's image, and takes the arguments of weir.
//
// It serves as `weir worker` itself, and turns into the weir beside it for any other command. Merely
// initialising the operator's Kubernetes packages makes over 20 MiB resident, which no worker needs.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/weirstream/weir/cmd/internal/stockworker"
	"github.com/weirstream/weir/worker/launch"
)

func main() { launch.Exit("weir", run(os.Args[1:])) }

func run(args []string) error {
	if slices.Equal(args, []string{"worker"}) {
		runtime.MemProfileRate = 0 // nothing reads the profile, and its tables take memory
		unmapStartupPages()
		ctx, stop := launch.UntilSignal(context.Background())
		defer stop()
		return stockworker.Serve(ctx)
	}
	own, err := os.Executable()
	if err != nil {
		return err
	}
	weir := filepath.Join(filepath.Dir(own), "weir")
	return fmt.Errorf("cannot run %s: %w", weir, syscall.Exec(weir, append([]string{weir}, args...), os.Environ()))
}

package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
)

// version is set by the Makefile. After `go install`, the module's version stands in.
var version string

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the release, and the versions of its stored format and control protocol",
		Args:  takes(0),
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), "weir", versions())
			return err
		},
	}
}

func versions() string {
	release := version
	if info, ok := debug.ReadBuildInfo(); ok {
		release = cmp.Or(release, info.Main.Version)
	}
	return fmt.Sprintf("%s (%s, %s/%s, stored format %d, control protocol %d)",
		release, runtime.Version(), runtime.GOOS, runtime.GOARCH, checkpoint.Format, control.Version)
}

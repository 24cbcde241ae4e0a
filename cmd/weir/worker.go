package main

import (
	"github.com/spf13/cobra"

	"github.com/weirstream/weir/cmd/internal/stockworker"
)

func newWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "worker",
		Short: "Serve as a worker for SQL and YAML jobs; the operator starts this in pods",
		Args:  takes(0),
		RunE:  func(command *cobra.Command, _ []string) error { return stockworker.Serve(command.Context()) },
	}
}

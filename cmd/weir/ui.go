package main

import (
	"github.com/spf13/cobra"

	"github.com/weirstream/weir/console"
)

func newUICommand() *cobra.Command {
	var (
		target console.Target
		port   int
	)
	command := &cobra.Command{
		Use:   "ui",
		Short: "Serve a read-only dashboard of the jobs in a cluster",
		Long: `Serve a read-only dashboard of the jobs in a cluster on 127.0.0.1, until Ctrl-C.
It sees what the kubeconfig may see, and needs nothing in the cluster but the jobs themselves.`,
		Example:           "  weir ui -A --port 7480",
		Args:              takes(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			cluster, err := target.Connect()
			if err != nil {
				return err
			}
			return cluster.ServeDashboard(command.Context(), command.OutOrStdout(), port)
		},
	}
	command.Flags().IntVar(&port, "port", 0, "listen on this `port` in place of any free one")
	addTargetFlags(command, &target)
	addAllNamespacesFlag(command, &target)
	return command
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/weirstream/weir/console"
)

func newStatusCommand() *cobra.Command {
	var (
		target console.Target
		format console.Format
	)
	command := &cobra.Command{
		Use:   "status [JOB]",
		Short: "List the jobs in a cluster, or describe one",
		Long: `List the jobs in a cluster, or describe one: its conditions, the counts of its steps, and its
latest savepoints and Events. The exit status says whether the cluster answered, not how the job is.`,
		Example: `  weir status -A
  weir status edits -n analytics`,
		Args: func(command *cobra.Command, args []string) error {
			return takes(min(len(args), 1))(command, args)
		},
		ValidArgsFunction: completeJob(&target),
		RunE: func(command *cobra.Command, args []string) error {
			cluster, err := target.Connect()
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return cluster.List(command.Context(), command.OutOrStdout(), command.ErrOrStderr(), format)
			}
			return cluster.Describe(command.Context(), command.OutOrStdout(), args[0], format)
		},
	}
	addTargetFlags(command, &target)
	addAllNamespacesFlag(command, &target)
	addFormatFlag(command, &format)
	return command
}

package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/console"
)

func newSavepointCommand() *cobra.Command {
	var (
		target  console.Target
		request console.SavepointRequest
	)
	command := &cobra.Command{
		Use:   "savepoint JOB",
		Short: "Take a savepoint of a job in a cluster",
		Long: `Take a savepoint of a job in a cluster: create a Savepoint, wait for it, and print its location.
Progress goes to standard error. Ctrl-C and --timeout end the wait, but not the savepoint.`,
		Example: `  weir savepoint edits --name before-upgrade
  weir state ls "$(weir savepoint edits)"`,
		Args:              takes(1),
		ValidArgsFunction: completeJob(&target),
		RunE: func(command *cobra.Command, args []string) error {
			cluster, err := target.Connect()
			if err != nil {
				return err
			}
			request.Job = args[0]
			return cluster.Savepoint(command.Context(), command.OutOrStdout(), command.ErrOrStderr(), request)
		},
	}
	policies := []string{string(v1alpha1.DeletionPolicyRetain), string(v1alpha1.DeletionPolicyDelete)}
	flags := command.Flags()
	flags.StringVar(&request.Name, "name", "", "give the Savepoint this `name` in place of the job's with a random suffix")
	flags.StringVar(&request.URL, "url", "", "write to the folder at this `URL` in place of one beside the job's checkpoints")
	flags.StringVar(&request.DeletionPolicy, "deletion-policy", policies[0], "the `policy` for the files when the Savepoint is deleted: Retain or Delete")
	flags.DurationVar(&request.Timeout, "timeout", 30*time.Minute, "the longest `time` to wait; 0 for no limit")
	flags.BoolVar(&request.NoWait, "no-wait", false, "print the Savepoint's name and return at once")
	completeFlag(command, "deletion-policy", cobra.FixedCompletions(policies, cobra.ShellCompDirectiveNoFileComp))
	addTargetFlags(command, &target)
	addFormatFlag(command, &request.Format)
	return command
}

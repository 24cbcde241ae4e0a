package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/statetool"
)

func newStateDeleteCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "delete URL",
		Short: "Delete a savepoint, or the checkpoints of a job that is gone",
		Long: `Delete a savepoint, complete or not, or with --job the checkpoints of a job that is gone.

Any other folder is refused, and files that Weir did not write stay. A folder that is already empty is no error.
The folder of a job that is still taking checkpoints is refused, but that of a suspended job is not.`,
		Example: `  weir state delete ./edits-backup
  weir state delete --job s3://weir/checkpoints/default/edits`,
		Args: takes(1),
	}
	flags := command.Flags()
	id := flags.String("id", "", "refuse a savepoint that has another id")
	job := flags.Bool("job", false, "delete a job's folder, and so all its state")
	owner := flags.String("owner", "", "with --job, delete the folder only if the job with this `uid` owns it, "+
		"even if that seems to run")
	report := flags.String("report", "", reportUsage)
	command.MarkFlagsMutuallyExclusive("id", "job")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, url, storage := command.Context(), args[0], objstore.FromEnv()
		if *owner != "" && !*job {
			return errors.New("--owner is for a job's folder, and needs --job")
		}
		outcome, err := statetool.DescribeDeletion(ctx, url, storage, func() error {
			if *job {
				return statetool.DeleteJob(ctx, url, storage, *owner)
			}
			return statetool.Delete(ctx, url, storage, *id)
		})
		if err := statetool.Report(*report, nil, err); err != nil {
			return err
		}
		_, err = fmt.Fprintln(command.OutOrStdout(), outcome)
		return err
	}
	return command
}

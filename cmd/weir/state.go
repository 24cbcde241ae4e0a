package main

import (
	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/statetool"
)

func newStateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "state",
		Short: "Look into, copy and delete stored state, without the job's code",
		Long: `Look into, copy and delete stored state, without the job's code or a cluster.

A URL is a local path, file://, s3://, az://, gs:// or hdfs://. It names a savepoint, or a job's folder
(<storage>/<namespace>/<name>), which stands for the job's latest checkpoint.
S3 is reached through AWS_ENDPOINT_URL, AWS_REGION, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY,
Azure through AZURE_STORAGE_ACCOUNT and AZURE_STORAGE_KEY, Google through
GOOGLE_APPLICATION_CREDENTIALS, and HDFS as HADOOP_USER_NAME.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(newStateListCommand(), newStateGetCommand(), newStateExportCommand())
	command.AddCommand(newStateCopyCommand(), newStateDeleteCommand())
	return command
}

// reading makes command read the state that its first argument names.
func reading(command *cobra.Command, run func(source statetool.Source, args []string) error) *cobra.Command {
	id := command.Flags().Uint64("checkpoint", 0, "read the retained checkpoint with this `ID` instead of the latest")
	command.RunE = func(_ *cobra.Command, args []string) error {
		return run(statetool.Source{URL: args[0], Checkpoint: *id, Storage: objstore.FromEnv()}, args[1:])
	}
	return command
}

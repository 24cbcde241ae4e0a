package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/printable"
	"github.com/weirstream/weir/statetool"
)

const reportUsage = "also write the outcome to this `file`, as JSON"

func newStateCopyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "copy URL DEST",
		Short: "Make a savepoint of a checkpoint or of another savepoint",
		Long: `Make a savepoint of a checkpoint or of another savepoint.

DEST must be empty, and may be in another store. If DEST_AWS_ENDPOINT_URL or DEST_AWS_ACCESS_KEY_ID
is set, DEST is reached through the DEST_AWS_ variables alone, and so it is with those of Azure,
Google and HDFS. Within one server other than HDFS no file is downloaded, so only sizes are checked.
--max-parallelism and --compact read, check and rewrite every row.`,
		Example: `  weir state copy s3://weir/checkpoints/default/edits ./edits-backup
  weir state copy ./edits-backup ./edits-wider --max-parallelism 2880 --compact`,
		Args: takes(2),
	}
	var to statetool.Destination
	flags := command.Flags()
	flags.StringVar(&to.ID, "id", "", "name the savepoint, so that the same copy succeeds again without doing anything")
	flags.IntVar(&to.MaxParallelism, "max-parallelism", 0, "divide the copy into `N` key groups")
	flags.BoolVar(&to.Compact, "compact", false, "leave expired and deleted rows behind")
	report := flags.String("report", "", reportUsage)
	return reading(command, func(from statetool.Source, args []string) error {
		to.URL, to.Storage = args[0], from.Storage
		if own, given := destinationStorage(to.URL); given {
			to.Storage = own
		}
		if flags.Changed("max-parallelism") && to.MaxParallelism == 0 {
			return errors.New("--max-parallelism must be at least 1")
		}
		saved, err := statetool.Copy(command.Context(), from, to)
		if err := statetool.Report(*report, saved, err); err != nil {
			return err
		}
		_, err = fmt.Fprintf(command.OutOrStdout(), "saved checkpoint %d (%s) to %s\n",
			saved.ID, humanize.IBytes(uint64(saved.Size())), printable.Line(to.URL))
		if sinks := saved.PendingSinks(); err == nil && len(sinks) > 0 {
			_, err = fmt.Fprintf(command.ErrOrStderr(), "The job had not stopped, so the copy covers output of %q "+
				"that may be uncommitted. A job that starts from the copy commits it, and needs that output in place.\n", sinks)
		}
		return err
	})
}

// destinationStorage reads the DEST_ variables, and reports whether they say how to reach the URL.
func destinationStorage(url string) (own objstore.Config, given bool) {
	own = objstore.FromVariables(func(name string) string { return os.Getenv("DEST_" + name) })
	switch objstore.KindOf(url) {
	case "az":
		return own, own.Azure != objstore.AzureConfig{}
	case "gs":
		return own, own.Google != objstore.GoogleConfig{}
	case "hdfs":
		return own, own.HDFS != objstore.HDFSConfig{}
	}
	return own, own.Endpoint != "" || own.AccessKeyID != "" || own.Profile != ""
}

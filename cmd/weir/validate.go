package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/controllers/jobspec"
	"github.com/weirstream/weir/pipeline"
)

func newValidateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate FILE",
		Short: "Report a StreamJob manifest's mistakes, without running it",
		Args:  takes(1),
		RunE: func(command *cobra.Command, args []string) error {
			path := args[0]
			job, warnings, err := pipeline.Inspect(path)
			if err != nil {
				return err
			}
			if _, err := jobspec.Config(job); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			for _, warning := range warnings {
				command.PrintErrln("warning:", warning)
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s is valid\n", path)
			return err
		},
	}
}

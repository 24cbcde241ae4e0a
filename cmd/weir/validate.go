package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/controllers"
	"github.com/weirstream/weir/pipeline"
	"github.com/weirstream/weir/worker/launch"
)

func newValidateCommand() *cobra.Command {
	var against string
	command := &cobra.Command{
		Use:   "validate FILE",
		Short: "Report a StreamJob manifest's mistakes, without running it",
		Args:  takes(1),
		RunE: func(command *cobra.Command, args []string) error {
			path := args[0]
			job, warnings, err := pipeline.Inspect(path)
			if err != nil {
				return err
			}
			inCluster, err := controllers.Check(job)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			for _, warning := range append(warnings, inCluster...) {
				command.PrintErrln("warning:", warning)
			}
			if against != "" {
				run, err := loadLocal(path, pipeline.Env{SkipSecrets: true})
				if err != nil {
					return err
				}
				return launch.CheckAgainst(command.Context(), run, against)
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s is valid\n", path)
			return err
		},
	}
	command.Flags().StringVar(&against, "against", "", launch.AgainstUsage)
	return command
}

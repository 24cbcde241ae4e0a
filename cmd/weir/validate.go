package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/controllers"
	"github.com/weirstream/weir/pipeline"
	"github.com/weirstream/weir/worker/launch"
)

func newValidateCommand() *cobra.Command {
	var (
		against string
		values  map[string]string
	)
	command := &cobra.Command{
		Use:   "validate FILE",
		Short: "Report the mistakes in a SQL script or a StreamJob manifest, without running it",
		Args:  takes(1),
		RunE: func(command *cobra.Command, args []string) error {
			path := args[0]
			job, warnings, err := pipeline.InspectWith(path, values)
			if err != nil {
				return err
			}
			var inCluster []string
			if !pipeline.IsScript(path) {
				if inCluster, err = controllers.Check(job); err != nil {
					return fmt.Errorf("%s: %w", path, err)
				}
			}
			for _, variable := range job.Spec.Variables {
				if variable.Value == nil && variable.ValueFrom == nil {
					inCluster = append(inCluster, fmt.Sprintf("spec.variables: a cluster needs a value or valueFrom for %q", variable.Name))
				}
			}
			for _, warning := range append(warnings, inCluster...) {
				command.PrintErrln("warning:", warning)
			}
			if against != "" {
				run, err := loadLocal(path, pipeline.Env{SkipSecrets: true, Values: values})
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
	values = addVarFlag(command)
	return command
}

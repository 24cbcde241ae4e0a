package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/printable"
	"github.com/weirstream/weir/pipeline"
	"github.com/weirstream/weir/worker/launch"
)

func newExplainCommand() *cobra.Command {
	var (
		against string
		env     = pipeline.Env{SkipSecrets: true}
	)
	command := &cobra.Command{
		Use:   "explain FILE",
		Short: "Show a job's plan: its operators, their keys, and what bounds their state",
		Args:  takes(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := explain(command, args[0], env); err != nil || against == "" {
				return err
			}
			run, err := loadLocal(args[0], env)
			if err != nil {
				return err
			}
			return launch.CheckAgainst(command.Context(), run, against)
		},
	}
	command.Flags().StringVar(&against, "against", "",
		"also say what the job keeps of the state in the savepoint or job folder at this `URL`, and what is new or refused")
	env.Values = addVarFlag(command)
	return command
}

func explain(command *cobra.Command, path string, env pipeline.Env) error {
	job, warnings, err := pipeline.InspectWith(path, env.Values)
	if err != nil {
		return err
	}
	if job.Spec.Image != "" {
		return fmt.Errorf("%s has no spec.pipeline; a job written in Go has no plan to show", path)
	}
	p, err := pipeline.PlanJob(&job.Spec, env.For(path))
	if err != nil {
		return inFile(path, err)
	}
	var page strings.Builder
	for line := range strings.SplitSeq(p.Explain(), "\n") {
		fmt.Fprintln(&page, printable.Text(line))
	}
	for _, warning := range append(warnings, p.Unbounded()...) {
		fmt.Fprintln(&page, "warning:", printable.Text(warning))
	}
	_, err = fmt.Fprint(command.OutOrStdout(), page.String())
	return err
}

// Command weir is Weir's command line, its kubectl plugin, its operator and its stock worker.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/worker/launch"
)

func main() {
	ctx, stop := launch.UntilSignal(context.Background())
	err := newRootCommand().ExecuteContext(ctx)
	stop()
	launch.Exit("weir", err)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "weir",
		Short:         "Run stateful stream jobs, on a laptop or on Kubernetes",
		Version:       versions(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	switch filepath.Base(os.Args[0]) {
	case "kubectl-weir":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl weir"}
	case "kubectl_complete-weir": // what kubectl runs to complete a plugin's arguments
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.AddCommand(
		newRunCommand(),
		newSQLCommand(),
		newWorkerCommand(),
		newValidateCommand(),
		newTestCommand(),
		newExplainCommand(),
		newStateCommand(),
		newVersionCommand(),
		newStatusCommand(),
		newSavepointCommand(),
		newUICommand(),
		newOperatorCommand(),
		newRetireCommand(),
	)
	return root
}

// takes accepts exactly the arguments that the command's usage line names.
func takes(count int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) != count {
			return fmt.Errorf("got %d arguments; the usage is `%s`", len(args), command.UseLine())
		}
		return nil
	}
}

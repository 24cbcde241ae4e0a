package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/console"
)

// addTargetFlags gives a command kubectl's flags for choosing a cluster and a namespace.
func addTargetFlags(command *cobra.Command, target *console.Target) {
	flags := command.Flags()
	flags.StringVar(&target.Kubeconfig, "kubeconfig", "", "read this `file` in place of $KUBECONFIG or ~/.kube/config")
	flags.StringVar(&target.Context, "context", "", "use the context of this `name` in place of the current one")
	flags.StringVarP(&target.Namespace, "namespace", "n", "", "use the namespace of this `name` in place of the context's")
	completeFlag(command, "context", offer(func(context.Context) []string { return target.Contexts() }))
	completeFlag(command, "namespace", offer(func(ctx context.Context) []string { return target.Namespaces(ctx) }))
}

func addAllNamespacesFlag(command *cobra.Command, target *console.Target) {
	command.Flags().BoolVarP(&target.AllNamespaces, "all-namespaces", "A", false, "show the jobs of every namespace")
}

func addFormatFlag(command *cobra.Command, format *console.Format) {
	command.Flags().VarP(format, "output", "o", "print the resource itself, in this format")
	completeFlag(command, "output", cobra.FixedCompletions(console.Formats, cobra.ShellCompDirectiveNoFileComp))
}

func completeFlag(command *cobra.Command, name string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, complete))
}

// completeJob completes a command's only argument with the names of jobs.
func completeJob(target *console.Target) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return offer(target.JobNames)(command, args, typed)
	}
}

func offer(names func(context.Context) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		other := func(name string) bool { return !strings.HasPrefix(name, typed) }
		return slices.DeleteFunc(names(command.Context()), other), cobra.ShellCompDirectiveNoFileComp
	}
}

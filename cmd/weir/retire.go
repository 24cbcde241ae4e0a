package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/weirstream/weir/controllers"
)

func newRetireCommand() *cobra.Command {
	var (
		rules     = clientcmd.NewDefaultClientConfigLoadingRules()
		overrides clientcmd.ConfigOverrides
		home      string
	)
	command := &cobra.Command{
		Use:   "retire",
		Short: "After removing the operator, mark its jobs as not served and remove its finalizers",
		Args:  takes(0),
		RunE: func(command *cobra.Command, _ []string) error {
			cluster, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &overrides).ClientConfig()
			if err != nil {
				return fmt.Errorf("cannot use the kubeconfig: %w", err)
			}
			cluster.QPS = -1 // it makes one request at a time
			return controllers.Retire(command.Context(), cluster, home, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.StringVar(&rules.ExplicitPath, "kubeconfig", "", "read this `file` in place of $KUBECONFIG or ~/.kube/config")
	flags.StringVar(&overrides.CurrentContext, "context", "", "use the context of this `name` in place of the current one")
	flags.StringVarP(&home, "namespace", "n", "weir-system", "the `name` of the namespace that the operator ran in")
	return command
}

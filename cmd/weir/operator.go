package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/weirstream/weir/controllers"
)

// operatorGCPercent spends a little CPU on memory: with many jobs, Go's default leaves as much garbage as all their connections hold.
const operatorGCPercent = 50

func newOperatorCommand() *cobra.Command {
	options := controllers.Options{PodName: os.Getenv("POD_NAME")}
	var selector, levelName string
	command := &cobra.Command{
		Use:   "operator",
		Short: "Reconcile StreamJobs and Savepoints in the current cluster",
		Args:  takes(0),
		RunE: func(command *cobra.Command, _ []string) error {
			var level slog.Level
			if err := level.UnmarshalText([]byte(levelName)); err != nil {
				return fmt.Errorf("--log-level: %q is unknown; use debug, info, warn or error", levelName)
			}
			if options.CertificateLifetime < 10*time.Second {
				return errors.New("--certificate-lifetime: use at least 10s")
			}
			if options.RolloutInterval < 0 {
				return errors.New("--rollout-interval: it may not be negative")
			}
			if err := chooseNamespaces(&options, selector); err != nil {
				return err
			}
			logger := logr.FromSlogHandler(slog.NewJSONHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
			log.SetLogger(logger)
			klog.SetLogger(logger)
			cluster, err := config.GetConfig()
			if err != nil {
				return fmt.Errorf("found no cluster; run in a pod, or set KUBECONFIG: %w", err)
			}
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(operatorGCPercent)
			}
			return controllers.Run(command.Context(), cluster, options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Namespace, "namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), "weir-system"), "the operator's own namespace, for its lease and its certificate authority")
	flags.StringSliceVar(&options.WatchNamespaces, "watch-namespaces", nil, "serve only these namespaces (default all)")
	flags.StringVar(&selector, "namespace-selector", "", "serve only the namespaces whose labels match, such as weirstream.io/enabled=true")
	flags.StringVar(&options.WorkerImage, "worker-image", "", "the image that runs pipelines (default the operator's own)")
	flags.StringVar(&options.DefaultsFile, "defaults", "", "a YAML file with the state, checkpoint, worker, restart and upgrade settings of jobs that do not set them")
	flags.DurationVar(&options.RolloutInterval, "rollout-interval", 0,
		"update outdated jobs one at a time, each after the one before has run well for this long (default never)")
	flags.DurationVar(&options.CertificateLifetime, "certificate-lifetime", 365*24*time.Hour, "how long a job's certificate is valid; it is renewed halfway")
	flags.BoolVar(&options.LeaderElection, "leader-elect", true, "let one replica act at a time")
	flags.StringVar(&options.MetricsAddress, "metrics-address", ":8080", "where to serve /metrics, or 0 for nowhere")
	flags.StringVar(&options.ProbeAddress, "probe-address", ":8081", "where to serve /healthz and /readyz, or 0 for nowhere")
	flags.StringVar(&options.WebhookAddress, "webhook-address", "0", "where to serve the validating webhook, or 0 for nowhere")
	flags.StringVar(&options.WebhookCertDir, "webhook-cert-dir", "",
		"a folder with the webhook's tls.crt and tls.key (default a certificate from the operator's own authority)")
	flags.StringVar(&levelName, "log-level", "info", "debug, info, warn or error")
	return command
}

func chooseNamespaces(options *controllers.Options, selector string) (err error) {
	if slices.Contains(options.WatchNamespaces, "") {
		options.WatchNamespaces = nil // to Kubernetes, the empty name is all namespaces
	}
	if selector == "" {
		return nil
	}
	if len(options.WatchNamespaces) > 0 {
		return errors.New("give --watch-namespaces or --namespace-selector, not both")
	}
	options.NamespaceSelector, err = labels.Parse(selector)
	if err != nil {
		return fmt.Errorf("--namespace-selector: %w", err)
	}
	return nil
}

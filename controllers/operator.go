// Package controllers is Weir's operator: it reconciles StreamJobs and Savepoints. It is not part of Weir's API.
//
// It reads no user's Secret and no bucket, and no reconcile waits for a worker. Everything that it needs after a
// restart is in the API server or the workers, so stopping or upgrading it restarts no job.
//
// Each object is reconciled by one goroutine at a time, and only on the elected leader.
package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/weirstream/weir/internal/pki"
)

const (
	// operatorName is that of the operator's lease and Service, and the one under which it writes.
	operatorName = "weir-operator"
	// authoritySecret, in the operator's namespace, is the one Secret that the operator reads.
	authoritySecret = "weir-ca"
	// reconcilers is how many objects of each kind are reconciled at once.
	reconcilers = 16

	// The lease is short, because a job whose node took the leader with it waits for the next one.
	leaseDuration = 10 * time.Second
	leaseDeadline = 7 * time.Second
	leaseRetry    = time.Second
)

// Options configures the operator.
type Options struct {
	// Namespace is the operator's own, which holds its lease and its certificate authority.
	Namespace string
	// WatchNamespaces or NamespaceSelector says which namespaces to serve. With neither, all are.
	WatchNamespaces   []string
	NamespaceSelector labels.Selector
	// WorkerImage runs pipelines and storage tasks. When empty, it is the image of the operator's own pod, PodName.
	WorkerImage, PodName string
	// DefaultsFile holds the settings of jobs that do not set them. It may be empty.
	DefaultsFile string
	// RolloutInterval is how long an updated job must run well before the next is updated. Zero updates none.
	RolloutInterval time.Duration
	// CertificateLifetime is that of a job's certificate, which is renewed when half of it has passed.
	CertificateLifetime time.Duration
	LeaderElection      bool
	// MetricsAddress, ProbeAddress and WebhookAddress are host:port, or "0" for none.
	MetricsAddress, ProbeAddress, WebhookAddress string
	// WebhookCertDir holds the webhook's tls.crt and tls.key. When empty, the operator's authority signs one.
	WebhookCertDir string
}

// Run runs the operator until ctx ends or it loses its lease. Call it once in a process.
func Run(ctx context.Context, cluster *rest.Config, options Options) error {
	defaults, err := readDefaults(options.DefaultsFile)
	if err != nil {
		return err
	}
	mgr, err := newManager(cluster, options)
	if err != nil {
		return err
	}
	shared, err := newKube(ctx, mgr, options)
	if err != nil {
		return err
	}
	var system corev1.Namespace
	if err := shared.direct.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return fmt.Errorf("cannot read the namespace kube-system, whose uid identifies the cluster: %w", err)
	}
	if options.WorkerImage == "" {
		options.WorkerImage, err = ownImage(ctx, shared.direct, options)
		if err != nil {
			return fmt.Errorf("cannot find the operator's own image to run workers from; give --worker-image: %w", err)
		}
	}
	authority, err := loadAuthority(ctx, shared.client, options.Namespace)
	if err != nil {
		return fmt.Errorf("cannot use the certificate authority in Secret %s/%s: %w", options.Namespace, authoritySecret, err)
	}

	jobs := &jobReconciler{
		kube: shared, options: options, defaults: defaults, cluster: string(system.UID), authority: authority,
	}
	savepoints := &savepointReconciler{kube: shared, image: options.WorkerImage, jobs: &jobs.jobs}
	hook := webhookServer{kube: shared, options: options, defaults: defaults, authority: authority}
	err = errors.Join(
		mgr.Add(shared.scope),
		jobs.setUp(mgr),
		savepoints.setUp(mgr),
		hook.setUp(mgr),
		defaults.setUp(mgr),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		metrics.Registry.Register(jobCollector{jobs: &jobs.jobs, cache: shared.client}),
		metrics.Registry.Register(operatorCollector{kube: shared, elected: mgr.Elected(), defaults: defaults}),
	)
	if err != nil {
		return err
	}
	// Only the lease shows that a job outside the scope is not served by another operator with the same home.
	if options.LeaderElection && shared.scope.Limited() {
		if err := mgr.Add(caretaker{kube: shared, authority: authority.Fingerprint()}); err != nil {
			return err
		}
	}
	return mgr.Start(ctx)
}

func newManager(cluster *rest.Config, options Options) (manager.Manager, error) {
	scheme, err := newScheme()
	if err != nil {
		return nil, err
	}
	mgr, err := manager.New(cluster, manager.Options{
		Scheme:                        scheme,
		Controller:                    config.Controller{MaxConcurrentReconciles: reconcilers, ReconciliationTimeout: time.Minute},
		Metrics:                       server.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress:        options.ProbeAddress,
		LeaderElection:                options.LeaderElection,
		LeaderElectionID:              operatorName,
		LeaderElectionNamespace:       options.Namespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 new(leaseDuration),
		RenewDeadline:                 new(leaseDeadline),
		RetryPeriod:                   new(leaseRetry),
	})
	if err != nil {
		return nil, fmt.Errorf("cannot reach the cluster: %w", err)
	}
	return mgr, nil
}

func ownImage(ctx context.Context, cluster client.Reader, options Options) (string, error) {
	var own corev1.Pod
	if err := cluster.Get(ctx, client.ObjectKey{Namespace: options.Namespace, Name: options.PodName}, &own); err != nil {
		return "", err
	}
	operator := slices.IndexFunc(own.Spec.Containers, func(c corev1.Container) bool { return c.Name == "operator" })
	return own.Spec.Containers[max(operator, 0)].Image, nil
}

// loadAuthority makes the authority if there is none. When replicas race, all use the winner's.
func loadAuthority(ctx context.Context, c client.Client, namespace string) (*pki.Authority, error) {
	key := client.ObjectKey{Namespace: namespace, Name: authoritySecret}
	secret := &corev1.Secret{}
	err := c.Get(ctx, key, secret)
	if apierrors.IsNotFound(err) {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: authoritySecret}, Type: corev1.SecretTypeTLS}
		secret.Data, err = pki.Generate()
		if err != nil {
			return nil, err
		}
		err = c.Create(ctx, secret)
		if apierrors.IsAlreadyExists(err) {
			err = c.Get(ctx, key, secret)
		}
	}
	if err != nil {
		return nil, err
	}
	return pki.Load(secret.Data)
}

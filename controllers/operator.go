// Package controllers is Weir's operator: it reconciles StreamJobs and Savepoints. It is not part of Weir's API.
//
// It reads no user's Secret and no bucket, and no reconcile waits for a worker. Everything that it needs after a
// restart is in the API server or the workers, so stopping or upgrading it restarts no job.
//
// Each object is reconciled by one goroutine at a time, and only on the elected leader.
package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/jobspec"
	"github.com/weirstream/weir/internal/pki"
)

const (
	// authoritySecret, in the operator's namespace, is the one Secret that the operator reads.
	authoritySecret = "weir-ca"
	leaseName       = "weir-operator"
	// reconcilers is how many objects of each kind are reconciled at once.
	reconcilers = 16

	// The cache's indexes.
	byOwner = "owner"
	byJob   = "job"
)

// Options configures the operator.
type Options struct {
	// Namespace is the operator's own, which holds its lease and its certificate authority.
	Namespace string
	// WatchNamespaces limits the operator to these. When empty, it serves all.
	WatchNamespaces []string
	// WorkerImage runs pipelines and storage tasks. When empty, it is the image of the operator's own pod, PodName.
	WorkerImage, PodName string
	Defaults             jobspec.Defaults
	// CertificateLifetime is that of a job's certificate, which is renewed when half of it has passed.
	CertificateLifetime time.Duration
	LeaderElection      bool
	// MetricsAddress and ProbeAddress are host:port, or "0" for none.
	MetricsAddress, ProbeAddress string
}

// Run runs the operator until ctx ends or it loses its lease. Call it once in a process.
func Run(ctx context.Context, cluster *rest.Config, options Options) error {
	mgr, err := newManager(cluster, options)
	if err != nil {
		return err
	}
	var system corev1.Namespace
	if err := mgr.GetAPIReader().Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return fmt.Errorf("cannot read the namespace kube-system, whose uid identifies the cluster: %w", err)
	}
	if options.WorkerImage == "" {
		var own corev1.Pod
		if err := mgr.GetAPIReader().Get(ctx, client.ObjectKey{Namespace: options.Namespace, Name: options.PodName}, &own); err != nil {
			return fmt.Errorf("cannot find the operator's own image to run workers from; give --worker-image: %w", err)
		}
		options.WorkerImage = own.Spec.Containers[max(slices.IndexFunc(own.Spec.Containers, func(c corev1.Container) bool { return c.Name == "operator" }), 0)].Image
	}
	authority, err := loadAuthority(ctx, mgr.GetClient(), options.Namespace)
	if err != nil {
		return fmt.Errorf("cannot use the certificate authority in Secret %s/%s: %w", options.Namespace, authoritySecret, err)
	}
	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	shared := kube{
		client:    mgr.GetClient(),
		direct:    mgr.GetAPIReader(),
		recorder:  mgr.GetEventRecorder("weir-operator"),
		revisions: revision.Store{Client: mgr.GetClient()},
	}
	jobs := &jobReconciler{kube: shared, options: options, cluster: string(system.UID), authority: authority}
	savepoints := &savepointReconciler{kube: shared, image: options.WorkerImage, jobs: &jobs.jobs}
	for _, setUp := range []func(manager.Manager) error{jobs.setUp, savepoints.setUp, addProbes} {
		if err := setUp(mgr); err != nil {
			return err
		}
	}
	if err := metrics.Registry.Register(jobCollector{jobs: &jobs.jobs, cache: shared.client}); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager(cluster *rest.Config, options Options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme, policyv1.AddToScheme, v1alpha1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	workers, err := labels.Parse(v1alpha1.JobLabel)
	if err != nil {
		return nil, err
	}
	caching := cache.Options{
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject:         map[client.Object]cache.ByObject{&corev1.Pod{}: {Label: workers, Transform: trimPod}},
	}
	if len(options.WatchNamespaces) > 0 {
		caching.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range options.WatchNamespaces {
			caching.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	mgr, err := manager.New(cluster, manager.Options{
		Scheme: scheme,
		Cache:  caching,
		Client: client.Options{FieldOwner: "weir-operator", Cache: &client.CacheOptions{
			DisableFor: []client.Object{&corev1.Secret{}, &appsv1.ControllerRevision{}, &batchv1.Job{}},
		}},
		Controller:                    config.Controller{MaxConcurrentReconciles: reconcilers, ReconciliationTimeout: time.Minute},
		Metrics:                       server.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress:        options.ProbeAddress,
		LeaderElection:                options.LeaderElection,
		LeaderElectionID:              leaseName,
		LeaderElectionNamespace:       options.Namespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return nil, fmt.Errorf("cannot reach the cluster: %w", err)
	}
	return mgr, nil
}

// trimPod keeps the cache small: the operator reads a pod's name, labels and status, never its spec.
func trimPod(object any) (any, error) {
	if pod, ok := object.(*corev1.Pod); ok {
		pod.Spec, pod.ManagedFields, pod.Annotations = corev1.PodSpec{}, nil, nil
	}
	return object, nil
}

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	err := indexer.IndexField(ctx, &corev1.Pod{}, byOwner, func(pod client.Object) []string {
		if owner := metav1.GetControllerOf(pod); owner != nil {
			return []string{string(owner.UID)}
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = indexer.IndexField(ctx, &v1alpha1.Savepoint{}, byJob, func(object client.Object) []string {
		return []string{jobOf(object).Name}
	})
	if err != nil {
		return fmt.Errorf("cannot watch Savepoints; install Weir's CRDs first: %w", err)
	}
	return nil
}

func addProbes(mgr manager.Manager) error {
	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return err
	}
	return mgr.AddReadyzCheck("ping", healthz.Ping)
}

// loadAuthority makes the authority if there is none. When replicas race, all use the winner's.
func loadAuthority(ctx context.Context, c client.Client, namespace string) (*pki.Authority, error) {
	key := client.ObjectKey{Namespace: namespace, Name: authoritySecret}
	secret := &corev1.Secret{}
	err := c.Get(ctx, key, secret)
	if apierrors.IsNotFound(err) {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: authoritySecret}, Type: corev1.SecretTypeTLS}
		if secret.Data, err = pki.Generate(); err != nil {
			return nil, err
		}
		if err = c.Create(ctx, secret); apierrors.IsAlreadyExists(err) {
			err = c.Get(ctx, key, secret)
		}
	}
	if err != nil {
		return nil, err
	}
	return pki.Load(secret.Data)
}

package controllers

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/internal/scope"
)

// The caches' indexes.
const (
	byOwner = "owner"
	byJob   = "job"
)

func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		admissionv1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme, coordinationv1.AddToScheme,
		corev1.AddToScheme, policyv1.AddToScheme, v1alpha1.AddToScheme)
	return scheme, builder.AddToScheme(scheme)
}

// newKube makes the clients. They read the scope's caches, because the manager's waits for every namespace.
func newKube(ctx context.Context, mgr manager.Manager, options Options) (kube, error) {
	for _, kind := range []string{"StreamJob", "Savepoint"} {
		if _, err := mgr.GetRESTMapper().RESTMapping(v1alpha1.GroupVersion.WithKind(kind).GroupKind()); err != nil {
			return kube{}, fmt.Errorf("cannot watch %ss; install Weir's CRDs first: %w", kind, err)
		}
	}
	if options.NamespaceSelector != nil {
		if err := mgr.GetAPIReader().List(ctx, &corev1.NamespaceList{}, client.Limit(1)); err != nil {
			return kube{}, fmt.Errorf("--namespace-selector needs the rights of the ClusterRole weir-namespaces: %w", err)
		}
	}
	workers, err := labels.Parse(v1alpha1.JobLabel)
	if err != nil {
		return kube{}, err
	}
	served := scope.New(scope.Options{
		Names:    options.WatchNamespaces,
		Selector: options.NamespaceSelector,
		Cluster:  mgr.GetConfig(),
		Prepare:  addInformers,
		Cache: func() cache.Options {
			return cache.Options{
				HTTPClient:                  mgr.GetHTTPClient(),
				Scheme:                      mgr.GetScheme(),
				Mapper:                      mgr.GetRESTMapper(),
				ReaderFailOnMissingInformer: true,
				DefaultTransform:            cache.TransformStripManagedFields(),
				ByObject:                    map[client.Object]cache.ByObject{&corev1.Pod{}: {Label: workers, Transform: trimPod}},
			}
		},
	})
	cached, err := client.New(mgr.GetConfig(), client.Options{
		HTTPClient: mgr.GetHTTPClient(),
		Scheme:     mgr.GetScheme(),
		Mapper:     mgr.GetRESTMapper(),
		FieldOwner: operatorName,
		Cache: &client.CacheOptions{
			Reader:     served,
			DisableFor: []client.Object{&corev1.Secret{}, &appsv1.ControllerRevision{}, &batchv1.Job{}},
		},
	})
	return kube{
		client:    cached,
		direct:    mgr.GetAPIReader(),
		recorder:  mgr.GetEventRecorder(operatorName),
		revisions: revision.Store{Client: cached},
		scope:     served,
		home:      options.Namespace,
		filesLeft: new(atomic.Int64),
	}, err
}

// trimPod keeps the cache small: the operator reads a pod's name, labels, node and status, and no more.
func trimPod(object any) (any, error) {
	if pod, ok := object.(*corev1.Pod); ok {
		pod.Spec, pod.ManagedFields, pod.Annotations = corev1.PodSpec{NodeName: pod.Spec.NodeName}, nil, nil
	}
	return object, nil
}

func addInformers(ctx context.Context, objects cache.Cache) error {
	ownerOf := func(pod client.Object) []string {
		if owner := metav1.GetControllerOf(pod); owner != nil {
			return []string{string(owner.UID)}
		}
		return nil
	}
	jobNameOf := func(savepoint client.Object) []string { return []string{jobOf(savepoint).Name} }
	_, err := objects.GetInformer(ctx, &v1alpha1.StreamJob{})
	return errors.Join(err,
		objects.IndexField(ctx, &corev1.Pod{}, byOwner, ownerOf),
		objects.IndexField(ctx, &v1alpha1.Savepoint{}, byJob, jobNameOf))
}

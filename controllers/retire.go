package controllers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/pki"
)

// Retire does what a removed operator no longer can: it marks its jobs as not served, and takes Weir's finalizer
// off all objects, but for those in namespaces that another operator serves. An operator that comes later undoes both.
// home is the operator's own namespace, and each change is a line in report.
func Retire(ctx context.Context, cluster *rest.Config, home string, report io.Writer) error {
	c, err := caretakerOfRemoved(ctx, cluster, home)
	if err != nil {
		return err
	}
	var jobs v1alpha1.StreamJobList
	if err := c.direct.List(ctx, &jobs); err != nil {
		return err
	}
	foreign := map[string]bool{}
	for i := range jobs.Items {
		job := &jobs.Items[i]
		switch {
		case job.Status.Ledger == nil || job.Status.Phase == v1alpha1.JobUnknown:
		case !c.servedLast(job):
			foreign[job.Namespace] = true
			fmt.Fprintf(report, "%s/%s belongs to an operator outside %s, so its namespace is left alone\n",
				job.Namespace, job.Name, home)
		default:
			if err := c.markUnserved(ctx, job, "has been removed"); err != nil {
				return err
			}
			fmt.Fprintf(report, "%s/%s is marked as not served\n", job.Namespace, job.Name)
		}
	}

	held, err := c.held(ctx, metav1.NamespaceAll)
	if err != nil {
		return err
	}
	for _, h := range held {
		if foreign[h.object.GetNamespace()] {
			continue
		}
		if err := c.dropFinalizer(ctx, h.object); err != nil {
			return err
		}
		if h.folder != "" {
			fmt.Fprintf(report, "%s/%s can be deleted, which leaves its files in %s\n",
				h.object.GetNamespace(), h.object.GetName(), h.folder)
		}
	}
	return nil
}

func caretakerOfRemoved(ctx context.Context, cluster *rest.Config, home string) (caretaker, error) {
	scheme, err := newScheme()
	if err != nil {
		return caretaker{}, err
	}
	direct, err := client.New(cluster, client.Options{Scheme: scheme, FieldOwner: operatorName})
	if err != nil {
		return caretaker{}, err
	}
	var lease coordinationv1.Lease
	var secret corev1.Secret
	err = errors.Join(
		client.IgnoreNotFound(direct.Get(ctx, client.ObjectKey{Namespace: home, Name: operatorName}, &lease)),
		client.IgnoreNotFound(direct.Get(ctx, client.ObjectKey{Namespace: home, Name: authoritySecret}, &secret)))
	if err != nil {
		return caretaker{}, err
	}
	held := lease.Spec.HolderIdentity != nil && *lease.Spec.HolderIdentity != ""
	if renewed := lease.Spec.RenewTime; held && renewed != nil && time.Since(renewed.Time) < leaseDuration {
		return caretaker{}, fmt.Errorf("the operator in %s held its lease a moment ago; remove it, and wait for %s",
			home, leaseDuration)
	}
	c := caretaker{kube: kube{client: direct, direct: direct, home: home}}
	if authority, err := pki.Load(secret.Data); err == nil {
		c.authority = authority.Fingerprint()
	}
	return c, nil
}

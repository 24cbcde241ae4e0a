package revision

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Store keeps revisions in the API server, as ControllerRevisions that go when their owner does.
// Its client must not read them from a cache.
type Store struct{ Client client.Client }

// Save stores a revision under a name. It returns the one that is there, which an earlier call may have stored.
func (s Store) Save(ctx context.Context, owner client.Object, name string, r *Revision) (*Revision, error) {
	data, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	object := &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{Namespace: owner.GetNamespace(), Name: name},
		Revision:   r.Generation,
		Data:       runtime.RawExtension{Raw: data},
	}
	if err := controllerutil.SetControllerReference(owner, object, s.Client.Scheme()); err != nil {
		return nil, err
	}
	err = s.Client.Create(ctx, object)
	if apierrors.IsAlreadyExists(err) {
		return s.Load(ctx, owner.GetNamespace(), name)
	}
	return r, err
}

// Load returns a stored revision.
func (s Store) Load(ctx context.Context, namespace, name string) (*Revision, error) {
	var object appsv1.ControllerRevision
	if err := s.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &object); err != nil {
		return nil, err
	}
	var r Revision
	if err := json.Unmarshal(object.Data.Raw, &r); err != nil {
		return nil, fmt.Errorf("ControllerRevision %s/%s is damaged; delete it: %w", namespace, name, err)
	}
	return &r, nil
}

// Delete removes a stored revision, if it is there.
func (s Store) Delete(ctx context.Context, namespace, name string) error {
	object := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	return client.IgnoreNotFound(s.Client.Delete(ctx, object))
}

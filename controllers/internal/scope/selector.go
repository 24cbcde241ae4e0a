package scope

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// followSelector has namespaces join and leave as their labels change. It returns once those of today have joined.
func (s *Scope) followSelector(ctx context.Context) error {
	options := s.options.Cache()
	options.ByObject, options.DefaultLabelSelector = nil, s.options.Selector
	namespaces, err := cache.New(s.options.Cluster, options)
	if err != nil {
		return err
	}
	informer, err := namespaces.GetInformer(ctx, &corev1.Namespace{})
	if err != nil {
		return err
	}
	// To a watch with a selector, a namespace that loses its label is deleted.
	handler, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(namespace any) { s.join(ctx, nameOf(namespace)) },
		DeleteFunc: func(namespace any) { s.leave(nameOf(namespace)) },
	})
	if err != nil {
		return err
	}
	s.running.Go(func() {
		if err := namespaces.Start(ctx); err != nil {
			log.FromContext(ctx).Error(err, "Namespaces no longer join or leave")
		}
	})
	toolscache.WaitForCacheSync(ctx.Done(), handler.HasSynced)
	return nil
}

func nameOf(namespace any) string {
	name, _ := toolscache.DeletionHandlingObjectToName(namespace) // it fails only for what is no object
	return name.Name
}

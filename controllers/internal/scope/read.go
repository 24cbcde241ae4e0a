package scope

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

var errLoading = errors.New("not every namespace has been read yet")

// Get reads an object from its namespace's cache. Where there is no cache it fails, and not with NotFound.
func (s *Scope) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	objects, err := s.cacheOf(key.Namespace)
	if err != nil {
		return err
	}
	return objects.Get(ctx, key, object, options...)
}

// List reads one namespace, or all that are served. It fails rather than leave out one that is still loading.
func (s *Scope) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	namespace := new(client.ListOptions).ApplyOptions(options).Namespace
	if namespace != metav1.NamespaceAll {
		objects, err := s.cacheOf(namespace)
		if err != nil {
			return err
		}
		return objects.List(ctx, list, options...)
	}
	caches, err := s.allCaches()
	if err != nil {
		return err
	}
	var all []runtime.Object
	for _, objects := range caches {
		if err := objects.List(ctx, list, options...); err != nil {
			return err
		}
		items, err := meta.ExtractListWithAlloc(list)
		if err != nil {
			return err
		}
		all = append(all, items...)
	}
	return meta.SetList(list, all)
}

func (s *Scope) cacheOf(namespace string) (cache.Cache, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if m := s.memberOf(namespace); m != nil && m.standing == Served {
		return m.cache, nil
	}
	return nil, fmt.Errorf("the namespace %s is not served", namespace)
}

func (s *Scope) allCaches() ([]cache.Cache, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if !s.listed {
		return nil, errLoading
	}
	var caches []cache.Cache
	for _, m := range s.members {
		switch m.standing {
		case Loading:
			return nil, errLoading
		case Served:
			caches = append(caches, m.cache)
		}
	}
	return caches, nil
}

// subscriber starts passing on the events of a cache.
type subscriber func(context.Context, cache.Cache) error

// Source gives a controller the events of a kind in every namespace, from whenever that is served.
func (s *Scope) Source(kind client.Object, events handler.EventHandler, filters ...predicate.Predicate) source.Source {
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		subscribe := func(ctx context.Context, objects cache.Cache) error {
			return source.Kind(objects, kind, events, filters...).Start(ctx, queue)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.subscribers = append(s.subscribers, subscribe)
		for _, m := range s.members {
			if m.standing != Served {
				continue
			}
			if err := subscribe(ctx, m.cache); err != nil {
				return err
			}
		}
		return nil
	})
}

package scope

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// retryTime is the wait before a namespace that could not be read is tried again.
const retryTime = 5 * time.Second

// member is a namespace that is to be served. The scope's lock guards it.
type member struct {
	name     string
	leave    context.CancelFunc
	standing Standing
	// cache is nil unless the namespace is Served.
	cache cache.Cache
}

func (s *Scope) join(ctx context.Context, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.members[name] != nil || ctx.Err() != nil {
		return
	}
	ctx, leave := context.WithCancel(log.IntoContext(ctx, log.FromContext(ctx).WithValues("namespace", name)))
	m := &member{name: name, leave: leave, standing: Loading}
	s.members[name] = m
	s.running.Go(func() { s.keep(ctx, m) })
}

func (s *Scope) leave(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m := s.members[name]; m != nil {
		m.leave()
		delete(s.members, name)
	}
}

// keep serves a namespace whenever it can be read, until it leaves.
func (s *Scope) keep(ctx context.Context, m *member) {
	for {
		err := s.serve(ctx, m)
		if ctx.Err() != nil {
			return
		}
		standing := Loading
		if apierrors.IsForbidden(err) {
			standing = Refused
		}
		s.mu.Lock()
		knownAlready := m.standing == Refused && standing == Refused
		m.standing, m.cache = standing, nil
		s.mu.Unlock()
		if !knownAlready {
			log.FromContext(ctx).Error(err, "The namespace is not served until it can be read")
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryTime):
		}
	}
}

// serve runs one cache until the API server refuses it. Its informers outlast any other error by themselves.
func (s *Scope) serve(ctx context.Context, m *member) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	options := s.options.Cache()
	if s.Limited() {
		options.DefaultNamespaces = map[string]cache.Config{m.name: {}}
	}
	options.DefaultWatchErrorHandler = func(ctx context.Context, reflector *toolscache.Reflector, err error) {
		if apierrors.IsForbidden(err) {
			stop(err)
		} else {
			toolscache.DefaultWatchErrorHandler(ctx, reflector, err)
		}
	}
	objects, err := cache.New(s.options.Cluster, options)
	if err != nil {
		return err
	}
	if err := s.options.Prepare(ctx, objects); err != nil {
		return err
	}
	s.running.Go(func() { stop(objects.Start(ctx)) })
	synced := objects.WaitForCacheSync(ctx)
	if synced {
		if err := s.publish(ctx, m, objects); err != nil {
			return err
		}
		log.FromContext(ctx).Info("Serving the namespace")
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

func (s *Scope) publish(ctx context.Context, m *member, objects cache.Cache) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	m.standing, m.cache = Served, objects
	for _, subscribe := range s.subscribers {
		if err := subscribe(ctx, objects); err != nil {
			return err
		}
	}
	return nil
}

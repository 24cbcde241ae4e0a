// Package scope knows which namespaces the operator serves, and caches their objects.
//
// Each namespace has a cache of its own, so one that cannot be read holds up no other, and namespaces can join and
// leave while the operator runs. Only a cache that is whole is ever read. A [Scope] is safe for concurrent use.
package scope

import (
	"context"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// Standing is how the operator stands to a namespace.
type Standing int

// The standings. A namespace that is Refused is asked for, but the operator has no right to read it.
const (
	Outside Standing = iota
	Loading
	Served
	Refused
)

// Options says which namespaces to serve, and what to cache of them.
type Options struct {
	// Names lists the namespaces, or Selector picks them by their labels. With neither, all are served.
	Names    []string
	Selector labels.Selector

	Cluster *rest.Config
	// Cache returns new options for each cache, because making one writes into their maps.
	Cache func() cache.Options
	// Prepare adds the informers and indexes to a cache that has not started.
	Prepare func(context.Context, cache.Cache) error
}

// Scope is the namespaces that the operator serves. It is a client.Reader of their caches.
type Scope struct {
	options Options
	running sync.WaitGroup

	mu sync.RWMutex
	// members has one entry, under metav1.NamespaceAll, if all namespaces are served.
	members map[string]*member
	// listed means that members lacks no namespace that was asked for when the operator started.
	listed      bool
	subscribers []subscriber
}

// New returns a scope that serves nothing until it is started.
func New(options Options) *Scope {
	return &Scope{options: options, members: map[string]*member{}}
}

// Limited reports whether there can be namespaces outside the scope.
func (s *Scope) Limited() bool { return len(s.options.Names) > 0 || s.options.Selector != nil }

// NeedLeaderElection is false, so that a standby has its caches ready.
func (*Scope) NeedLeaderElection() bool { return false }

// Start keeps the caches until ctx ends.
func (s *Scope) Start(ctx context.Context) error {
	defer s.running.Wait()
	switch {
	case s.options.Selector != nil:
		if err := s.followSelector(ctx); err != nil && ctx.Err() == nil {
			return fmt.Errorf("cannot watch namespaces: %w", err)
		}
	case s.Limited():
		for _, name := range s.options.Names {
			s.join(ctx, name)
		}
	default:
		s.join(ctx, metav1.NamespaceAll)
	}
	s.mu.Lock()
	s.listed = true
	s.mu.Unlock()
	<-ctx.Done()
	return nil
}

// Of returns the standing of a namespace.
func (s *Scope) Of(namespace string) Standing {
	s.mu.RLock()
	defer s.mu.RUnlock()
	switch m := s.memberOf(namespace); {
	case m != nil:
		return m.standing
	case s.listed:
		return Outside
	default:
		return Loading
	}
}

// Standings returns that of each namespace which was asked for. If all were, the one name is empty.
func (s *Scope) Standings() map[string]Standing {
	s.mu.RLock()
	defer s.mu.RUnlock()
	standings := map[string]Standing{}
	for name, m := range s.members {
		standings[name] = m.standing
	}
	return standings
}

func (s *Scope) memberOf(namespace string) *member {
	if !s.Limited() {
		namespace = metav1.NamespaceAll
	}
	return s.members[namespace]
}

package console

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A shell waits for a completion, and has no place for an error: where these fail they offer nothing.
const completeWithin = 3 * time.Second

// JobNames completes the name of a job.
func (t Target) JobNames(ctx context.Context) (names []string) {
	t.briefly(ctx, func(ctx context.Context, c *Cluster) {
		list, _ := c.jobs(ctx)
		for i := range list.Items {
			names = append(names, list.Items[i].Name)
		}
	})
	return names
}

// Namespaces completes the name of a namespace.
func (t Target) Namespaces(ctx context.Context) (names []string) {
	t.briefly(ctx, func(ctx context.Context, c *Cluster) {
		var list corev1.NamespaceList
		_ = c.core.Get().Resource("namespaces").Do(ctx).Into(&list)
		for i := range list.Items {
			names = append(names, list.Items[i].Name)
		}
	})
	return names
}

// Contexts completes the name of a context.
func (t Target) Contexts() []string {
	config, _ := t.loader().RawConfig()
	return slices.Sorted(maps.Keys(config.Contexts))
}

func (t Target) briefly(ctx context.Context, ask func(context.Context, *Cluster)) {
	ctx, cancel := context.WithTimeout(ctx, completeWithin)
	defer cancel()
	if cluster, err := t.Connect(); err == nil {
		ask(ctx, cluster)
	}
}

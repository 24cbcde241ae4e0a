package confluent

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/weirstream/weir/internal/retry"
)

const (
	cacheSize = 1000
	// refusalsLast spares the registry a request for each message with an id that it does not know.
	refusalsLast = 10 * time.Second
)

// A Cache remembers what was made of the registry's answers.
type Cache[K comparable, V any] struct {
	load    func(K) (V, error)
	entries *lru.Cache[K, entry[V]]
}

type entry[V any] struct {
	value  V
	err    error
	loaded time.Time
}

// NewCache returns a cache of what load gives, which may be called concurrently for one key.
func NewCache[K comparable, V any](load func(K) (V, error)) *Cache[K, V] {
	entries, _ := lru.New[K, entry[V]](cacheSize) // It takes any positive size.
	return &Cache[K, V]{load, entries}
}

// Get returns the value for a key.
func (c *Cache[K, V]) Get(key K) (V, error) {
	if e, found := c.entries.Get(key); found && (e.err == nil || time.Since(e.loaded) < refusalsLast) {
		return e.value, e.err
	}
	value, err := c.load(key)
	if !retry.IsPassing(err) {
		c.entries.Add(key, entry[V]{value, err, time.Now()})
	}
	return value, err
}

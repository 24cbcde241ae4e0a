// Package ttlcache keeps the latest answers of a service for a while. It is safe for concurrent use.
package ttlcache

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	maxBytes   = 16 << 20
	entryBytes = 160
)

// A Cache holds at most 16 MiB, and drops what was used least recently. A nil Cache holds nothing.
type Cache[K comparable, V any] struct {
	ttl time.Duration

	mu      sync.Mutex
	entries *simplelru.LRU[K, entry[V]]
	bytes   int
}

type entry[V any] struct {
	value V
	bytes int
	put   time.Time
}

// New returns a cache for up to size values, which is nil if either limit is not positive.
func New[K comparable, V any](size int, ttl time.Duration) *Cache[K, V] {
	if size <= 0 || ttl <= 0 {
		return nil
	}
	c := &Cache[K, V]{ttl: ttl}
	// It fails only for a size below 1.
	c.entries, _ = simplelru.NewLRU(size, func(_ K, old entry[V]) { c.bytes -= old.bytes })
	return c
}

// Get returns a value that is younger than the TTL.
func (c *Cache[K, V]) Get(key K) (value V, found bool) {
	if c == nil {
		return value, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	held, found := c.entries.Get(key)
	return held.value, found && time.Since(held.put) < c.ttl
}

// Put keeps a value. It and its key refer to that many bytes.
func (c *Cache[K, V]) Put(key K, value V, bytes int) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	fresh := entry[V]{value, entryBytes + bytes, time.Now()}
	c.entries.Remove(key)
	c.entries.Add(key, fresh)
	c.bytes += fresh.bytes
	for c.bytes > maxBytes && c.entries.Len() > 0 {
		c.entries.RemoveOldest()
	}
}

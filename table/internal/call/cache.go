package call

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"

	"github.com/weirstream/weir/table/row"
)

const (
	maxCacheBytes = 16 << 20
	entryBytes    = 160
)

// A cache keeps the latest replies, and lets equal requests that are under way share one call.
type cache struct {
	ttl      time.Duration
	underWay singleflight.Group

	mu      sync.Mutex
	replies *simplelru.LRU[string, cached]
	bytes   int
}

type cached struct {
	reply   row.Value
	expires time.Time
}

func sizeOf(request string, c cached) int { return entryBytes + len(request) + c.reply.HeapSize() }

func newCache(size int, ttl time.Duration) *cache {
	c := &cache{ttl: ttl}
	// It fails only for a size below 1.
	c.replies, _ = simplelru.NewLRU(size, func(request string, old cached) { c.bytes -= sizeOf(request, old) })
	return c
}

func (c *cache) get(request string, fetch func() (row.Value, error)) (row.Value, error) {
	reply, err, _ := c.underWay.Do(request, func() (any, error) {
		if reply, found := c.lookUp(request); found {
			return reply, nil
		}
		reply, err := fetch()
		if err == nil {
			c.keep(request, cached{reply, time.Now().Add(c.ttl)})
		}
		return reply, err
	})
	return reply.(row.Value), err
}

func (c *cache) lookUp(request string) (row.Value, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	held, found := c.replies.Get(request)
	return held.reply, found && time.Now().Before(held.expires)
}

func (c *cache) keep(request string, fresh cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.replies.Remove(request)
	c.replies.Add(request, fresh)
	c.bytes += sizeOf(request, fresh)
	for c.bytes > maxCacheBytes {
		c.replies.RemoveOldest()
	}
}

package call

import (
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/weirstream/weir/internal/ttlcache"
	"github.com/weirstream/weir/table/row"
)

// A cache keeps the latest replies, and lets equal requests that are under way share one call.
type cache struct {
	underWay singleflight.Group
	replies  *ttlcache.Cache[string, row.Value]
}

func newCache(size int, ttl time.Duration) *cache {
	return &cache{replies: ttlcache.New[string, row.Value](size, ttl)}
}

func (c *cache) get(request string, fetch func() (row.Value, error)) (row.Value, error) {
	reply, err, _ := c.underWay.Do(request, func() (any, error) {
		if reply, found := c.replies.Get(request); found {
			return reply, nil
		}
		reply, err := fetch()
		if err == nil {
			c.replies.Put(request, reply, len(request)+reply.HeapSize())
		}
		return reply, err
	})
	return reply.(row.Value), err
}

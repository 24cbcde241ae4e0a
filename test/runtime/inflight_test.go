package runtime_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/stream"
)

type parcel struct {
	ID      int64
	Content string
}

// census counts the parcels that have been made and have not arrived.
type census struct {
	mu                 sync.Mutex
	now, most, arrived int
}

// content is shared, so that parcels weigh much and cost nothing.
var content = strings.Repeat("x", 20<<20)

func (c *census) send(id int64) parcel {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now++
	c.most = max(c.most, c.now)
	return parcel{id, content}
}

func (c *census) receive(*stream.Setup) stream.Func[parcel, int] {
	return func(*stream.Context[int], parcel) error {
		time.Sleep(time.Millisecond)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.now--
		c.arrived++
		return nil
	}
}

func TestFewLargeRecordsAreInFlight(t *testing.T) {
	const parcels, tasks = 300, 8
	fromSource := func(job *stream.Job, c *census) stream.Stream[parcel] {
		return stream.Read(job, "in", generator.Source(c.send, generator.Count(parcels)))
	}
	fromStep := func(job *stream.Job, c *census) stream.Stream[parcel] {
		return stream.Map(indexes(job, generator.Count(parcels)), "pack", c.send)
	}
	for name, tc := range map[string]struct {
		origin func(*stream.Job, *census) stream.Stream[parcel]
		keys   int64
	}{
		"read, on many keys": {fromSource, parcels},
		"read, on one key":   {fromSource, 1},
		"made, on many keys": {fromStep, parcels},
		"made, on one key":   {fromStep, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var c census
			finish(t, func(job *stream.Job) {
				keyed := stream.KeyBy(tc.origin(job, &c), func(p parcel) int64 { return p.ID % tc.keys })
				stream.Process(keyed, "unpack", c.receive)
			}, stream.Parallelism(tasks), stream.Memory(16<<20))
			if c.arrived != parcels || c.most > 2*tasks {
				t.Errorf("%d arrived, and %d were in flight at once", c.arrived, c.most)
			}
		})
	}
}

package kafka

import (
	"context"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"
)

// maxUnsent bounds the records that all Kafka sinks in a process hold until the brokers have them.
const maxUnsent = 16 << 20

// recordOverhead is about what the client keeps for a record, beside its bytes.
const recordOverhead = 200

// openProducers counts those that divide maxUnsent.
var openProducers atomic.Int32

// unsent is one producer's part of maxUnsent. One goroutine reserves, and any releases.
type unsent struct {
	bytes    atomic.Int64
	released chan struct{}
}

func sizeOf(r *kgo.Record) int64 {
	size := recordOverhead + len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += headerOverhead + len(h.Key) + len(h.Value)
	}
	return int64(size)
}

// reserve waits for room. A record that exceeds the whole part waits until it is the only one.
func (u *unsent) reserve(ctx context.Context, size int64) error {
	for {
		held := u.bytes.Load()
		if held == 0 || held+size <= maxUnsent/int64(max(1, openProducers.Load())) {
			u.bytes.Add(size)
			return nil
		}
		select {
		case <-u.released:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (u *unsent) release(size int64) {
	u.bytes.Add(-size)
	signal(u.released)
}

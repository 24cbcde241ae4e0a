package kafka

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// A partition is paused once its queue holds its share of queueBudget, within these bounds.
	queueBudget        = 32 << 20
	minQueue, maxQueue = 64 << 10, 4 << 20
	// recordOverhead is about what the client keeps for a record beside its bytes.
	recordOverhead = 200
	// fetchWait is short because a resumed partition waits for the broker's current fetch to end.
	fetchWait = 100 * time.Millisecond
)

// consumers gives the readers of a process one client, and so one connection per broker.
type consumers struct {
	connection
	cfg SourceConfig

	mu      sync.Mutex
	current *consumer
}

// A consumer polls one client and deals what it gets to a queue per partition. It never waits
// for a reader: a full queue pauses its own partition alone.
type consumer struct {
	client *kgo.Client
	done   chan struct{}

	mu sync.Mutex
	// queues keeps closed queues too. A partition is never added twice, lest its
	// new queue get records that were fetched for the old one.
	queues map[partition]*queue
	open   int
}

// A queue holds what was fetched for one reader. Its consumer's lock guards it.
type queue struct {
	consumer *consumer
	partition
	// arrived is signalled when there may be something to take.
	arrived chan struct{}

	batches        [][]*kgo.Record
	size           int
	end            int64
	err            error
	paused, closed bool
}

func (cfg SourceConfig) isolation() kgo.IsolationLevel {
	if cfg.ReadUncommitted {
		return kgo.ReadUncommitted()
	}
	return kgo.ReadCommitted()
}

// subscribe starts to fetch a partition from an offset.
func (cs *consumers) subscribe(p partition, offset int64) (*queue, error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.current != nil {
		if q := cs.current.add(p, offset); q != nil {
			return q, nil
		}
	}
	// Transaction markers are kept because a partition may end in one.
	client, err := cs.client(kgo.FetchIsolationLevel(cs.cfg.isolation()), kgo.KeepControlRecords(),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()), kgo.FetchMaxWait(fetchWait), kgo.FetchMaxBytes(8<<20),
		kgo.MetadataMinAge(fetchWait))
	if err != nil {
		return nil, err
	}
	cs.current = &consumer{client: client, done: make(chan struct{}), queues: map[partition]*queue{}}
	go cs.current.poll()
	return cs.current.add(p, offset), nil
}

// add returns nil if the consumer has ended, or has had the partition before.
func (c *consumer) add(p partition, offset int64) *queue {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.queues[p] != nil || len(c.queues) > 0 && c.open == 0 {
		return nil
	}
	q := &queue{consumer: c, partition: p, arrived: make(chan struct{}, 1)}
	c.queues[p] = q
	c.open++
	c.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{p.Topic: {p.Partition: kgo.NoResetOffset().At(offset)}})
	return q
}

func (c *consumer) poll() {
	defer close(c.done)
	for {
		fetches := c.client.PollFetches(context.Background())
		if fetches.IsClientClosed() {
			return
		}
		c.mu.Lock()
		fetches.EachPartition(c.deal)
		c.mu.Unlock()
	}
}

func (c *consumer) deal(fetched kgo.FetchTopicPartition) {
	if q := c.queues[partition{fetched.Topic, fetched.Partition}]; q != nil {
		q.put(fetched.FetchPartition)
		return
	}
	// A fault that names no partition concerns all of its topic, or of the client.
	for _, q := range c.queues {
		if fetched.Err != nil && (fetched.Topic == "" || fetched.Topic == q.Topic) {
			q.put(kgo.FetchPartition{Err: fetched.Err})
		}
	}
}

func (q *queue) put(fetched kgo.FetchPartition) {
	if q.closed || q.err != nil {
		return
	}
	if len(fetched.Records) > 0 {
		q.batches = append(q.batches, fetched.Records)
		q.size += sizeOf(fetched.Records)
	}
	q.end, q.err = max(q.end, fetched.LastStableOffset), fetched.Err
	if !q.paused && q.size >= q.limit() {
		q.paused = true
		q.consumer.client.PauseFetchPartitions(q.asSet())
	}
	select {
	case q.arrived <- struct{}{}:
	default:
	}
}

func (q *queue) limit() int { return min(maxQueue, max(minQueue, queueBudget/q.consumer.open)) }

func sizeOf(records []*kgo.Record) (size int) {
	for _, r := range records {
		size += recordOverhead + len(r.Key) + len(r.Value)
		for _, h := range r.Headers {
			size += len(h.Key) + len(h.Value)
		}
	}
	return size
}

// take returns the next batch if there is one, and the partition's end as last heard.
// An error comes after all that was fetched before it.
func (q *queue) take() (records []*kgo.Record, end int64, err error) {
	q.consumer.mu.Lock()
	defer q.consumer.mu.Unlock()
	if len(q.batches) == 0 {
		return nil, q.end, q.err
	}
	records, q.batches[0], q.batches = q.batches[0], nil, q.batches[1:]
	if q.size -= sizeOf(records); q.paused && q.size < q.limit() {
		q.paused = false
		q.consumer.client.ResumeFetchPartitions(q.asSet())
	}
	return records, q.end, nil
}

// close ends the consumer along with its last queue.
func (q *queue) close() {
	c := q.consumer
	c.mu.Lock()
	if q.closed {
		c.mu.Unlock()
		return
	}
	q.closed, q.batches = true, nil
	c.open--
	last := c.open == 0
	if !last {
		c.client.RemoveConsumePartitions(q.asSet())
	}
	c.mu.Unlock()
	if last {
		c.client.Close()
		<-c.done
	}
}

package kafka

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// readAhead bounds the decompressed batches of all Kafka sources in a process.
	readAhead = 32 << 20
	maxShare  = 8 << 20
	// abandonedAfter is how long a reader may stay away before its batches give way to those of other partitions.
	abandonedAfter = time.Second
	// fetchWait is short because a partition that needs more waits for the broker's current fetch to end.
	fetchWait = 100 * time.Millisecond
)

// runningConsumers counts those that divide readAhead.
var runningConsumers atomic.Int32

// consumers gives the readers of a source one consumer, and so one connection per broker.
type consumers struct {
	connection
	cfg SourceConfig

	mu      sync.Mutex
	current *consumer
}

// A consumer fetches into a queue per partition, with one request at a time to each broker.
//
// It sends its own requests because the client's consumer decompresses whole answers, which no setting bounds.
// It never waits for a reader: the job may hold one back until the others have caught up.
type consumer struct {
	connection
	readUncommitted bool
	client          *kgo.Client
	// changed is signalled when there may be something to fetch.
	changed chan struct{}
	stop    func()

	mu     sync.Mutex
	queues map[partition]*queue
	// size is the sum of the queues'.
	size int
	// fetching tells, for each broker that was ever asked, whether a request is under way.
	fetching map[int32]bool
	lookup   lookup
	ended    bool
}

// subscribe starts to fetch a partition from a position.
func (cs *consumers) subscribe(p position) (*queue, error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.current != nil {
		if q := cs.current.add(p); q != nil {
			return q, nil
		}
	}
	c, err := startConsumer(cs.connection, cs.cfg.ReadUncommitted)
	if err != nil {
		return nil, err
	}
	cs.current = c
	return c.add(p), nil
}

func startConsumer(to connection, readUncommitted bool) (*consumer, error) {
	// Without retries, a lookup that meets a dead broker is soon followed by one that asks another.
	client, err := to.client(kgo.RequestRetries(0))
	if err != nil {
		return nil, err
	}
	c := &consumer{
		connection: to, readUncommitted: readUncommitted, client: client,
		changed: make(chan struct{}, 1), queues: map[partition]*queue{}, fetching: map[int32]bool{},
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	c.stop = func() {
		cancel()
		client.Close()
		running.Wait()
		runningConsumers.Add(-1)
	}
	runningConsumers.Add(1)
	running.Go(func() { c.run(ctx, &running) })
	return c, nil
}

// add returns nil if the consumer has ended, or has the partition already.
func (c *consumer) add(p position) *queue {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended || c.queues[p.partition] != nil {
		return nil
	}
	q := &queue{
		consumer: c, partition: p.partition, topicID: p.TopicID, arrived: make(chan struct{}, 1),
		read: p.cursor(), fetched: p.cursor(), verified: noEpoch, expansion: usualExpansion, askedAt: time.Now(),
	}
	q.leader = c.lookup.leaderOf(q)
	c.queues[p.partition] = q
	signal(c.changed)
	return q
}

func (c *consumer) budget() int { return readAhead / int(max(1, runningConsumers.Load())) }

// share is what a queue is filled to. The shares add up to half the budget, since a batch is never cut to fit.
func (c *consumer) share() int { return min(maxShare, c.budget()/2/max(1, len(c.queues))) }

// crowded reports whether there is too little room for a fetch to be worth its while.
func (c *consumer) crowded() bool { return c.size >= c.budget()*3/4 }

func (c *consumer) run(ctx context.Context, running *sync.WaitGroup) {
	tick := time.NewTicker(fetchWait)
	defer tick.Stop()
	for {
		c.mu.Lock()
		if topics := c.startLookup(); topics != nil {
			running.Go(func() { c.lookUp(ctx, topics) })
		}
		c.makeRoom()
		for _, f := range c.planFetches() {
			running.Go(func() { f.run(ctx) })
		}
		c.mu.Unlock()
		select {
		case <-ctx.Done():
			return
		case <-c.changed:
		case <-tick.C:
		}
	}
}

// makeRoom drops the batches of readers that stay away, if they keep another partition from being fetched.
func (c *consumer) makeRoom() {
	if !c.crowded() {
		return
	}
	queues := slices.Collect(maps.Values(c.queues))
	if !slices.ContainsFunc(queues, func(q *queue) bool { return q.live() && q.size == 0 }) {
		return
	}
	slices.SortFunc(queues, func(a, b *queue) int { return a.askedAt.Compare(b.askedAt) })
	for _, q := range queues {
		if c.size <= c.budget()/2 || time.Since(q.askedAt) < abandonedAfter {
			return
		}
		if q.size > 0 {
			q.drop()
		}
	}
}

// planFetches returns a fetch for each idle broker that leads a hungry partition.
func (c *consumer) planFetches() (fetches []*fetch) {
	if c.crowded() {
		return nil
	}
	hungry, draining := map[int32][]*queue{}, map[int32]bool{}
	for _, q := range c.queues {
		switch {
		case q.leader == nil || c.fetching[q.leader.node]:
		case q.hungry():
			hungry[q.leader.node] = append(hungry[q.leader.node], q)
		case time.Since(q.askedAt) < fetchWait:
			draining[q.leader.node] = true
		}
	}
	for node := range hungry {
		c.fetching[node] = true
	}
	for node, queues := range hungry {
		f := c.newFetch(node, queues)
		if draining[node] {
			f.wait = fetchWait / 20 // quiet partitions must not keep a busy one waiting
		}
		fetches = append(fetches, f)
	}
	return fetches
}

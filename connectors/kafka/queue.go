package kafka

import "time"

// noEpoch stands for a leader epoch that is not known.
const noEpoch = -1

// A cursor is a place in a partition's log.
type cursor struct {
	// offset is the next to read.
	offset int64
	// epoch is that of a leader whose log reached the offset. A later leader can tell whether its own still does.
	epoch int32
}

// A batch is what a producer wrote at once, decompressed. It has no records if they were aborted or compacted away.
type batch struct {
	records packed
	next    cursor
	// size is the memory that it holds.
	size int
}

// A leader is the broker that serves a partition.
type leader struct {
	node, epoch int32
	topicID     [16]byte
}

// A queue holds what was fetched for one reader. Its consumer's lock guards it.
type queue struct {
	consumer *consumer
	partition
	topicID string
	// arrived is signalled when there may be something to take.
	arrived chan struct{}

	// The batches lie between read and fetched.
	batches       []*batch
	read, fetched cursor
	size          int
	// end is the partition's end as last heard.
	end int64
	// err is final. The reader gets it after the batches.
	err error

	// leader is nil while it must be looked up.
	leader *leader
	// verified is the epoch of the last leader that was found to have the log up to fetched.
	verified int32
	// dry says that the leader's last answer held nothing.
	dry bool
	// troubledSince is when the brokers began to fail, or zero while they answer.
	troubledSince time.Time

	// wireBatch is the size of the last batch as sent, and expansion how many times larger it is in memory.
	wireBatch, expansion int
	// askedAt is when the reader last came, and servedAt when the last batch did.
	askedAt, servedAt time.Time
	// dormant says that the batches were dropped, and that the reader has not come since.
	dormant, closed bool
}

// A glimpse is what a reader sees of its queue.
type glimpse struct {
	// batch is nil if the queue is empty, and only then do the fields after end count.
	batch   *batch
	end     int64
	err     error
	fetched cursor
	// dryLeader is the leader, if it is verified and had nothing to send.
	dryLeader *leader
}

// from frees what lies before the reader's cursor, and shows what follows.
func (q *queue) from(at cursor) glimpse {
	c := q.consumer
	c.mu.Lock()
	defer c.mu.Unlock()
	wasHungry := q.hungry() && !c.crowded()
	for len(q.batches) > 0 && q.batches[0].next.offset <= at.offset {
		q.grow(-q.batches[0].size)
		q.batches[0], q.batches = nil, q.batches[1:]
	}
	if at.offset > q.fetched.offset {
		q.fetched = at
	}
	q.read, q.askedAt, q.dormant = at, time.Now(), false
	if !wasHungry && q.hungry() && !c.crowded() {
		signal(c.changed)
	}
	seen := glimpse{end: q.end, err: q.err, fetched: q.fetched}
	if len(q.batches) > 0 {
		seen.batch = q.batches[0]
	} else if q.dry && q.leader != nil && !q.mustVerify() {
		seen.dryLeader = q.leader
	}
	return seen
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (q *queue) grow(bytes int) {
	q.size += bytes
	q.consumer.size += bytes
}

func (q *queue) live() bool { return !q.closed && !q.dormant && q.err == nil }

// hungry reports whether the queue should be part of the next fetch.
func (q *queue) hungry() bool { return q.live() && q.size <= q.consumer.share()/2 }

// accepts reports whether the queue has use and room for a batch that starts at a cursor.
func (q *queue) accepts(from cursor) bool {
	c := q.consumer
	if !q.live() || q.fetched != from {
		return false
	}
	return q.size <= 2*c.share() && c.size < c.budget()
}

func (q *queue) put(b *batch) {
	q.batches, q.fetched, q.servedAt = append(q.batches, b), b.next, time.Now()
	q.grow(b.size)
	signal(q.arrived)
}

// drop frees the batches, which will be fetched again when the reader comes back.
func (q *queue) drop() {
	q.grow(-q.size)
	q.batches, q.fetched, q.dormant, q.dry = nil, q.read, true, false
	// The reader must not meet the error before the records that preceded it.
	q.err, q.verified = nil, noEpoch
}

func (q *queue) mustVerify() bool {
	bothKnown := q.fetched.epoch != noEpoch && q.leader.epoch != noEpoch
	return bothKnown && q.leader.epoch != q.verified && q.leader.epoch != q.fetched.epoch
}

func (q *queue) fail(err error) {
	if q.err == nil {
		q.err = err
		signal(q.arrived)
	}
}

// close ends the consumer along with its last queue.
func (q *queue) close() {
	c := q.consumer
	c.mu.Lock()
	if q.closed {
		c.mu.Unlock()
		return
	}
	q.drop()
	q.closed = true
	delete(c.queues, q.partition)
	last := len(c.queues) == 0
	c.ended = last
	c.mu.Unlock()
	if last {
		c.stop()
	}
}

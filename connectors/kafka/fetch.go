package kafka

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	minFetch, maxFetch = 64 << 10, 4 << 20
	// usualExpansion is assumed of a partition until its first batch tells.
	usualExpansion = 8
)

// A fetch is one request to one broker.
type fetch struct {
	consumer *consumer
	node     int32
	asks     []ask
	maxBytes int
	wait     time.Duration
}

// An ask is one partition's part in a fetch, as its queue stood when that was planned.
type ask struct {
	queue *queue
	partition
	from       cursor
	leader     *leader
	maxBytes   int
	mustVerify bool
}

// newFetch asks for as many bytes as will fit once they are decompressed.
func (c *consumer) newFetch(node int32, queues []*queue) *fetch {
	// A broker fills its answer in the order of the request.
	slices.SortFunc(queues, func(a, b *queue) int { return a.servedAt.Compare(b.servedAt) })
	f := &fetch{consumer: c, node: node, wait: fetchWait}
	expansion := 0
	for _, q := range queues {
		fitting := (c.share() - q.size) / q.expansion
		maxBytes := max(fitting, q.wireBatch+q.wireBatch/4, 1<<10)
		f.asks = append(f.asks, ask{q, q.partition, q.fetched, q.leader, maxBytes, q.mustVerify()})
		expansion += q.expansion
	}
	room := (c.budget() - c.size) / len(c.fetching)
	f.maxBytes = min(maxFetch, max(minFetch, room/(expansion/len(queues))))
	return f
}

func (f *fetch) run(ctx context.Context) {
	began := time.Now()
	unverified := slices.DeleteFunc(slices.Clone(f.asks), func(a ask) bool { return !a.mustVerify })
	if len(unverified) > 0 {
		f.verify(ctx, unverified)
	} else if advanced := f.read(ctx); !advanced {
		// A broker may answer at once with nothing, again and again.
		select {
		case <-ctx.Done():
		case <-time.After(f.wait - time.Since(began)):
		}
	}
	c := f.consumer
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fetching[f.node] = false
	signal(c.changed)
}

// verify asks a new leader whether its log still holds all that was fetched from earlier ones.
func (f *fetch) verify(ctx context.Context, asks []ask) {
	req := kmsg.NewPtrOffsetForLeaderEpochRequest()
	req.ReplicaID = -1
	for _, a := range asks {
		p := kmsg.NewOffsetForLeaderEpochRequestTopicPartition()
		p.Partition, p.CurrentLeaderEpoch, p.LeaderEpoch = a.Partition, a.leader.epoch, a.from.epoch
		i := slices.IndexFunc(req.Topics, func(t kmsg.OffsetForLeaderEpochRequestTopic) bool { return t.Topic == a.Topic })
		if i < 0 {
			i, req.Topics = len(req.Topics), append(req.Topics, kmsg.OffsetForLeaderEpochRequestTopic{Topic: a.Topic})
		}
		req.Topics[i].Partitions = append(req.Topics[i].Partitions, p)
	}
	resp, err := req.RequestWith(ctx, f.consumer.client.Broker(int(f.node)))
	answers := map[partition]kmsg.OffsetForLeaderEpochResponseTopicPartition{}
	if err == nil {
		err = kerr.LeaderNotAvailable // for a partition that the answer lacks
		for _, topic := range resp.Topics {
			for _, p := range topic.Partitions {
				answers[partition{topic.Topic, p.Partition}] = p
			}
		}
	}

	f.consumer.mu.Lock()
	defer f.consumer.mu.Unlock()
	for _, a := range asks {
		switch answer, found := answers[a.partition]; {
		case a.queue.fetched != a.from:
		case !found:
			a.queue.trouble(err)
		case answer.ErrorCode != 0:
			a.queue.trouble(kerr.ErrorForCode(answer.ErrorCode))
		case answer.EndOffset >= 0 && answer.EndOffset < a.from.offset:
			a.queue.fail(truncation{from: answer.EndOffset, to: a.from.offset - 1})
		default:
			a.queue.verified = a.leader.epoch
		}
	}
}

// A truncation is a range of offsets that a former leader had, and the present one has not.
type truncation struct{ from, to int64 }

func (t truncation) Error() string {
	return fmt.Sprintf("a new leader has dropped or replaced offsets %d to %d, which the job has passed", t.from, t.to)
}

// read reports whether any queue has got a batch.
func (f *fetch) read(ctx context.Context) (advanced bool) {
	answers, err := f.send(ctx)
	for _, a := range f.asks {
		answer := answers[a.partition]
		grew := a.queue.heard(a, answer, err) && a.queue.fill(a.from, answer)
		if grew {
			advanced = true
		}
	}
	return advanced
}

// send returns no answers if the broker throttles the client, which then holds back its next request.
func (f *fetch) send(ctx context.Context) (map[partition]*kmsg.FetchResponseTopicPartition, error) {
	req := kmsg.NewPtrFetchRequest()
	req.MinBytes, req.MaxBytes, req.MaxWaitMillis = 1, int32(f.maxBytes), int32(f.wait.Milliseconds())
	req.SessionEpoch = -1
	if !f.consumer.readUncommitted {
		req.IsolationLevel = 1
	}
	names := map[[16]byte]string{}
	for i, a := range f.asks {
		// A topic may come up several times, which keeps the order.
		if i == 0 || a.Topic != f.asks[i-1].Topic {
			req.Topics = append(req.Topics, kmsg.FetchRequestTopic{Topic: a.Topic, TopicID: a.leader.topicID})
			names[a.leader.topicID] = a.Topic
		}
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = a.Partition, a.from.offset, int32(a.maxBytes)
		p.CurrentLeaderEpoch = a.leader.epoch
		topic := &req.Topics[len(req.Topics)-1]
		topic.Partitions = append(topic.Partitions, p)
	}
	var request kmsg.Request = req
	if _, lacksID := names[[16]byte{}]; lacksID {
		request = fetchByName{req}
	}
	raw, err := f.consumer.client.Broker(int(f.node)).Request(ctx, request)
	if err != nil {
		return nil, err
	}
	resp := raw.(*kmsg.FetchResponse)
	answers := map[partition]*kmsg.FetchResponseTopicPartition{}
	for _, topic := range resp.Topics {
		if topic.Topic == "" {
			topic.Topic = names[topic.TopicID]
		}
		for i, p := range topic.Partitions {
			if resp.ThrottleMillis == 0 || len(p.RecordBatches) > 0 || p.ErrorCode != 0 {
				answers[partition{topic.Topic, p.Partition}] = &topic.Partitions[i]
			}
		}
	}
	return answers, kerr.ErrorForCode(resp.ErrorCode)
}

// fetchByName keeps to the last version that needs no topic ids, for clusters that have none.
type fetchByName struct{ *kmsg.FetchRequest }

func (fetchByName) MaxVersion() int16 { return 12 }

// heard takes in all of an answer but its batches, and reports whether the queue wants those.
func (q *queue) heard(a ask, answer *kmsg.FetchResponseTopicPartition, err error) bool {
	q.consumer.mu.Lock()
	defer q.consumer.mu.Unlock()
	if err == nil && answer != nil {
		err = kerr.ErrorForCode(answer.ErrorCode)
	}
	switch {
	case q.fetched != a.from || err == nil && answer == nil:
		return false
	case err != nil:
		q.trouble(err)
		return false
	}
	q.troubledSince, q.dry = time.Time{}, len(answer.RecordBatches) == 0
	q.verified, q.end = a.leader.epoch, max(q.end, answer.LastStableOffset)
	if q.dry && q.fetched.epoch == noEpoch && q.fetched.offset <= answer.HighWatermark {
		q.fetched.epoch = a.leader.epoch
	}
	return !q.dry && q.accepts(a.from)
}

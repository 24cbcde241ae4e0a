package kafka

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const gapPatience = 2 * time.Second

// gapEnd returns how far the offsets from the reader's own hold no record. Compaction leaves such
// gaps, and the consumer crosses them without a word, so one at a partition's end would look like
// lag for ever. It ignores faults: the consumer meets and reports the same ones.
func (r *reader[T]) gapEnd(ctx context.Context) int64 {
	ctx, cancel := context.WithTimeout(ctx, gapPatience)
	defer cancel()
	p := r.position
	fetched, ok := r.fetchOnce(ctx)
	if !ok {
		return p.Offset
	}
	opts := kgo.ProcessFetchPartitionOpts{Offset: p.Offset, IsolationLevel: r.cfg.isolation(), Topic: p.Topic, Partition: p.Partition}
	parsed, next := kgo.ProcessFetchPartition(opts, fetched, kgo.DefaultDecompressor(), nil)
	switch {
	case parsed.Err != nil || len(parsed.Records) > 0:
		return p.Offset
	case len(fetched.RecordBatches) == 0:
		return fetched.LastStableOffset
	}
	return next
}

// fetchOnce asks the partition's leader for the first batch at the reader's offset.
func (r *reader[T]) fetchOnce(ctx context.Context) (*kmsg.FetchResponseTopicPartition, bool) {
	p := r.position
	topic, err := r.admin.describe(ctx, r.client, p.Topic, time.Second)
	i := slices.IndexFunc(topic.Partitions, func(m kmsg.MetadataResponseTopicPartition) bool { return m.Partition == p.Partition })
	if err != nil || i < 0 || topicID(topic.TopicID) != p.TopicID {
		return nil, false
	}
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = p.Partition, p.Offset, 64<<10
	req := kmsg.NewPtrFetchRequest()
	req.MaxBytes, req.SessionEpoch = wanted.PartitionMaxBytes, -1
	req.Topics = []kmsg.FetchRequestTopic{{Topic: p.Topic, TopicID: topic.TopicID, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	if !r.cfg.ReadUncommitted {
		req.IsolationLevel = 1
	}
	resp, err := req.RequestWith(ctx, r.client.Broker(int(topic.Partitions[i].Leader)))
	// A throttled answer is empty although there are records.
	if err != nil || resp.ErrorCode != 0 || resp.ThrottleMillis > 0 || len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != 1 {
		return nil, false
	}
	return &resp.Topics[0].Partitions[0], true
}

package kafka

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/internal/warning"
)

const (
	gapPatience = 2 * time.Second
	// earliestLocal asks ListOffsets where the part of a log begins that is on the broker's own disk.
	earliestLocal, earliestLocalSince = -4, 8
)

// crossGap moves the reader over offsets at the partition's end that compaction has emptied, which would
// look like lag for ever. An empty answer alone does not prove such a gap: a broker gives one too when a
// read of tiered storage is slow or over its quota. So the topic must be compacted, and the offset local.
//
// Faults are ignored here, since the consumer meets and reports the same ones.
func (r *reader[T]) crossGap(ctx context.Context, from *leader) {
	ctx, cancel := context.WithTimeout(ctx, gapPatience)
	defer cancel()
	p := &r.position
	if r.isCompacted(ctx) {
		// The local part only shrinks, so it is asked for last.
		if end, empty := r.emptyUpTo(ctx, from); empty && r.isLocal(ctx, from) {
			r.advance(cursor{end, from.epoch})
			return
		}
	}
	if waited := time.Since(r.movedAt); waited > troublePatience {
		warning.Recurring("PartitionUnavailable", p.Topic, "The job has waited %v for offset %d of %v, which the broker "+
			"does not send. Its tiered storage may be slow or over its quota. If the topic is compacted, give the job "+
			"DescribeConfigs on it, so that it can pass offsets that are gone.", waited.Round(time.Second), p.Offset, p.partition)
	}
}

func (r *reader[T]) isCompacted(ctx context.Context) bool {
	described, err := kadm.NewClient(r.client).DescribeTopicConfigs(ctx, r.position.Topic)
	return err == nil && len(described) == 1 && slices.ContainsFunc(described[0].Configs, func(c kadm.Config) bool {
		return c.Key == "cleanup.policy" && strings.Contains(c.MaybeValue(), "compact")
	})
}

// emptyUpTo fetches the partition alone, since in a larger fetch others may have used up the answer's room.
func (r *reader[T]) emptyUpTo(ctx context.Context, from *leader) (end int64, empty bool) {
	p := r.position
	alone := fetch{consumer: r.queue.consumer, node: from.node, maxBytes: minFetch}
	alone.asks = []ask{{partition: p.partition, from: p.cursor(), leader: from, maxBytes: minFetch}}
	answers, err := alone.send(ctx)
	answer := answers[p.partition]
	answered := err == nil && answer != nil && answer.ErrorCode == 0
	if !answered || len(answer.RecordBatches) > 0 {
		return 0, false
	}
	return answer.LastStableOffset, true
}

func (r *reader[T]) isLocal(ctx context.Context, from *leader) bool {
	p := kmsg.NewListOffsetsRequestTopicPartition()
	p.Partition, p.CurrentLeaderEpoch, p.Timestamp = r.position.Partition, from.epoch, earliestLocal
	req := kmsg.NewPtrListOffsetsRequest()
	req.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: r.position.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{p}}}
	resp, err := req.RequestWith(ctx, r.queue.consumer.client.Broker(int(from.node)))
	if err != nil || len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != 1 {
		return false
	}
	local := resp.Topics[0].Partitions[0]
	hasNoTiers := resp.Version < earliestLocalSince
	isPastTiers := local.ErrorCode == 0 && local.Offset >= 0 && local.Offset <= r.position.Offset
	return hasNoTiers || isPastTiers
}

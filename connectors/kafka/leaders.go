package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/internal/warning"
)

const (
	// lookUpEvery bounds how long a consumer believes a leader that was deposed without knowing it.
	lookUpEvery = time.Minute
	// troublePatience is how long a partition may be out of reach before the user is told.
	troublePatience = 30 * time.Second
)

// A lookup is a consumer's last question about leaders, and the answer.
type lookup struct {
	underWay bool
	endedAt  time.Time
	leaders  map[partition]*leader
}

// leaderOf returns nil if the leader is unknown, or is that of another topic with the same name.
func (l *lookup) leaderOf(q *queue) *leader {
	if found := l.leaders[q.partition]; found != nil && sameTopic(q.topicID, found.topicID) {
		return found
	}
	return nil
}

// startLookup returns the topics to look up now, if any.
func (c *consumer) startLookup() []string {
	age := time.Since(c.lookup.endedAt)
	if c.lookup.underWay || age < fetchWait {
		return nil
	}
	due, topics := age > lookUpEvery, map[string]bool{}
	for _, q := range c.queues {
		topics[q.Topic] = true
		due = due || q.leader == nil && q.live()
	}
	if !due || len(topics) == 0 {
		return nil
	}
	c.lookup.underWay = true
	return slices.Collect(maps.Keys(topics))
}

func (c *consumer) lookUp(ctx context.Context, topics []string) {
	req := kmsg.NewPtrMetadataRequest()
	for _, topic := range topics {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	resp, err := req.RequestWith(ctx, c.client)
	leaders, faults := map[partition]*leader{}, map[string]error{}
	if err != nil {
		resp = new(kmsg.MetadataResponse)
		for _, topic := range topics {
			faults[topic] = err
		}
	}
	for _, topic := range resp.Topics {
		if topic.Topic == nil {
			continue
		}
		faults[*topic.Topic] = kerr.ErrorForCode(topic.ErrorCode)
		for _, p := range topic.Partitions {
			if p.Leader >= 0 {
				leaders[partition{*topic.Topic, p.Partition}] = &leader{p.Leader, p.LeaderEpoch, topic.TopicID}
			}
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	defer signal(c.changed)
	c.lookup = lookup{endedAt: time.Now(), leaders: leaders}
	for _, q := range c.queues {
		fault, asked := faults[q.Topic]
		switch found := c.lookup.leaderOf(q); {
		case found != nil:
			q.leader = found
		case !asked || q.leader != nil: // a leader that still answers is kept
		case leaders[q.partition] != nil:
			q.trouble(kerr.UnknownTopicID)
		case fault != nil:
			q.trouble(fault)
		default:
			q.trouble(kerr.LeaderNotAvailable)
		}
	}
}

// trouble has the leader looked up anew, unless the fault will not pass by itself.
func (q *queue) trouble(err error) {
	if q.troubledSince.IsZero() {
		q.troubledSince = time.Now()
	}
	q.leader, q.dry = nil, false
	lasted := time.Since(q.troubledSince)
	var refusal *kerr.Error
	refused := errors.As(err, &refusal) && !refusal.Retriable
	// A broker that has just started may not know of a topic yet.
	gone := errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.UnknownTopicID)
	switch {
	case refused, gone && lasted > adminRetries:
		q.fail(err)
	case lasted > troublePatience:
		warning.Recurring("PartitionUnavailable", q.Topic, "The job is waiting for %v, and has been for %v: %v.",
			q.partition, lasted.Round(time.Second), q.consumer.explain("read it", err))
	}
}

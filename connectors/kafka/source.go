package kafka

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/stream"
)

const defaultDiscoverEvery = 10 * time.Second

type source[T any] struct {
	cfg       SourceConfig
	topics    *topics
	decode    func(Record, connectors.Origin) (T, error)
	admin     *admin
	consumers *consumers
	// badFormat is what is wrong with the settings of the format that decode uses.
	badFormat error
}

func newSource[T any](cfg SourceConfig, decode func(Record, connectors.Origin) (T, error)) *source[T] {
	if cfg.DiscoverEvery == 0 {
		cfg.DiscoverEvery = defaultDiscoverEvery
	}
	c := cfg.connection()
	return &source[T]{
		cfg: cfg, topics: newTopics(cfg), decode: decode,
		admin: &admin{connection: c}, consumers: &consumers{connection: c, cfg: cfg},
	}
}

func (s *source[T]) Validate() error {
	if s.decode == nil {
		return errors.New("the Kafka source needs a decode function; kafka.Source reads JSON")
	}
	return cmp.Or(s.cfg.validate(), s.badFormat)
}

// A partition is a split.
type partition struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
}

func (p partition) String() string { return fmt.Sprintf("topic %s partition %d", p.Topic, p.Partition) }

func (p partition) splitName() string { return fmt.Sprintf("%s/%05d", p.Topic, p.Partition) }

// A position is how far a partition has been read. It is stored in checkpoints, as JSON.
type position struct {
	partition
	// TopicID tells the topic from a later one of the same name. It is empty where brokers have none.
	TopicID string `json:"topicID,omitempty"`
	// Offset is the next to read. Start and End are the bounds of what was there at the listing.
	Offset int64 `json:"offset"`
	Start  int64 `json:"start"`
	End    int64 `json:"end"`
	// StopAt is the setting that End stands for, if reading stops there.
	StopAt Position `json:"stopAt,omitempty"`
	// LeaderEpoch goes with Offset; see [cursor]. Format 1 lacks it.
	LeaderEpoch int32 `json:"leaderEpoch"`
}

func (p position) cursor() cursor { return cursor{p.Offset, p.LeaderEpoch} }

func (p position) bounded() bool { return p.StopAt != "" }

func (p position) encode() []byte {
	data, _ := json.Marshal(p) // plain fields always encode
	return data
}

func decodePosition(split stream.Split) (position, error) {
	p := position{LeaderEpoch: noEpoch}
	if err := json.Unmarshal(split.Position, &p); err != nil || p.Topic == "" {
		return p, fmt.Errorf("the stored position of split %q is not a Kafka partition's; give the source a new name", split.Name)
	}
	return p, nil
}

func topicID(id [16]byte) string {
	if id == [16]byte{} {
		return ""
	}
	return hex.EncodeToString(id[:])
}

func sameTopic(stored string, now [16]byte) bool {
	return stored == "" || topicID(now) == "" || stored == topicID(now)
}

func (s *source[T]) Discover(ctx context.Context, d stream.Discovery) (stream.Listing, error) {
	var listing stream.Listing
	if err := s.Validate(); err != nil {
		return listing, err
	}
	if s.cfg.StopAt == "" {
		listing.Again, listing.Endless = s.cfg.DiscoverEvery, true
	}
	client, release, err := s.admin.hold()
	if err != nil {
		return listing, err
	}
	defer release()
	topics, err := s.topics.describe(ctx, s.admin.connection, client)
	if err != nil {
		return listing, err
	}
	for _, topic := range topics {
		splits, err := s.newSplits(ctx, client, topic, d)
		if err != nil {
			return listing, err
		}
		listing.Splits = append(listing.Splits, splits...)
	}
	return listing, nil
}

// newSplits fixes the bounds of a topic's new partitions, so that no restart can move them.
func (s *source[T]) newSplits(
	ctx context.Context, client *kgo.Client, described kmsg.MetadataResponseTopic, d stream.Discovery,
) ([]stream.Split, error) {
	var found []partition
	for _, p := range described.Partitions {
		if p := (partition{*described.Topic, p.Partition}); d.Known == nil || !d.Known(p.splitName()) {
			found = append(found, p)
		}
	}
	if len(found) == 0 {
		return nil, nil
	}
	from, to := s.cfg.StartFrom, s.cfg.StopAt
	if !d.First || from == "" {
		from = Earliest
	}
	if to == "" {
		to = Latest
	}
	starts, err := s.resolve(ctx, client, from, found)
	if err != nil {
		return nil, err
	}
	ends, err := s.resolve(ctx, client, to, found)
	if err != nil {
		return nil, err
	}
	splits := make([]stream.Split, len(found))
	for i, p := range found {
		at := position{p, topicID(described.TopicID), starts[i], starts[i], ends[i], s.cfg.StopAt, noEpoch}
		splits[i] = stream.Split{Name: p.splitName(), Position: at.encode()}
		if at.bounded() {
			splits[i].Size = max(0, at.End-at.Start)
		}
	}
	return splits, nil
}

// resolve returns the offset of a position in each of some partitions of one topic.
func (s *source[T]) resolve(ctx context.Context, client *kgo.Client, at Position, partitions []partition) ([]int64, error) {
	topic, adm := partitions[0].Topic, kadm.NewClient(client)
	t, isTime := at.time()
	if isTime && t.After(time.Now()) {
		return nil, fmt.Errorf("the position %s is in the future, so it has no offsets yet; use an earlier time or Latest", at)
	}
	offsets := make([]int64, len(partitions))
	err := persist(ctx, func() (err error) {
		var listed kadm.ListedOffsets
		switch {
		case isTime:
			// Timestamps are whole milliseconds, and negative ones are the protocol's special values.
			listed, err = adm.ListOffsetsAfterMilli(ctx, max(0, t.Add(time.Millisecond-1).UnixMilli()), topic)
		case at != Latest && at != CommittedOrLatest:
			listed, err = adm.ListStartOffsets(ctx, topic)
		case s.cfg.ReadUncommitted:
			listed, err = adm.ListEndOffsets(ctx, topic)
		default:
			listed, err = adm.ListCommittedOffsets(ctx, topic)
		}
		for i, p := range partitions {
			offset, found := listed.Lookup(topic, p.Partition)
			if !found {
				offset.Err = kerr.UnknownTopicOrPartition
			}
			offsets[i], err = offset.Offset, cmp.Or(err, offset.Err)
		}
		return err
	})
	if err != nil {
		return nil, s.admin.explain("list the offsets of topic "+topic, err)
	}
	if !at.isTheGroups() {
		return offsets, nil
	}
	committed, err := adm.FetchOffsets(ctx, s.cfg.Group)
	err = cmp.Or(err, committed.Error())
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, s.admin.explain("read the offsets of group "+s.cfg.Group, err)
	}
	for i, p := range partitions {
		if offset, found := committed.Lookup(topic, p.Partition); found && offset.At >= 0 {
			offsets[i] = offset.At
		}
	}
	return offsets, nil
}

// Acknowledge copies a checkpoint's offsets to the group.
func (s *source[T]) Acknowledge(ctx context.Context, splits []stream.Split) error {
	if s.cfg.Group == "" || len(splits) == 0 {
		return nil
	}
	var offsets kadm.Offsets
	for _, split := range splits {
		p, err := decodePosition(split)
		if err != nil {
			return err
		}
		offsets.AddOffset(p.Topic, p.Partition, p.Offset, -1)
	}
	client, release, err := s.admin.hold()
	if err != nil {
		return err
	}
	defer release()
	if err := kadm.NewClient(client).CommitAllOffsets(ctx, s.cfg.Group, offsets); err != nil {
		return s.admin.explain("commit offsets to group "+s.cfg.Group+", which must have no members,", err)
	}
	return nil
}

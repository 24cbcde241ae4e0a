package kafka_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

// answerEmpty makes every fetch claim a log of two records and bring none, until the returned flag is cleared.
func (c *cluster) answerEmpty() *atomic.Bool {
	var on atomic.Bool
	on.Store(true)
	c.ControlKey(int16(kmsg.Fetch), func(req kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		resp := req.ResponseKind().(*kmsg.FetchResponse)
		for _, topic := range req.(*kmsg.FetchRequest).Topics {
			empty := kmsg.NewFetchResponseTopicPartition()
			empty.HighWatermark, empty.LastStableOffset = 2, 2
			resp.Topics = append(resp.Topics, kmsg.FetchResponseTopic{
				Topic: topic.Topic, TopicID: topic.TopicID, Partitions: []kmsg.FetchResponseTopicPartition{empty},
			})
		}
		return resp, nil, on.Load()
	})
	return &on
}

func (c *cluster) makeCompacted() {
	c.check(c.DeleteTopic("in"))
	c.check(c.CreateTopic("in", 1, map[string]string{"cleanup.policy": "compact"}))
	c.kcat("a:a\nb:b\n", "-P", "-t", "in", "-K:")
}

// kfake never cleans a log's last batch away, as brokers do, so here it claims a longer log than it holds.
func TestACompactedPartitionMayEndInAGapThatNoRecordFollows(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.makeCompacted()
	c.answerEmpty()
	c.want(c.readAll(kafka.SourceConfig{}))
	c.want(c.readAll(kafka.SourceConfig{StopAt: kafka.Latest}))
}

func TestAnEmptyAnswerAloneIsNoGap(t *testing.T) {
	t.Parallel()
	for name, arrange := range map[string]func(*cluster){
		"the topic is not compacted": func(c *cluster) { c.produce(c.client(), 0, "a", "b") },
		"its settings are secret": func(c *cluster) {
			c.makeCompacted()
			c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeConfigs}, Err: kerr.TopicAuthorizationFailed, Count: -1})
		},
		"the offset is in the remote tier": func(c *cluster) {
			c.makeCompacted()
			c.ControlKey(int16(kmsg.ListOffsets), func(req kmsg.Request) (kmsg.Response, error, bool) {
				c.KeepControl()
				resp := req.ResponseKind().(*kmsg.ListOffsetsResponse)
				resp.Topics = []kmsg.ListOffsetsResponseTopic{{Topic: "in", Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Offset: 2}}}}
				return resp, nil, req.(*kmsg.ListOffsetsRequest).Topics[0].Partitions[0].Timestamp == -4
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, 1)
			arrange(c)
			empty := c.answerEmpty()
			source := c.source(kafka.SourceConfig{StopAt: kafka.Latest})
			r := c.open(source, c.discover(source)[0])
			for range 3 {
				if chunk, err := streamtest.Read(c.ctx, r, 10); err != nil || chunk.Backlog != 2 {
					t.Fatalf("got %+v and %v, want a backlog of 2", chunk, err)
				}
			}
			empty.Store(false)
			c.want(testenv.Must(c.drain(r))(t), "a", "b")
		})
	}
}

func TestAStoredPositionNoticesATruncation(t *testing.T) {
	t.Parallel()
	for name, from := range map[string]kafka.Position{"after records": kafka.Earliest, "before any record": kafka.Latest} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, 1)
			c.produce(c.client(), 0, "a", "b", "c")
			source := c.source(kafka.SourceConfig{StartFrom: from})
			split := c.discover(source)[0]
			r := c.open(source, split)
			c.eventually("the position has an epoch", func() bool {
				testenv.Must(c.drain(r))(t)
				split.Position = r.Position()
				return !bytes.Contains(split.Position, []byte(`"leaderEpoch":-1`))
			})
			c.ShufflePartitionLeaders()
			c.produce(c.client(), 0, "d")
			c.want(testenv.Must(c.take(c.open(c.source(kafka.SourceConfig{}), split), 1))(t), "d")

			c.ControlKey(int16(kmsg.OffsetForLeaderEpoch), func(req kmsg.Request) (kmsg.Response, error, bool) {
				c.KeepControl()
				resp := req.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
				resp.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{{
					Topic: "in", Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{EndOffset: 1}},
				}}
				return resp, nil, true
			})
			_, err := c.take(c.open(c.source(kafka.SourceConfig{SkipDeleted: true}), split), 1)
			testenv.WantError(t, err, "topic in partition 0", "replaced offsets 1 to 2", "give the source a new name")
		})
	}
}

func TestTheFateOfATransactionIsToldFromItsID(t *testing.T) {
	t.Parallel()
	const own, aborts = 900_000, 1000
	for name, tc := range map[string]struct {
		epoch, epochNow int16
		state           string
		timeout         int32
		lost            bool
	}{
		"expired":                          {4, 5, "CompleteAbort", own, true},
		"expired on Kafka 4.0.0":           {4, 6, "CompleteAbort", own, true},
		"expiring on Kafka 4.0.0":          {4, 6, "PrepareAbort", own, true},
		"expired as the epochs ran out":    {32765, 0, "CompleteAbort", own, true},
		"expired while it was aborted":     {4, 7, "Empty", aborts, true},
		"reused by format 1, and open":     {4, 6, "Ongoing", own, false},
		"reused by format 1, and complete": {4, 6, "CompleteCommit", own, false},
		"reused, with no record yet":       {4, 7, "Empty", own, false},
		"reused, and then aborted":         {4, 8, "CompleteAbort", own, false},
		"reused as the epochs ran out":     {32765, 2, "CompleteAbort", own, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, 1)
			now := kmsg.DescribeTransactionsResponseTransactionState{
				TransactionalID: "id", State: tc.state, TimeoutMillis: tc.timeout, ProducerID: 1, ProducerEpoch: tc.epochNow,
			}
			if tc.epochNow < tc.epoch {
				now.ProducerID++
			}
			c.ControlKey(int16(kmsg.EndTxn), func(req kmsg.Request) (kmsg.Response, error, bool) {
				resp := req.ResponseKind().(*kmsg.EndTxnResponse)
				resp.ErrorCode = kerr.ProducerFenced.Code
				return resp, nil, true
			})
			c.ControlKey(int16(kmsg.DescribeTransactions), func(req kmsg.Request) (kmsg.Response, error, bool) {
				resp := req.ResponseKind().(*kmsg.DescribeTransactionsResponse)
				resp.TransactionStates = append(resp.TransactionStates, now)
				return resp, nil, true
			})
			err := c.commit(defaults, [][]byte{fmt.Appendf(nil, `{"id":"id","producerID":1,"epoch":%d,"records":2}`, tc.epoch)})
			if tc.lost {
				testenv.WantError(t, err, "2 records for topic out are lost")
			} else {
				c.check(err)
			}
		})
	}
}

func TestADecodersPassingFaultMakesNoBadRecord(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.produce(c.client(), 0, "a")
	var calls atomic.Int32
	cfg := kafka.SourceConfig{Brokers: c.ListenAddrs(), Topics: []string{"in"}, StopAt: kafka.Latest}
	values, bad, err := streamtest.ReadAll(c.ctx, kafka.SourceWith(cfg, func(r kafka.Record, _ connectors.Origin) (string, error) {
		if calls.Add(1) < 3 {
			return "", stream.Retryable(errors.New("the registry is down"))
		}
		return string(r.Value), nil
	}))
	if err != nil || len(bad) > 0 || !slices.Equal(values, []string{"a"}) {
		t.Errorf("got %q, the bad records %v and the error %v", values, bad, err)
	}
}

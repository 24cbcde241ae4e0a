package kafka_test

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

// Checkpoints of format 1 hold these bytes, so every later version must read them. The verbs stand for what brokers choose.
const (
	format1Split    = "in/00001"
	format1Position = `{"topic":"in","partition":1,"topicID":"%x","offset":2,"start":0,"end":4,"stopAt":"Latest"}`
	format1ID       = "weir-uid:out:1:0:0"
	format1Token    = `{"id":"` + format1ID + `","producerID":%d,"epoch":%d,"attempt":1,"checkpoint":7,"records":2}`
)

func TestAPositionOfFormat1IsResumed(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 2)
	client, source := c.client(), c.source(kafka.SourceConfig{StopAt: kafka.Latest})
	c.produce(client, 1, "a", "b", "c", "d", "past the stored end")
	id := c.TopicInfo("in").TopicID
	c.want([]string{c.discover(source)[1].Name}, format1Split) // under another name it would be read again

	r := c.open(source, stream.Split{Name: format1Split, Position: fmt.Appendf(nil, format1Position, id)})
	c.want(testenv.Must(c.drain(r))(t), "c", "d")

	_, err := source.Open(c.ctx, stream.Split{Name: format1Split, Position: fmt.Appendf(nil, format1Position, [16]byte{1})})
	testenv.WantError(c, err, "a new one of that name")
}

func TestATokenOfFormat1IsCommitted(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	written := c.prepare(c.writer(defaults, attempt(1), 0), 7, "a", "b")
	open := testenv.Must(kadm.NewClient(c.client()).DescribeTransactions(c.ctx, format1ID))(t)[format1ID]
	stored := fmt.Appendf(nil, format1Token, open.ProducerID, open.ProducerEpoch)
	c.want([]string{string(written[0])}, string(stored))
	c.want(c.committed("%s"))
	c.check(c.commit(defaults, [][]byte{stored}))
	c.want(c.committed("%s"), "a", "b")
}

package pipeline

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

func TestKafkaKeysAndHeadersPassUnchanged(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cluster := testenv.Must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "in-a", "in-b", "named", "listed")))(t)
	defer cluster.Close()
	client := testenv.Must(kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.ConsumeTopics("named", "listed"),
		kgo.FetchIsolationLevel(kgo.ReadCommitted())))(t)
	defer client.Close()
	header := func(key, value string) kgo.RecordHeader { return kgo.RecordHeader{Key: key, Value: []byte(value)} }
	messages := []*kgo.Record{
		{Topic: "in-a", Key: []byte{0, 0, 0, 127}, Headers: []kgo.RecordHeader{header("hop", `["one"]`)}},
		{Topic: "in-a", Key: []byte{0, 0, 0, 128}, Headers: []kgo.RecordHeader{
			header("hop", "north"), header("trace", "\xc3\x28"), {Key: "hop"}, header("hop", "\xff"),
		}},
		{Topic: "in-b", Key: []byte{}, Headers: []kgo.RecordHeader{header("trace", ""), header("\xfe", "odd"), {Key: "flag"}}},
		{Topic: "in-b", Key: []byte(`{"$base64":"AA=="}`)},
		{Topic: "in-b"},
	}
	show := func(topic string, r *kgo.Record) string {
		line := fmt.Sprintf("%s %s %#v", topic, r.Value, r.Key)
		for _, h := range r.Headers {
			line += fmt.Sprintf(" %q=%q", h.Key, h.Value)
			if h.Value == nil {
				line += "(null)"
			}
		}
		return line
	}
	want := []string{
		`named {"n":0} []byte{0x0, 0x0, 0x0, 0x7f} "hop"="[\"one\"]"`,
		`named {"n":1} []byte{0x0, 0x0, 0x0, 0x80} "hop"="north" "hop"=""(null) "hop"="\xff" "trace"="\xc3("`,
		`named {"n":2} []byte{} "trace"=""`,
		fmt.Sprintf(`named {"n":3} %#v`, messages[3].Key),
		`named {"n":4} []byte(nil)`,
	}
	for i, m := range messages {
		m.Value = fmt.Appendf(nil, `{"n":%d}`, i)
		want = append(want, show("listed", m))
	}
	if err := client.ProduceSync(ctx, messages...).FirstErr(); err != nil {
		t.Fatal(err)
	}

	spec := specOf(t, strings.ReplaceAll(`
sources:
  - name: in
    kafka: {BROKERS, topicPattern: "in-.*", stopAt: Latest, metadata: {k: key, b: keyBase64, h: headers, all: headerList}}
sinks:
  - {name: named, from: [in], kafka: {BROKERS, topic: named, key: k, headers: {hop: h.hop, trace: h.trace}}}
  - {name: listed, from: [in], kafka: {BROKERS, topic: listed, key: '{"$base64": b}', headerList: all}}`,
		"BROKERS", fmt.Sprintf("brokers: [%q]", cluster.ListenAddrs()[0])))
	if err := stream.Run(ctx, define(t, spec)); err != nil {
		t.Fatal(err)
	}

	const fieldsOfSecond = `"h":{"hop":{"$repeated":["north",null,{"$base64":"/w=="}]},"trace":{"$base64":"wyg="}},` +
		`"k":{"$base64":"AAAAgA=="}`
	var got []string
	for len(got) < len(want) && ctx.Err() == nil {
		client.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
			first, rest, _ := strings.Cut(string(r.Value), ",")
			if first == `{"n":1` && !strings.Contains(rest, fieldsOfSecond) {
				t.Errorf("the fields are %s, want %s among them", rest, fieldsOfSecond)
			}
			r.Value = []byte(first + "}")
			got = append(got, show(r.Topic, r))
		})
	}
	sameLines(t, "the topics", got, want)
}

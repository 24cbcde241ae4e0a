package pipeline

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/weirstream/weir/stream"
)

func TestKafkaToKafka(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "payments", "cards", "out"), kfake.EnableSASL(), kfake.Superuser("PLAIN", "ann", "secret"))
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.SASL(plain.Auth{User: "ann", Pass: "secret"}.AsMechanism()),
		kgo.ConsumeTopics("out"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	message := func(topic, key string, value []byte) *kgo.Record {
		return &kgo.Record{Topic: topic, Key: []byte(key), Value: value, Timestamp: at, Headers: []kgo.RecordHeader{{Key: "via", Value: []byte("web")}}}
	}
	if err := client.ProduceSync(ctx,
		message("cards", "m1", []byte(`{"id":"a","owner":"Ann"}`)), message("cards", "m2", []byte(`{"id":"b","owner":"Bo"}`)), message("cards", "m2", nil),
		message("payments", "a", []byte(`{"cents":5}`)), message("payments", "b", []byte("{\n\"cents\": 7\n}")), message("payments", "c", nil),
	).FirstErr(); err != nil {
		t.Fatal(err)
	}

	spec := specOf(t, strings.ReplaceAll(`
sources:
  - name: payments
    kafka: {CONNECTION, topics: [payments], stopAt: Latest, metadata: {card: key, at: timestamp, h: headers, offset: offset}}
    eventTime: {field: at}
  - {name: cards, kafka: {CONNECTION, topics: [cards], stopAt: Latest}}
steps:
  - {name: owned, lookup: {with: cards, key: [card], withKey: [id]}}
  - {name: trim, map: {set: {owner: cards.owner, via: h.via}, keep: [card, cents, offset, owner, via]}}
sinks:
  - {name: out, kafka: {CONNECTION, topic: out, key: card, headers: {owner: owner}, timestamp: eventTime() + duration("1h")}}
  - {name: bad, from: [payments.errors], file: {path: bad}}`,
		"CONNECTION", fmt.Sprintf("brokers: [%q], sasl: {mechanism: PLAIN, secretRef: {name: login}}", cluster.ListenAddrs()[0])))
	writeFile(t, "secrets/login/username", "ann")
	if _, err := Compile(spec, Env{SecretsDir: "secrets"}); err == nil || !strings.Contains(err.Error(), `sasl.secretRef: the Secret "login" has no key "password"`) {
		t.Errorf("a missing password gave %v", err)
	}
	writeFile(t, "secrets/login/password", "secret\n")
	if err := stream.Run(ctx, define(t, spec), stream.Parallelism(2)); err != nil {
		t.Fatal(err)
	}

	var got []string
	for len(got) < 2 && ctx.Err() == nil {
		client.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
			got = append(got, fmt.Sprintf("%s %v %s %s", r.Key, r.Timestamp.Sub(at), r.Headers, r.Value))
		})
	}
	sameLines(t, "the topic", got, []string{
		`a 1h0m0s [{owner Ann}] {"card":"a","cents":5,"offset":0,"owner":"Ann","via":"web"}`,
		`b 1h0m0s [] {"card":"b","cents":7,"offset":1,"owner":null,"via":"web"}`,
	})
	if bad := committed(t, "bad"); len(bad) != 1 || !strings.Contains(bad[0], `topic payments partition 0 offset 2","error":"the message is a tombstone`) {
		t.Errorf("the bad records are %q", bad)
	}
}

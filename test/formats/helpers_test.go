package formats

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/framing"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/pipeline"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table"
)

type object = map[string]any

// A site has a broker with the topics in and out, a registry, and an empty working folder.
type site struct {
	testing.TB
	broker   string
	client   *kgo.Client
	registry *srfake.Registry
	url      string
}

func newSite(t testing.TB, options ...srfake.Option) *site {
	t.Chdir(t.TempDir())
	cluster := testenv.Must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "in", "out")))(t)
	t.Cleanup(cluster.Close)
	s := &site{TB: t, broker: cluster.ListenAddrs()[0], registry: srfake.New(options...)}
	t.Cleanup(s.registry.Close)
	s.url = s.registry.URL()
	s.client = testenv.Must(kgo.NewClient(kgo.SeedBrokers(s.broker), kgo.ProducerBatchCompression(kgo.NoCompression())))(t)
	t.Cleanup(s.client.Close)
	return s
}

func (s *site) register(subject string, kind sr.SchemaType, text string, references ...sr.SchemaReference) int {
	s.Helper()
	id, _, err := s.registry.RegisterSchema(subject, sr.Schema{Schema: text, Type: kind, References: references})
	testenv.Check(s, err)
	return id
}

func (s *site) latest(subject string) string {
	s.Helper()
	return testenv.Must(s.api().SchemaByVersion(s.Context(), subject, -1))(s).Schema.Schema
}

func (s *site) api() *sr.Client { return testenv.Must(sr.NewClient(sr.URLs(s.registry.URL())))(s) }

// framed registers an Avro schema, and returns a value as a message.
func (s *site) framed(subject, schema string, v any) []byte {
	s.Helper()
	frame := framing.Append(nil, s.register(subject, sr.TypeAvro, schema))
	return testenv.Must(avro.MustParse(schema).AppendEncode(frame, v))(s)
}

// unframed shows a framed Avro message as the library reads it.
func (s *site) unframed(data []byte) string {
	s.Helper()
	if data == nil {
		return "none"
	}
	id, data, err := framing.Cut(data)
	testenv.Check(s, err)
	var v any
	testenv.Must(avro.MustParse(testenv.Must(s.api().SchemaByID(s.Context(), id))(s).Schema).Decode(data, &v))(s)
	return fmt.Sprint(v)
}

func (s *site) send(key, value []byte) { s.sendTo("in", key, value) }

func (s *site) sendTo(topic string, key, value []byte) {
	s.Helper()
	testenv.Check(s, s.client.ProduceSync(s.Context(), &kgo.Record{Topic: topic, Key: key, Value: value}).FirstErr())
}

func (s *site) received(topic string) (records []*kgo.Record) {
	s.Helper()
	end, _ := testenv.Must(kadm.NewClient(s.client).ListEndOffsets(s.Context(), topic))(s).Lookup(topic, 0)
	consumer := testenv.Must(kgo.NewClient(kgo.SeedBrokers(s.broker), kgo.ConsumeTopics(topic), kgo.KeepControlRecords()))(s)
	defer consumer.Close()
	for int64(len(records)) < end.Offset {
		records = append(records, consumer.PollFetches(s.Context()).Records()...)
	}
	return slices.DeleteFunc(records, func(r *kgo.Record) bool { return r.Attrs.IsControl() })
}

func (s *site) receivedAvro(topic string) (messages []string) {
	for _, r := range s.received(topic) {
		messages = append(messages, s.unframed(r.Key)+" "+s.unframed(r.Value))
	}
	return messages
}

func (s *site) run(define func(*stream.Job)) error {
	ctx, cancel := context.WithTimeout(s.Context(), 3*time.Minute)
	defer cancel()
	return stream.Run(ctx, define, stream.Parallelism(1), stream.CheckpointInterval(10*time.Minute))
}

func (s *site) runSpec(spec v1alpha1.StreamJobSpec) error {
	p, err := pipeline.PlanJob(&spec, pipeline.Env{SecretsDir: "secrets"})
	if err != nil {
		return err
	}
	return s.run(func(job *stream.Job) { table.Define(job, p) })
}

func (s *site) yaml(text string) error {
	s.Helper()
	var spec v1alpha1.Pipeline
	testenv.Check(s, yaml.UnmarshalStrict([]byte(s.pipeline(text)), &spec))
	return s.runSpec(v1alpha1.StreamJobSpec{Pipeline: &spec})
}

// pipeline completes one in which $IN and $OUT stand for the topics, and $REGISTRY for the registry.
func (s *site) pipeline(text string) string {
	return strings.NewReplacer(
		"$IN", fmt.Sprintf("brokers: [%q], topics: [in], stopAt: Latest", s.broker),
		"$OUT", fmt.Sprintf("brokers: [%q], topic: out", s.broker),
		"$REGISTRY", fmt.Sprintf("registry: {url: %q}", s.url), "$URL", s.url, "$BROKER", s.broker,
	).Replace(text)
}

func (s *site) sql(text string) error { return s.runSpec(v1alpha1.StreamJobSpec{SQL: s.script(text)}) }

// script completes one in which $IN, $OUT and $UPSERTS stand for topics, and $FILES for the folder out.
func (s *site) script(text string) string {
	brokers := fmt.Sprintf("'properties.bootstrap.servers' = '%s'", s.broker)
	const bounded = "'scan.bounded.mode' = 'latest-offset', "
	return strings.NewReplacer(
		"$IN", "'connector' = 'kafka', 'topic' = 'in', 'scan.startup.mode' = 'earliest-offset', "+bounded+brokers,
		"$UPSERTS", "'connector' = 'upsert-kafka', 'topic' = 'out', "+bounded+brokers,
		"$OUT", "'topic' = 'out', "+brokers, "$URL", s.url,
		"$FILES", "'connector' = 'filesystem', 'path' = 'out', 'format' = 'json'",
	).Replace(text)
}

// lines returns what a folder's committed files hold, and removes them.
func (s *site) lines(folder string) (lines []string) {
	s.Helper()
	for _, part := range testenv.Must(filepath.Glob(folder + "/part-*"))(s) {
		lines = append(lines, strings.Split(strings.TrimSpace(string(testenv.Must(os.ReadFile(part))(s))), "\n")...)
	}
	testenv.Check(s, os.RemoveAll(folder))
	return lines
}

func (s *site) write(path, content string) {
	s.Helper()
	testenv.Check(s, os.MkdirAll(filepath.Dir(path), 0o700))
	testenv.Check(s, os.WriteFile(path, []byte(content), 0o600))
}

// want compares in any order.
func (s *site) want(got []string, want ...string) {
	s.Helper()
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		s.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// wantParts checks that each line holds its part.
func (s *site) wantParts(got []string, parts ...string) {
	s.Helper()
	if !slices.EqualFunc(got, parts, strings.Contains) {
		s.Errorf("got\n%s\nwant lines with\n%s", strings.Join(got, "\n"), strings.Join(parts, "\n"))
	}
}

func record(name, fields string) string {
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, fields)
}

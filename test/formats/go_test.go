package formats

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/weirstream/weir/connectors/avro"
	"github.com/weirstream/weir/connectors/avrofile"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/connectors/protobuf"
	"github.com/weirstream/weir/connectors/registry"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

type Order struct {
	ID   int64     `avro:"id"`
	Note *string   `avro:"note"`
	At   time.Time `avro:"at"`
}

func pipe[T any](from stream.Source[T], to stream.Sink[T]) func(*stream.Job) {
	return func(job *stream.Job) { stream.Write(stream.Read(job, "in", from), "out", to) }
}

func (s *site) source() kafka.SourceConfig {
	return kafka.SourceConfig{Brokers: []string{s.broker}, Topics: []string{"in"}, StopAt: kafka.Latest}
}

func (s *site) sink(topic string) kafka.SinkConfig {
	return kafka.SinkConfig{Brokers: []string{s.broker}, Topic: topic}
}

func TestAvroInGo(t *testing.T) {
	s := newSite(t)
	s.send(nil, s.framed("a", record("R", `{"name":"id","type":"int"},{"name":"unread","type":"string"}`), object{"id": 1, "unread": "u"}))
	cfg := avro.Config{Registry: registry.Config{URL: s.url}}
	orders, ids := avro.Format[Order](cfg), avro.Format[int64](avro.Config{Schema: `"long"`, Registry: cfg.Registry})
	idOf := func(o Order) int64 { return o.ID }
	testenv.Check(t, s.run(pipe(kafka.SourceOf(s.source(), orders), kafka.KeyedSinkOf(s.sink("out"), idOf, ids, orders))))
	s.want(s.receivedAvro("out"), "1 map[at:0001-01-01 00:00:00 +0000 UTC id:1 note:<nil>]")

	cfg.Schema = record("R", idField+`,{"name":"note","type":"string","default":"none"}`)
	if o := testenv.Must(avro.Format[Order](cfg).Decode(s.received("in")[0].Value))(t); o.Note == nil || *o.Note != "none" {
		t.Errorf("got %+v, without the default", o)
	}
	cfg.Schema = "{"
	testenv.WantError(t, s.run(pipe(kafka.SourceOf(s.source(), avro.Format[Order](cfg)), kafka.SinkOf(s.sink("out"), orders))),
		"not Avro's JSON")
	testenv.WantError(t, s.run(pipe(kafka.Source[Order](s.source()), kafka.Sink[Order](s.sink("out")))), "schema id 1")
}

func TestProtobufInGo(t *testing.T) {
	type answer = grpc_health_v1.HealthCheckResponse
	s := newSite(t)
	answers := protobuf.Format[*answer](protobuf.Config{Registry: registry.Config{URL: s.url}})
	serving := func(int64) *answer { return &answer{Status: grpc_health_v1.HealthCheckResponse_SERVING} }
	testenv.Check(t, s.run(pipe(generator.Source(serving, generator.Count(1)), kafka.SinkOf(s.sink("in"), answers))))
	testenv.Check(t, s.yaml("sources: [{name: in, kafka: {$IN, format: Protobuf, $REGISTRY}}]"+toFiles))
	s.want(s.lines("out"), `{"status":"SERVING"}`)

	texts := protobuf.Format[*wrapperspb.StringValue](protobuf.Config{})
	testenv.Check(t, s.run(func(job *stream.Job) {
		statuses := stream.Map(stream.Read(job, "in", kafka.SourceOf(s.source(), answers)), "status",
			func(a *answer) *wrapperspb.StringValue { return wrapperspb.String(a.GetStatus().String()) })
		stream.Write(statuses, "out", kafka.SinkOf(s.sink("out"), texts))
	}))
	s.want([]string{string(s.received("out")[0].Value)}, "\x0a\x07SERVING")
}

func TestContainerFiles(t *testing.T) {
	const count = 20_000
	s := newSite(t)
	order := func(i int64) Order { return Order{ID: i, At: time.Unix(i, 0)} }
	testenv.Check(t, s.run(pipe(generator.Source(order, generator.Count(count)), avrofile.Sink[Order]("a/day=7", file.Gzip))))
	testenv.Check(t, s.run(pipe(avrofile.Source[Order]("a/day=7"), avrofile.Sink[Order]("b/day=7", file.Uncompressed))))
	const sum = `
sources: [{name: in, file: {path: b}}]
steps: [{name: sum, aggregate: {key: [day], fields: {orders: count(), ids: sum(id), last: max(at)}, emit: Changes}}]
sinks: [{name: out, file: {path: out}, primaryKey: [day]}, {name: bad, from: [in.errors], file: {path: bad}}]`
	testenv.Check(t, s.yaml(sum))
	s.want(s.lines("out"), fmt.Sprintf(`{"_op":"+U","day":7,"ids":%d,"last":"1970-01-01T05:33:19Z","orders":%d}`, count*(count-1)/2, count))

	part := testenv.Must(filepath.Glob("b/day=7/part-*.avro"))(t)[0]
	whole := testenv.Must(os.ReadFile(part))(t)
	s.write(part, string(whole[:len(whole)-1]))
	s.write("b/day=7/z.avro", `{"id":1}`)
	testenv.Check(t, s.yaml(sum))
	s.wantParts(s.lines("bad"), "cut short", "not an Avro container")
}

func TestAFileGetsTheSchemaOfItsRecords(t *testing.T) {
	s := newSite(t)
	s.write("in.jsonl", `{"id":1,"a":null}
{"id":2,"a":1.5,"b":{"c":[1,"x"]}}
{"a":1`+fmt.Sprintf("%040d", 0)+`,"id":3}`)
	testenv.Check(t, s.yaml("sources: [{name: in, file: {path: in.jsonl}}]\nsinks: [{name: out, file: {path: avro, format: Avro}}]"))
	testenv.Check(t, s.yaml("sources: [{name: in, file: {path: avro}}]"+toFiles))
	s.want(s.lines("out"), `{"id":1,"a":null,"b":null}`, `{"id":2,"a":1.5,"b":{"c":[1,"x"]}}`,
		fmt.Sprintf(`{"id":3,"a":"1%040d","b":null}`, 0))

	s.write("in.jsonl", `{"a b":1}`)
	testenv.WantError(t, s.yaml("sources: [{name: in, file: {path: in.jsonl}}]\nsinks: [{name: out, file: {path: c, format: Avro}}]"),
		`cannot be named "a b"`)
}

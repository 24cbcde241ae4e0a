package formats

import (
	"fmt"
	"math/big"
	"os/exec"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/weirstream/weir/internal/framing"
	"github.com/weirstream/weir/internal/testenv"
)

var benchSchema = record("Order", idField+`,{"name":"customer","type":"long"},{"name":"shop","type":"string"},
	{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},
	{"name":"total","type":{"type":"bytes","logicalType":"decimal","precision":10,"scale":2}},
	{"name":"state","type":{"type":"enum","name":"State","symbols":["NEW","PAID"]}},{"name":"items","type":"int"},
	{"name":"weight","type":"double"},{"name":"gift","type":"boolean"},{"name":"email","type":["null","string"]},
	{"name":"address","type":"string"},{"name":"note","type":["null","string"]}`)

// BenchmarkAvro times whole processes, each over two million framed records of 200 bytes.
func BenchmarkAvro(b *testing.B) {
	const count = 2_000_000
	weir := testenv.Build(b, "github.com/weirstream/weir/cmd/weir")
	s, schema := newSite(b), avro.MustParse(benchSchema)
	id, size := s.register("in-value", sr.TypeAvro, benchSchema), 0
	for i := range int64(count) {
		value := testenv.Must(schema.AppendEncode(framing.Append(nil, id), object{
			"id": i, "customer": i * 7919 % 100_000, "shop": fmt.Sprint("shop-", i%100), "at": time.UnixMilli(1.7e12 + i),
			"total": big.NewRat(i%100_000, 100), "state": "PAID", "items": i % 9, "weight": float64(i) / 7, "gift": i%2 == 0,
			"email": fmt.Sprintf("customer%09d@example.com", i), "address": fmt.Sprintf("%60d", i), "note": fmt.Sprintf("%72d", i),
		}))(b)
		size += len(value)
		s.client.Produce(b.Context(), &kgo.Record{Topic: "in", Value: value}, nil)
	}
	testenv.Check(b, s.client.Flush(b.Context()))
	query := func(columns string) string {
		return s.script(`CREATE TABLE t (id BIGINT, customer BIGINT, shop STRING, at TIMESTAMP_LTZ(3), total DECIMAL(10, 2),
  state STRING, items INT, weight DOUBLE, gift BOOLEAN, email STRING, address STRING, note STRING)
WITH ($IN, 'format' = 'avro-confluent', 'avro-confluent.url' = '$URL');
CREATE TABLE nowhere WITH ('connector' = 'blackhole') AS SELECT ` + columns + ` FROM t`)
	}
	s.write("twelve-columns.sql", query("*"))
	s.write("three-columns.sql", query("shop, at, total"))
	s.write("hourly-sum.yaml", s.pipeline(`
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: job}
spec:
  pipeline:
    sources: [{name: in, kafka: {$IN, format: Avro, $REGISTRY}, eventTime: {field: at}}]
    steps: [{name: sum, aggregate: {key: [shop], window: {tumbling: 1h}, fields: {total: sum(total)}}}]
    sinks: [{name: out, stdout: {}}]`))
	for _, job := range []string{"twelve-columns.sql", "three-columns.sql", "hourly-sum.yaml"} {
		b.Run(job, func(b *testing.B) {
			var cpu time.Duration
			for b.Loop() {
				cmd := exec.CommandContext(b.Context(), weir, "run", job, "--parallelism=1")
				if said, err := cmd.CombinedOutput(); err != nil {
					b.Fatalf("%v: %s", err, said)
				}
				cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			b.ReportMetric(float64(b.N)*count/cpu.Seconds(), "records/CPU-s")
			b.ReportMetric(float64(size)/count, "bytes/record")
		})
	}
}

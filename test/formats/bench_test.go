package formats

import (
	"fmt"
	"math/big"
	"syscall"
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

func cpuSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	testenv.Check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// BenchmarkAvro runs whole jobs over a million framed records of 200 bytes. The CPU time includes the broker's.
func BenchmarkAvro(b *testing.B) {
	const count = 1_000_000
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
	query := func(columns string) func() error {
		return func() error {
			return s.sql(`CREATE TABLE t (id BIGINT, customer BIGINT, shop STRING, at TIMESTAMP_LTZ(3), total DECIMAL(10, 2),
  state STRING, items INT, weight DOUBLE, gift BOOLEAN, email STRING, address STRING, note STRING)
WITH ($IN, 'format' = 'avro-confluent', 'avro-confluent.url' = '$URL');
CREATE TABLE nowhere WITH ('connector' = 'blackhole') AS SELECT ` + columns + ` FROM t`)
		}
	}
	for _, job := range []struct {
		name string
		run  func() error
	}{
		{"SQL, 12 columns", query("*")},
		{"SQL, 3 columns", query("shop, at, total")},
		{"YAML, 3 fields", func() error {
			return s.yaml(`
sources: [{name: in, kafka: {$IN, format: Avro, $REGISTRY}, eventTime: {field: at}}]
steps: [{name: sum, aggregate: {key: [shop], window: {tumbling: 1h}, fields: {total: sum(total)}}}]
sinks: [{name: out, file: {path: out}}]`)
		}},
	} {
		b.Run(job.name, func(b *testing.B) {
			start := cpuSeconds(b)
			for b.Loop() {
				testenv.Check(b, job.run())
				s.lines("out")
			}
			b.ReportMetric(float64(b.N)*count/(cpuSeconds(b)-start), "records/CPU-s")
			b.ReportMetric(float64(size)/count, "bytes/record")
		})
	}
}

package kafka_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

// BenchmarkBacklog reads 400,000 records of 200 bytes. Its times include the broker's, which runs in the process.
func BenchmarkBacklog(b *testing.B) {
	const records = 400_000
	for _, partitions := range []int32{1, 16, 500} {
		b.Run(fmt.Sprint("partitions=", partitions), func(b *testing.B) {
			fake := testenv.Must(kfake.NewCluster(kfake.SeedTopics(partitions, "in")))(b)
			defer fake.Close()
			client := testenv.Must(kgo.NewClient(kgo.SeedBrokers(fake.ListenAddrs()...), kgo.DefaultProduceTopic("in"),
				kgo.ProducerBatchMaxBytes(16<<10)))(b)
			defer client.Close()
			value := []byte(strings.Repeat("0123456789", 20))
			for i := range records {
				client.Produce(b.Context(), &kgo.Record{Key: fmt.Append(nil, i), Value: value}, nil)
			}
			testenv.Check(b, client.Flush(b.Context()))
			cfg := kafka.SourceConfig{Brokers: fake.ListenAddrs(), Topics: []string{"in"}, StopAt: kafka.Latest}
			for b.Loop() {
				source := kafka.SourceWith(cfg, func(r kafka.Record, _ connectors.Origin) (int, error) { return len(r.Value), nil })
				var readers sync.WaitGroup
				var read atomic.Int64
				for _, split := range testenv.Must(source.Discover(b.Context(), stream.Discovery{First: true}))(b).Splits {
					r := testenv.Must(source.Open(b.Context(), split))(b)
					readers.Go(func() {
						defer r.Close()
						for err := error(nil); err == nil; {
							var chunk streamtest.Chunk[int]
							chunk, err = streamtest.Read(b.Context(), r, 1024)
							read.Add(int64(len(chunk.Values)))
						}
					})
				}
				if readers.Wait(); read.Load() != records {
					b.Fatalf("read %d records of %d", read.Load(), records)
				}
			}
		})
	}
}

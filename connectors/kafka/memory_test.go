package kafka_test

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

// These tests measure the whole process, so they are not parallel.

func liveMiB() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc >> 20)
}

// Each partition holds two batches that are tiny on the wire, and 800 KB once decompressed: 240 MB in all.
func TestReadAheadIsBoundedAndStarvesNoPartition(t *testing.T) {
	const partitions, perBatch = 150, 8
	c := newCluster(t, partitions)
	client := testenv.Must(kgo.NewClient(kgo.SeedBrokers(c.ListenAddrs()...), kgo.DefaultProduceTopic("in"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.Lz4Compression())))(t)
	defer client.Close()
	values := numbered(strings.Repeat("x", 100_000), 2*perBatch)
	for partition := range int32(partitions) {
		c.produce(client, partition, values[:perBatch]...)
		c.produce(client, partition, values[perBatch:]...)
	}
	before := liveMiB()
	source := c.source(kafka.SourceConfig{})
	var readers []stream.Reader[string]
	for _, split := range c.discover(source) {
		readers = append(readers, c.open(source, split))
	}

	// Readers that stop in the middle of a batch fill the room several times over.
	var got [partitions][]string
	readEach := func(n int) {
		var group sync.WaitGroup
		for i, r := range readers {
			group.Go(func() {
				read, err := c.take(r, n)
				if err != nil {
					t.Error(err)
				}
				for _, v := range read {
					got[i] = append(got[i], strings.TrimLeft(v, "x")+".")
				}
			})
		}
		group.Wait()
	}
	readEach(1)
	if held := liveMiB() - before; held > 48 {
		t.Errorf("the source holds %d MiB", held)
	}
	readEach(2*perBatch - 1)
	for i := range got {
		c.want([]string{strings.Join(got[i], "")}, strings.Join(numbered("", 2*perBatch), ".")+".")
	}
}

func TestUnsentRecordsAreBoundedOverAllTasks(t *testing.T) {
	const tasks, each, size = 16, 100, 100_000
	c := newCluster(t, 1)
	flowing := make(chan struct{})
	c.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
		c.SleepControl(func() { <-flowing })
		return nil, nil, false
	})
	var writers []stream.Writer[string]
	for task := range tasks {
		writers = append(writers, c.writer(kafka.SinkConfig{Delivery: kafka.AtLeastOnce}, attempt(1), task))
	}
	var accepted atomic.Int64
	var group sync.WaitGroup
	for _, w := range writers {
		group.Go(func() {
			value := strings.Repeat("x", size/2) // it is the key too
			for range each {
				if err := w.Write(value, time.Time{}); err != nil {
					t.Error(err)
				}
				accepted.Add(size)
			}
		})
	}
	// A pause that comes too early can only let the test pass.
	for last := int64(0); last == 0 || last != accepted.Load(); time.Sleep(200 * time.Millisecond) {
		last = accepted.Load()
	}
	if held := accepted.Load() >> 20; held > 16 {
		t.Errorf("the writers hold %d MiB that no broker has taken", held)
	}
	close(flowing)
	group.Wait()
	for _, w := range writers {
		c.prepare(w, 1)
	}
}

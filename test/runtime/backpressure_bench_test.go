package runtime_test

import (
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/stream"
)

func counted(in stream.Stream[int64], name string, keys int64, onCheckpoint func()) stream.Stream[int64] {
	return stream.Process(stream.KeyBy(in, func(i int64) int64 { return i % keys }), name, func(s *stream.Setup) stream.Func[int64, int64] {
		count := stream.Value[int64](s, "count")
		s.OnCheckpoint(func() error { onCheckpoint(); return nil })
		return func(ctx *stream.Context[int64], i int64) error {
			n, _ := count.Get()
			count.Set(n + 1)
			ctx.Emit(i)
			return nil
		}
	})
}

func liveMiB() float64 {
	runtime.GC()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return float64(live[0].Value.Uint64()) / (1 << 20)
}

// BenchmarkSlowSink offers 100,000 records a second, through two shuffles, to a sink that takes 1,000.
// A checkpoint starts only when the last is complete, and they are asked for without a pause, so the
// longest gap between two barriers bounds how long one takes.
func BenchmarkSlowSink(b *testing.B) {
	const keys = 1000 // all seen within seconds, so that state does not grow
	var (
		mu       sync.Mutex
		barriers []time.Time
	)
	note := func() { mu.Lock(); defer mu.Unlock(); barriers = append(barriers, time.Now()) }
	stop := start(b, func(job *stream.Job) {
		in := stream.Read(job, "in", generator.Source(itself), stream.RateLimit(100_000))
		stream.Write(counted(counted(in, "first", keys, func() {}), "second", keys, note), "slow",
			stream.ToFunc(func(int64) error { time.Sleep(4 * time.Millisecond); return nil }))
	}, stream.Parallelism(4), stream.Storage(b.TempDir()), stream.CheckpointInterval(time.Millisecond))
	for _, unit := range []string{"MiB-live/1min", "MiB-live/2min", "MiB-live/3min"} {
		time.Sleep(time.Minute)
		b.ReportMetric(liveMiB(), unit)
	}
	stop()
	var longest time.Duration
	for i := 4; i < len(barriers); i++ {
		longest = max(longest, barriers[i].Sub(barriers[i-4]))
	}
	b.ReportMetric(float64(longest.Milliseconds()), "ms/longest-checkpoint")
}

// BenchmarkShuffleLatency finds the rate at which a keyed count saturates, runs it at half of
// that with a checkpoint each second, and times records from the source's task to the sink.
func BenchmarkShuffleLatency(b *testing.B) {
	run := func(span time.Duration, options ...stream.ReadOption) (rate float64, latencies []time.Duration) {
		var (
			mu    sync.Mutex
			taken atomic.Int64
		)
		began := time.Now()
		stop := start(b, func(job *stream.Job) {
			in := stream.Read(job, "in", generator.Source(itself, generator.Splits(2)), options...)
			// The stamp also serves as a well spread key.
			stamped := stream.Map(in, "stamp", func(int64) int64 { return int64(time.Since(began)) })
			stream.Write(counted(stamped, "count", 100_000, func() {}), "out", stream.ToFunc(func(stamp int64) error {
				if taken.Add(1)%64 == 0 {
					mu.Lock()
					defer mu.Unlock()
					latencies = append(latencies, time.Since(began)-time.Duration(stamp))
				}
				return nil
			}))
		}, stream.Parallelism(2), stream.Storage(b.TempDir()), stream.CheckpointInterval(time.Second))
		time.Sleep(span)
		stop()
		return float64(taken.Load()) / span.Seconds(), latencies
	}
	most, _ := run(4 * time.Second)
	rate, latencies := run(10*time.Second, stream.RateLimit(most/2))
	slices.Sort(latencies)
	b.ReportMetric(most, "records/s-most")
	b.ReportMetric(rate, "records/s")
	b.ReportMetric(latencies[len(latencies)/2].Seconds()*1e3, "ms/p50")
	b.ReportMetric(latencies[len(latencies)*99/100].Seconds()*1e3, "ms/p99")
}

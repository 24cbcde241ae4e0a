package runtime_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/stream"
)

func indexes(job *stream.Job, options ...generator.Option) stream.Stream[int64] {
	return stream.Read(job, "in", generator.Source(func(i int64) int64 { return i }, options...),
		stream.EventTime(func(i int64) time.Time { return time.Unix(i, 0) }), stream.MaxDelay(0))
}

func itself(i int64) int64 { return i }

func TestCheckpointsCompleteWhileAStormOfTimersFires(t *testing.T) {
	const timers = 100_000
	var fired, checkpointsMidway atomic.Int64
	finish(t, func(job *stream.Job) {
		stream.Process(stream.KeyBy(indexes(job, generator.Count(timers)), itself), "storm", func(s *stream.Setup) stream.Func[int64, int64] {
			s.OnCheckpoint(func() error {
				if n := fired.Load(); n > 0 && n < timers {
					checkpointsMidway.Add(1)
				}
				return nil
			})
			stream.OnTimer(s, func(*stream.Context[int64], time.Time) error {
				// The storm lasts until checkpoints have shown that they get through it.
				if fired.Add(1); checkpointsMidway.Load() < 3 {
					time.Sleep(time.Millisecond)
				}
				return nil
			})
			return func(ctx *stream.Context[int64], _ int64) error {
				ctx.SetTimer(time.Unix(2*timers, 0))
				return nil
			}
		})
	}, stream.Storage(t.TempDir()), stream.CheckpointInterval(20*time.Millisecond), stream.Memory(1<<20))
	if fired.Load() != timers || checkpointsMidway.Load() < 3 {
		t.Errorf("%d timers fired, with %d checkpoints between them", fired.Load(), checkpointsMidway.Load())
	}
}

// What is in flight is what a barrier has to wait for, so it must follow the sink's pace and not the source's.
func TestSlowSinkKeepsFewRecordsInFlight(t *testing.T) {
	var emitted, written, most atomic.Int64
	stop := start(t, func(job *stream.Job) {
		counted := stream.Map(indexes(job), "count", func(i int64) int64 { emitted.Add(1); return i })
		stream.Process(stream.KeyBy(counted, itself), "slow", func(*stream.Setup) stream.Func[int64, int64] {
			return func(*stream.Context[int64], int64) error {
				time.Sleep(time.Millisecond)
				most.Store(max(most.Load(), emitted.Load()-written.Add(1)))
				return nil
			}
		})
	}, stream.Parallelism(2))
	eventually(t, func() bool { return written.Load() > 2000 })
	stop()
	if most.Load() > 600 || emitted.Load() != written.Load() {
		t.Errorf("up to %d records were in flight, and %d were left at the stop", most.Load(), emitted.Load()-written.Load())
	}
}

func TestFailureNamesTheStep(t *testing.T) {
	for want, misbehave := range map[string]func() error{
		`step "faulty": out of coffee`:                       func() error { return errors.New("out of coffee") },
		`step "faulty": panic: boom (at barrier_test.go:`:    func() error { panic("boom") },
		`step "faulty": panic: assignment to entry in nil m`: func() error { map[int]int(nil)[0] = 1; return nil }, //nolint:staticcheck // that is the bug under test
	} {
		err := stream.Run(t.Context(), func(job *stream.Job) {
			passed := stream.Map(indexes(job), "innocent", itself)
			stream.FlatMap(passed, "faulty", func(*stream.Context[int64], int64) error { return misbehave() })
		}, stream.Parallelism(2))
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s…", err, want)
		}
	}
}

func TestFinishedJobRunsNothingAgain(t *testing.T) {
	var taken atomic.Int64
	storage := stream.Storage(t.TempDir())
	for range 2 {
		finish(t, func(job *stream.Job) {
			stream.Map(indexes(job, generator.Count(100)), "count", func(int64) int64 { return taken.Add(1) })
		}, storage)
	}
	if taken.Load() != 100 {
		t.Errorf("100 records were taken %d times", taken.Load())
	}
}

func TestMoreTasksThanKeyGroupsAreRefused(t *testing.T) {
	err := stream.Run(t.Context(), func(job *stream.Job) { indexes(job) }, stream.MaxParallelism(2), stream.Parallelism(3))
	if err == nil || !strings.Contains(err.Error(), "maxParallelism") {
		t.Errorf("got %v", err)
	}
}

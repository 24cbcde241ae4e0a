package stream_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

func TestFloorAndBackward(t *testing.T) {
	h := streamtest.New(t, keyedJob(func(s *stream.Setup) stream.Func[event, string] {
		m := stream.MapOf[int, int](s, "m")
		return func(ctx *stream.Context[string], e event) error {
			for _, k := range []int{-10, 10, 20, 30} {
				m.Set(k, 2*k)
			}
			var all, from, between []int
			for k := range m.Backward() {
				all = append(all, k)
			}
			for k := range m.BackwardFrom(e.N) {
				from = append(from, k)
			}
			for k := range m.BackwardRange(10, e.N) {
				between = append(between, k)
			}
			k, v, found := m.Floor(e.N)
			ctx.Emit(fmt.Sprint(k, v, found, all, from, between))
			return nil
		}
	}))
	streamtest.Push(h, "in", event{N: -11}, event{N: 20}, event{N: 25})
	expect(t, streamtest.Take[string](h, "out"),
		"0 0 false [30 20 10 -10] [] []",
		"20 40 true [30 20 10 -10] [20 10 -10] [10]",
		"20 40 true [30 20 10 -10] [20 10 -10] [20 10]")
}

// netted sums each key's records in memory within a batch, and in state until a checkpoint.
func netted(in stream.Stream[event]) stream.Stream[event] {
	keyed := byKey(in)
	return stream.Process(keyed, "net", func(s *stream.Setup) stream.Func[event, event] {
		batch, sums := map[string]int{}, stream.Value[int](s, "sums")
		stream.OnBatchEnd(s, func(ctx *stream.Context[event]) error {
			for key, n := range batch {
				keyed.Enter(ctx, key)
				sums.Update(func(sum *int) { *sum += n })
			}
			clear(batch)
			return nil
		})
		stream.BeforeCheckpoint(s, func(ctx *stream.Context[event]) error {
			for key := range keyed.Keys(ctx, sums) {
				sum, _ := sums.Get()
				sums.Clear()
				ctx.Emit(event{Key: key, N: sum})
			}
			return nil
		})
		return func(_ *stream.Context[event], e event) error { batch[e.Key] += e.N; return nil }
	})
}

func TestAStepEmitsBeforeACheckpointAndAtTheEnd(t *testing.T) {
	h := streamtest.New(t, func(job *stream.Job) { write(netted(readEvents(job, "in")), "out") })
	streamtest.Push(h, "in", event{Key: "a", N: 1}, event{Key: "b", N: 5}, event{Key: "a", N: 2})
	expect(t, streamtest.Take[event](h, "out"))
	if left := h.Entries("net"); left != 0 {
		t.Errorf("the checkpoint holds %d entries", left)
	}
	expect(t, streamtest.Take[event](h, "out"), event{Key: "a", N: 3}, event{Key: "b", N: 5})
	streamtest.Push(h, "in", event{Key: "b", N: 7})
	h.Finish()
	h.Snapshot()
	expect(t, streamtest.Take[event](h, "out"), event{Key: "b", N: 7})
}

// delayed keeps all records in memory until it is woken or its input ends.
func delayed(in stream.Stream[event], wakers chan<- *stream.Waker) stream.Stream[event] {
	return stream.Process(in, "delay", func(s *stream.Setup) stream.Func[event, event] {
		var held []event
		hold := stream.WatermarkHold(s)
		release := func(ctx *stream.Context[event]) error {
			for _, e := range held {
				ctx.EmitAt(e, second(e.At))
			}
			held = nil
			hold.Release()
			return nil
		}
		stream.OnEnd(s, release)
		waker := stream.OnWake(s, release)
		return func(ctx *stream.Context[event], e event) error {
			if held = append(held, e); len(held) == 1 {
				hold.Set(ctx.EventTime())
				wakers <- waker
			}
			return nil
		}
	})
}

func TestAHoldKeepsWindowsOpenUntilTheStepIsWoken(t *testing.T) {
	wakers := make(chan *stream.Waker, 2)
	h := streamtest.New(t, func(job *stream.Job) {
		late := delayed(readEvents(job, "in", stream.MaxDelay(0)), wakers)
		write(stream.Aggregate(byKey(late), "count", stream.Tumbling(time.Minute), count), "out")
	})
	streamtest.Push(h, "in", event{Key: "a", At: 59}, event{Key: "a", At: 61})
	expect(t, streamtest.Take[counted](h, "out"))
	go (<-wakers).Wake()
	h.AwaitWake()
	expect(t, streamtest.Take[counted](h, "out"), result("a", second(0), second(60), 1))
	streamtest.Push(h, "in", event{Key: "a", At: 62}, event{Key: "a", At: 500})
	h.Finish()
	expect(t, streamtest.Take[counted](h, "out"),
		result("a", second(60), second(120), 2), result("a", second(480), second(540), 1))
}

func TestWaitingStepsOnRealWorkers(t *testing.T) {
	const records = 20_000
	var events []event
	for i := range records {
		events = append(events, event{Key: fmt.Sprint(i % 7), At: int64(i), N: 1})
	}
	for _, rebalance := range []bool{false, true} {
		wakers := make(chan *stream.Waker)
		go func() {
			for waker := range wakers {
				time.AfterFunc(time.Millisecond, waker.Wake)
			}
		}()
		var windowed, summed int
		err := stream.Run(t.Context(), func(job *stream.Job) {
			timed := stream.EventTime(func(e event) time.Time { return second(e.At) })
			in := stream.Read(job, "in", stream.FromSlice(events), timed, stream.MaxDelay(0), stream.RateLimit(100_000))
			if rebalance {
				in = stream.Rebalance(in)
			}
			late := delayed(in, wakers)
			stream.Write(stream.Aggregate(byKey(late), "count", stream.Tumbling(time.Minute), count), "windows",
				stream.ToFunc(func(c counted) error { windowed += c.Value; return nil }))
			stream.Write(netted(late), "sums", stream.ToFunc(func(e event) error { summed += e.N; return nil }))
		}, stream.Parallelism(2))
		close(wakers)
		testenv.Check(t, err)
		if got := []int{windowed, summed}; !slices.Equal(got, []int{records, records}) {
			t.Errorf("with rebalance %v, windows and sums hold %v records, want %d", rebalance, got, records)
		}
	}
}

func TestKeysAreEnteredOnlyInHooks(t *testing.T) {
	h := streamtest.New(t, func(job *stream.Job) {
		keyed := byKey(readEvents(job, "in"))
		write(stream.Process(keyed, "step", func(*stream.Setup) stream.Func[event, int] {
			return func(ctx *stream.Context[int], _ event) error { keyed.Enter(ctx, "b"); return nil }
		}), "out")
	})
	testenv.WantError(t, h.Try(func() { streamtest.Push(h, "in", event{}) }), "can be entered only in")
}

package stream_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

func TestStepsBranchAndMerge(t *testing.T) {
	h := streamtest.New(t, func(job *stream.Job) {
		odd := stream.Filter(read[int](job, "a"), "odd", func(n int) bool { return n%2 == 1 })
		lengths := stream.Map(read[string](job, "b"), "length", func(s string) int { return len(s) })
		sorted := stream.Process(stream.Union(odd, lengths), "sort", func(s *stream.Setup) stream.Func[int, int] {
			big, text := stream.SideOutput[int](s, "big"), stream.SideOutput[string](s, "text")
			return func(ctx *stream.Context[int], n int) error {
				if text.Emit(fmt.Sprint(n)); n > 4 {
					big.Emit(n)
				} else {
					ctx.Emit(n)
				}
				return nil
			}
		})
		write(sorted, "small")
		write(stream.Side[int](sorted, "big"), "big")
		write(stream.Side[string](sorted, "text"), "text")
	}, streamtest.Parallelism(2))
	streamtest.Push(h, "a", 1, 2, 5)
	streamtest.Push(h, "b", "four")
	expect(t, streamtest.Take[int](h, "small"), 1, 4)
	expect(t, streamtest.Take[int](h, "big"), 5)
	expect(t, streamtest.Take[string](h, "text"), "1", "5", "4")
	expect(t, []int64{h.Counts("a").Records, h.Counts("odd").Records, h.Counts("sort").Records, h.Counts("big").Records}, 3, 3, 3, 1)
}

func TestTimersFireOnceInOrderWithTheirKey(t *testing.T) {
	define := func(job *stream.Job) {
		keyed := byKey(readEvents(job, "in"))
		write(stream.Process(keyed, "step", func(s *stream.Setup) stream.Func[event, string] {
			report := func(kind string) func(*stream.Context[string], time.Time) error {
				return func(ctx *stream.Context[string], at time.Time) error {
					ctx.Emit(fmt.Sprint(kind, " ", keyed.Key(ctx), " ", at.Unix(), " at ", ctx.Now().Unix()))
					return nil
				}
			}
			stream.OnTimer(s, report("event"))
			stream.OnProcessingTimer(s, report("clock"))
			return func(ctx *stream.Context[string], e event) error {
				if at := second(e.At); e.N < 0 {
					ctx.DeleteTimer(at)
					ctx.DeleteProcessingTimer(at)
				} else {
					ctx.SetTimer(at)
					ctx.SetProcessingTimer(at)
				}
				return nil
			}
		}), "out")
	}
	h := streamtest.New(t, define, streamtest.Clock(second(0)), streamtest.Parallelism(3))
	streamtest.Push(h, "in", event{"a", 30, 0}, event{"b", 10, 0}, event{"b", 10, 0}, event{"a", 20, 0}, event{"b", 40, 0})
	h.Rescale(1)
	streamtest.Push(h, "in", event{"a", 20, -1})
	h.AdvanceWatermark(second(30))
	expect(t, streamtest.TakeTimed[string](h, "out"),
		streamtest.Timed[string]{Value: "event b 10 at 0", Time: second(10)}, streamtest.Timed[string]{Value: "event a 30 at 0", Time: second(30)})
	h.AdvanceClock(35 * time.Second)
	expect(t, streamtest.TakeTimed[string](h, "out"),
		streamtest.Timed[string]{Value: "clock b 10 at 10", Time: second(30).Add(1)}, streamtest.Timed[string]{Value: "clock a 30 at 30", Time: second(30).Add(1)})
	h.Finish()
	h.AdvanceClock(time.Hour)
	expect(t, streamtest.Take[string](h, "out"), "event b 40 at 35")
}

func TestATickerCanSeeTheEndOfInput(t *testing.T) {
	h := streamtest.New(t, keyedJob(func(s *stream.Setup) stream.Func[event, int64] {
		stream.OnTimer(s, func(ctx *stream.Context[int64], at time.Time) error {
			if ctx.Emit(at.Unix()); !ctx.InputEnded() && at.Unix() < 100 {
				ctx.SetTimer(at.Add(10 * time.Second))
			}
			return nil
		})
		return func(ctx *stream.Context[int64], _ event) error {
			ctx.SetTimer(ctx.EventTime())
			return nil
		}
	}))
	streamtest.Push(h, "in", event{At: 10})
	h.AdvanceWatermark(second(25))
	h.Finish()
	expect(t, streamtest.Take[int64](h, "out"), 10, 20, 30)
}

func TestTwoInputsShareStateAndTheLowerWatermark(t *testing.T) {
	h := streamtest.New(t, func(job *stream.Job) {
		names := stream.KeyBy(read[string](job, "names"), func(name string) string { return name[:1] })
		write(stream.CoProcess(byKey(readEvents(job, "events")), names, "join",
			func(s *stream.Setup) (stream.Func[event, string], stream.Func[string, string]) {
				name := stream.Value[string](s, "name")
				return func(ctx *stream.Context[string], _ event) error {
						found, _ := name.Get()
						ctx.Emit(fmt.Sprint(found, " ", ctx.Watermark().Unix()))
						return nil
					}, func(_ *stream.Context[string], n string) error {
						name.Set(n)
						return nil
					}
			}), "out")
	}, streamtest.Parallelism(3))
	streamtest.Push(h, "names", "ada", "bob")
	h.AdvanceWatermark(second(5), "names")
	h.AdvanceWatermark(second(8), "events")
	streamtest.Push(h, "events", event{"b", 9, 0})
	h.Finish("names")
	streamtest.Push(h, "events", event{"a", 9, 0})
	expect(t, streamtest.Take[string](h, "out"), "bob 5", "ada 8")
}

func TestWatermarkLagMakesRoomForEarlierTimes(t *testing.T) {
	for lag, late := range map[time.Duration]int64{0: 1, 10 * time.Second: 0} {
		h := streamtest.New(t, func(job *stream.Job) {
			backdated := stream.Process(byKey(readEvents(job, "in")), "backdate", func(*stream.Setup) stream.Func[event, event] {
				return func(ctx *stream.Context[event], e event) error {
					ctx.EmitAt(e, ctx.EventTime().Add(-10*time.Second))
					return nil
				}
			}, stream.WatermarkLag(lag))
			stream.Process(byKey(backdated), "next", func(s *stream.Setup) stream.Func[event, int] {
				late := stream.LateOutput[event](s)
				return func(ctx *stream.Context[int], e event) error {
					if ctx.IsLate() {
						late.Emit(e)
					}
					return nil
				}
			})
		})
		h.AdvanceWatermark(second(20))
		streamtest.Push(h, "in", event{At: 21})
		expect(t, []int64{h.Counts("next").Late}, late)
	}
}

func TestALaterSourceContinuesTheStreamAndItsWatermark(t *testing.T) {
	h := streamtest.New(t, func(job *stream.Job) {
		history := readEvents(job, "history", stream.MaxDelay(0))
		both := readEvents(job, "live", stream.MaxDelay(0), stream.After(history))
		write(both, "out")
		write(stream.Late[event](both), "late")
	})
	streamtest.Push(h, "history", event{At: 10})
	streamtest.Push(h, "live", event{At: 9}, event{At: 10})
	expect(t, streamtest.Take[event](h, "out"), event{At: 10}, event{At: 10})
	expect(t, streamtest.Take[event](h, "late"), event{At: 9})
}

func TestBadRecordsFailTheJobUnlessTheyAreRead(t *testing.T) {
	bad := stream.BadRecord{Origin: "a.jsonl line 7", Error: "not JSON"}
	for want, push := range map[string]func(*streamtest.Harness){
		`source "in": a.jsonl line 7: not JSON`:     func(h *streamtest.Harness) { streamtest.PushBad[event](h, "in", bad) },
		"is outside the years 1678 to 2261":         func(h *streamtest.Harness) { streamtest.Push(h, "in", event{At: time.Time{}.Unix()}) },
		`step "check": a record: N is not positive`: func(h *streamtest.Harness) { streamtest.Push(h, "in", event{}) },
	} {
		define := func(job *stream.Job) (in, checked stream.Stream[event]) {
			in = readEvents(job, "in")
			return in, stream.FlatMap(in, "check", func(ctx *stream.Context[event], _ event) error {
				ctx.Reject(stream.BadRecord{Error: "N is not positive"})
				return nil
			})
		}
		h := streamtest.New(t, func(job *stream.Job) { define(job) })
		testenv.WantError(t, h.Try(func() { push(h) }), want)

		h = streamtest.New(t, func(job *stream.Job) {
			in, checked := define(job)
			write(stream.Union(in.Bad(), checked.Bad()), "bad")
		})
		push(h)
		expect(t, []int{len(streamtest.Take[stream.BadRecord](h, "bad")), int(h.Counts("in").Bad + h.Counts("check").Bad)}, 1, 1)
	}
}

func TestAFailureNamesItsStep(t *testing.T) {
	errBroken := errors.New("broken")
	for n, want := range []string{
		`step "first": broken`, `step "second": panic: runtime error`, `step "first": broken`,
		`step "third": it sets a timer that nothing would handle`, `step "third": state, outputs and hooks must be declared`,
		`step "second": it emitted a record with a key of`,
	} {
		h := streamtest.New(t, func(job *stream.Job) {
			first := stream.FlatMap(readEvents(job, "in"), "first", func(ctx *stream.Context[event], e event) error {
				if e.N > 0 {
					ctx.Emit(e)
				}
				if e.N < 3 {
					return errBroken
				}
				return nil
			})
			next := stream.Map(first, "second", func(e event) event {
				if e.At /= int64(e.N - 1); e.N == 5 {
					e.Key = strings.Repeat("k", 2<<20)
				}
				return e
			})
			stream.Process(byKey(next), "third", func(s *stream.Setup) stream.Func[event, int] {
				return func(ctx *stream.Context[int], e event) error {
					if e.N == 3 {
						ctx.SetTimer(second(1))
					}
					stream.Value[int](s, "late")
					return nil
				}
			})
		})
		err := h.Try(func() { streamtest.Push(h, "in", event{N: n}) })
		testenv.WantError(t, err, want)
		if strings.HasSuffix(want, "broken") != errors.Is(err, errBroken) {
			t.Errorf("errors.Is is wrong about %v", err)
		}
	}
}

func TestSetupMustDeclareTheSameEveryTime(t *testing.T) {
	runs := 0
	_, err := streamtest.Restore(t, snapshotOf(t, declaring(func(*stream.Setup) {})), declaring(func(s *stream.Setup) {
		runs++
		stream.Value[int](s, fmt.Sprint("v", runs))
	}))
	testenv.WantError(t, err, `step "step"`, "must declare the same every time")
}

func TestHooksRunForEachTaskAndNotWhileBuilding(t *testing.T) {
	var calls []string
	h := streamtest.New(t, declaring(func(s *stream.Setup) {
		index, tasks := s.Task()
		note := func(hook string) { calls = append(calls, fmt.Sprint(hook, " ", index, "/", tasks)) }
		s.OnOpen(func(context.Context) error { note("open"); return nil })
		s.OnCheckpoint(func() error { note("checkpoint"); return nil })
		s.OnClose(func() { note("close") })
	}))
	h.Rescale(2)
	expect(t, calls, "open 0/1", "checkpoint 0/1", "close 0/1", "open 0/2", "open 1/2")
}

func TestASideOutputMayHaveItsOwnEventTime(t *testing.T) {
	h := streamtest.New(t, func(job *stream.Job) {
		out := stream.Process(readEvents(job, "in"), "step", func(s *stream.Setup) stream.Func[event, int] {
			later := stream.SideOutput[int](s, "later")
			return func(_ *stream.Context[int], e event) error { later.EmitAt(e.N, second(e.At+60)); return nil }
		})
		write(stream.Side[int](out, "later"), "out")
	})
	streamtest.Push(h, "in", event{"a", 1, 5})
	expect(t, streamtest.TakeTimed[int](h, "out"), streamtest.Timed[int]{Value: 5, Time: second(61)})
}

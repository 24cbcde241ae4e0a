package stream_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

// everyKind adds each event's N to every kind of keyed state, and emits all of it when N is 0. -1 clears it.
func everyKind(options ...stream.StateOption) func(*stream.Job) {
	return keyedJob(func(s *stream.Setup) stream.Func[event, string] {
		last := stream.Value[int](s, "last", options...)
		times := stream.MapOf[int, int](s, "times", options...)
		all := stream.List[int](s, "all", options...)
		least := stream.Reducing(s, "least", func(a, b int) int { return min(a, b) }, options...)
		n := stream.Aggregating(s, "n", count, options...)
		seen := stream.Folding(s, "seen", map[int]bool{}, func(m map[int]bool, n int) map[int]bool { m[n] = true; return m }, options...)
		return func(ctx *stream.Context[string], e event) error {
			switch e.N {
			case -1:
				for _, state := range []interface{ Clear() }{last, times, all, least, n, seen} {
					state.Clear()
				}
			case 0:
				l, _ := last.Get()
				m, _ := least.Get()
				c, found := n.Get()
				set, _ := seen.Get()
				ctx.Emit(fmt.Sprint(l, maps.Collect(times.All()), slices.Collect(all.All()), m, c, len(set), found, times.IsEmpty()))
			default:
				last.Set(e.N)
				times.Update(e.N, func(times *int) { *times++ })
				all.Append(e.N)
				least.Add(e.N)
				n.Add(e)
				seen.Add(e.N)
			}
			return nil
		}
	})
}

const nothing = "0 map[] [] 0 0 0 false true"

func TestKeyedStateIsKeptByKeyAcrossRescales(t *testing.T) {
	h := streamtest.New(t, everyKind())
	streamtest.Push(h, "in", event{"a", 1, 5}, event{"b", 1, 9}, event{"c", 1, 9}, event{"a", 1, 3})
	h.Rescale(3)
	streamtest.Push(h, "in", event{"a", 1, 5}, event{"c", 1, -1})
	h = restore(t, h.Snapshot(), everyKind(), streamtest.Parallelism(2))
	streamtest.Push(h, "in", event{"a", 1, 0}, event{"b", 1, 0}, event{"c", 1, 0})
	expect(t, streamtest.Take[string](h, "out"), "5 map[3:1 5:2] [5 3 5] 3 3 2 true false", "9 map[9:1] [9] 9 1 1 true false", nothing)
}

func restore(t *testing.T, from *streamtest.Snapshot, define func(*stream.Job), options ...streamtest.Option) *streamtest.Harness {
	t.Helper()
	h, err := streamtest.Restore(t, from, define, options...)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestTTL(t *testing.T) {
	const newer, both = "7 map[7:1] [7] 5 2 2 true false", "7 map[5:1 7:1] [5 7] 5 2 2 true false"
	// Writes come at 0 s and 6 s, and reads at 8 s, 12 s and 30 s.
	for name, tc := range map[string]struct {
		options []stream.TTLOption
		byClock bool
		want    []string
	}{
		"lists and maps expire by element": {nil, true, []string{both, newer, nothing}},
		"a read may extend the life":       {[]stream.TTLOption{stream.OnReadAndWrite}, true, []string{both, both, nothing}},
		"the clock ignores event time":     {nil, false, []string{both, both, both}},
		"event time ignores the clock":     {[]stream.TTLOption{stream.OnEventTime}, true, []string{both, both, both}},
		"event time ages it":               {[]stream.TTLOption{stream.OnEventTime}, false, []string{both, newer, nothing}},
	} {
		t.Run(name, func(t *testing.T) {
			h := streamtest.New(t, everyKind(stream.TTL(10*time.Second, tc.options...)), streamtest.Clock(second(0)))
			for _, e := range []event{{"a", 0, 5}, {"a", 6, 7}, {"a", 8, 0}, {"a", 12, 0}, {"a", 30, 0}} {
				if tc.byClock {
					h.AdvanceClock(second(e.At).Sub(h.Now()))
					e.At = 0
				}
				h.AdvanceWatermark(second(e.At).Add(-1))
				streamtest.Push(h, "in", e)
			}
			expect(t, streamtest.Take[string](h, "out"), tc.want...)
		})
	}
}

func TestMapsAreReadInOrderFromAnyKey(t *testing.T) {
	h := streamtest.New(t, keyedJob(func(s *stream.Setup) stream.Func[event, int] {
		m := stream.MapOf[int, bool](s, "m")
		return func(ctx *stream.Context[int], _ event) error {
			for _, k := range []int{300, -2, 7, 0, -40} {
				m.Set(k, true)
			}
			for k := range m.Range(-2, 7) {
				ctx.Emit(k)
				m.Delete(k)
			}
			for k := range m.From(-39) {
				ctx.Emit(k)
			}
			return nil
		}
	}))
	streamtest.Push(h, "in", event{})
	expect(t, streamtest.Take[int](h, "out"), -2, 0, 7, 300)
}

func TestChangesInPlaceReachNoOneElse(t *testing.T) {
	// The record's type has no codec, and needs none on the way out.
	type result struct{ ns []int }
	define := func(job *stream.Job) {
		in := read[bag](job, "in")
		write(stream.Process(stream.KeyBy(in, func(b bag) string { return b.Key }), "step", func(s *stream.Setup) stream.Func[bag, result] {
			kept, side := stream.Value[[]int](s, "kept"), stream.SideOutput[[]int](s, "side")
			return func(ctx *stream.Context[result], b bag) error {
				ns, found := kept.Get()
				if !found {
					ns = b.Ns
					kept.Set(ns)
				}
				ns[0]++
				ctx.Emit(result{ns})
				side.Emit(ns)
				return nil
			}
		}), "out")
		write(in, "sibling")
	}
	h := streamtest.New(t, define)
	streamtest.Push(h, "in", bag{"a", []int{10}})
	snapshot := h.Snapshot()
	streamtest.Push(h, "in", bag{"a", nil}, bag{"a", nil})
	expect(t, streamtest.Take[result](h, "out"), result{[]int{11}}, result{[]int{12}}, result{[]int{13}})
	expect(t, streamtest.Take[bag](h, "sibling")[0].Ns, 10)

	h = restore(t, snapshot, define)
	streamtest.Push(h, "in", bag{"a", nil})
	expect(t, streamtest.Take[result](h, "out"), result{[]int{12}})
}

func TestOperatorStateIsDealtOutOnARescale(t *testing.T) {
	var lists, unions, raws [][]int
	h := streamtest.New(t, func(job *stream.Job) {
		stream.Process(stream.Rebalance(read[int](job, "in")), "step", func(s *stream.Setup) stream.Func[int, int] {
			list, union := stream.OperatorList[int](s, "list"), stream.UnionList[int](s, "union")
			var own []int
			stream.Raw(s, "raw", func() (blocks [][]byte, _ error) {
				for _, n := range own {
					blocks = append(blocks, []byte(strconv.Itoa(n)))
				}
				return blocks, nil
			}, func(blocks [][]byte) error {
				for _, block := range blocks {
					own = append(own, int(block[0]-'0'))
				}
				return nil
			})
			s.OnOpen(func(context.Context) error {
				lists, unions, raws = append(lists, slices.Sorted(list.All())), append(unions, slices.Sorted(union.All())), append(raws, own)
				return nil
			})
			return func(_ *stream.Context[int], n int) error {
				list.Append(n)
				union.Append(n)
				own = append(own, n)
				return nil
			}
		})
	}, streamtest.Parallelism(2))
	all := []int{1, 2, 3, 4, 5, 6}
	streamtest.Push(h, "in", all...)
	lists, unions, raws = nil, nil, nil
	h.Rescale(3)

	expect(t, unions, all, all, all)
	for _, shares := range [][][]int{lists, raws} {
		expect(t, []int{len(shares[0]), len(shares[1]), len(shares[2])}, 2, 2, 2)
		expect(t, slices.Sorted(slices.Values(slices.Concat(shares...))), all...)
	}
}

func TestBroadcastUpdatesRunOnceAndReachEveryTask(t *testing.T) {
	updates := 0
	h := streamtest.New(t, func(job *stream.Job) {
		write(stream.ProcessBroadcast(byKey(readEvents(job, "in")), read[int](job, "factor"), "step",
			func(s *stream.Setup) (stream.Func[event, int], func(int) error) {
				factors, sum := stream.BroadcastMap[string, int](s, "factors"), stream.Reducing(s, "sum", func(a, b int) int { return a + b })
				return func(ctx *stream.Context[int], e event) error {
						if e.N < 0 {
							factors.Clear()
						}
						factor, _ := factors.Get("all")
						sum.Add(e.N * factor)
						total, _ := sum.Get()
						ctx.Emit(total)
						return nil
					}, func(factor int) error {
						updates++
						factors.Set("all", factor)
						return nil
					}
			}), "out")
	}, streamtest.Parallelism(3))
	pushAll := func() {
		for _, key := range "abcdefgh" {
			streamtest.Push(h, "in", event{string(key), 1, 1})
		}
	}
	streamtest.Push(h, "factor", 2)
	pushAll()
	h.Rescale(4)
	pushAll()
	streamtest.Push(h, "factor", 10)
	pushAll()
	expect(t, slices.Compact(streamtest.Take[int](h, "out")), 2, 4, 14)
	expect(t, []int{updates}, 2)
	testenv.WantError(t, h.Try(func() { streamtest.Push(h, "in", event{"a", 1, -1}) }), `step "step"`, "only the step's update function")
}

func TestStateWithoutAKeyCanBeCountedListedAndReplaced(t *testing.T) {
	h := streamtest.New(t, func(job *stream.Job) {
		write(stream.ProcessBroadcast(read[int](job, "in"), read[string](job, "names"), "step",
			func(s *stream.Setup) (stream.Func[int, string], func(string) error) {
				names, recent := stream.BroadcastMap[string, int](s, "names"), stream.OperatorList[int](s, "recent")
				return func(ctx *stream.Context[string], n int) error {
					if recent.Append(n); recent.Len() > 2 {
						recent.Replace(slices.Collect(recent.All())[1:])
					}
					ctx.Emit(fmt.Sprint(slices.Collect(recent.All()), maps.Collect(names.All())))
					return nil
				}, func(name string) error { names.Set(name, names.Len()); return nil }
			}), "out")
	})
	streamtest.Push(h, "names", "b", "a")
	streamtest.Push(h, "in", 1, 2, 3)
	h.Rescale(1)
	streamtest.Push(h, "in", 4)
	expect(t, streamtest.Take[string](h, "out")[2:], "[2 3] map[a:1 b:0]", "[3 4] map[a:1 b:0]")
}

func TestAValuePastTheLimitFailsTheJobByName(t *testing.T) {
	err := stream.Run(t.Context(), func(job *stream.Job) {
		in := byKey(stream.Read(job, "in", stream.FromSlice(make([]event, 10))))
		stream.Process(in, "step", func(s *stream.Setup) stream.Func[event, int] {
			texts := stream.Value[[]string](s, "texts")
			return func(*stream.Context[int], event) error {
				texts.Update(func(all *[]string) { *all = append(*all, strings.Repeat("x", 15e6)) })
				return nil
			}
		})
	}, stream.Memory(16<<20))
	testenv.WantError(t, err, `step "step"`, `state "texts"`, "limit of 64 MiB")
}

package stream_test

import (
	"context"
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/jobgraph"
)

// direct is an outbox that has the only task of the next step consume each batch at once.
type direct struct{ next *graph.Operator }

func (direct) Targets() int     { return 1 }
func (direct) Owner(uint64) int { return 0 }
func (direct) LimitBytes() int  { return 1 << 20 }
func (direct) Limit(int) int    { return 256 }
func (d direct) Send(_ int, b graph.Batch) {
	d.next.Consume(0, b)
	b.Release()
}

// hotPath wires a filter, a map, a shuffle and the given keyed step, and returns a function that feeds them 1024 records.
func hotPath(tb testing.TB, step func(stream.Keyed[string, event])) func() {
	tb.Helper()
	must := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	g, err := jobgraph.Of(func(job *stream.Job) {
		kept := stream.Filter(readEvents(job, "in"), "filter", func(e event) bool { return e.N >= 0 })
		step(byKey(stream.Map(kept, "map", func(e event) event { e.N++; return e })))
	})
	must(err)
	engine, err := statebackend.NewEngine(statebackend.Options{Dir: tb.TempDir(), State: jobconfig.Config{}.WithDefaults().State})
	must(err)
	stages, now := g.Stages(), func() int64 { return 0 }
	state := engine.NewBackend(statebackend.Task{
		Step: "step", Key: stages[1].Head().Key, Count: 1, MaxParallelism: keygroup.DefaultCount, FirstOfWorker: true, Now: now, Wake: func() {},
	})
	tb.Cleanup(func() { state.Close(); must(engine.Close()) })
	env := func(*graph.Node) *graph.Env {
		return &graph.Env{Context: context.Background(), Tasks: 1, State: state, Now: now, Running: new(*graph.Node), Counters: &graph.Counters{}}
	}
	keyed, err := g.Wire(stages[1], env, nil)
	must(err)
	must(state.Restore(tb.Context(), nil))
	fused, err := g.Wire(stages[0], env, func(to *graph.Node, _ int) graph.Inlet {
		return to.Inputs[0].Link.NewSender(direct{keyed[0]}).Inlet()
	})
	must(err)

	events := make([]event, 1024)
	for i := range events {
		events[i] = event{Key: "key-" + strconv.Itoa(i)}
	}
	inlet, at := fused[1].Inlets[0].(func(event, int64)), eventtime.FromTime(second(1))
	return func() {
		for _, e := range events {
			inlet(e, at)
		}
	}
}

var hotSteps = map[string]func(stream.Keyed[string, event]){
	"value": func(in stream.Keyed[string, event]) {
		stream.Process(in, "step", func(s *stream.Setup) stream.Func[event, int] {
			sum := stream.Value[int](s, "sum")
			return func(ctx *stream.Context[int], e event) error {
				sum.Update(func(sum *int) { *sum += e.N })
				ctx.Emit(e.N)
				return nil
			}
		})
	},
	"tumbling": func(in stream.Keyed[string, event]) { stream.Aggregate(in, "step", stream.Tumbling(time.Hour), count) },
	"sliding": func(in stream.Keyed[string, event]) {
		stream.Aggregate(in, "step", stream.Sliding(time.Hour, time.Minute), count)
	},
	"session": func(in stream.Keyed[string, event]) { stream.Aggregate(in, "step", stream.Session(time.Hour), count) },
}

func TestRecordsOfKnownKeysAllocateNothing(t *testing.T) {
	for name, step := range hotSteps {
		feed := hotPath(t, step)
		// A state that has just been opened prefetches for a while, and a pool may drop its batches.
		allocations := math.Inf(1)
		for deadline := time.Now().Add(time.Minute); allocations > 50 && time.Now().Before(deadline); {
			allocations = testing.AllocsPerRun(1, feed)
		}
		if allocations > 50 {
			t.Errorf("%s: 1024 records made %v allocations", name, allocations)
		}
	}
}

func BenchmarkHotPath(b *testing.B) {
	for name, step := range hotSteps {
		b.Run(name, func(b *testing.B) {
			feed := hotPath(b, step)
			for b.Loop() {
				feed()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/1024, "ns/record")
		})
	}
}

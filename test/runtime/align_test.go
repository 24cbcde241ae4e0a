package runtime_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/stream"
)

// side is one input of a join: count records, one every so many milliseconds, and each with this much delay.
type side struct {
	count, every int64
	maxDelay     time.Duration
}

func (s side) read(job *stream.Job, name string) stream.Keyed[int64, int64] {
	times := generator.Source(func(i int64) int64 { return i * s.every }, generator.Count(s.count), generator.Splits(4))
	in := stream.Read(job, name, times, stream.EventTime(time.UnixMilli), stream.MaxDelay(s.maxDelay))
	return stream.KeyBy(in, func(at int64) int64 { return at % 97 })
}

// holding counts the records that wait for the watermark on each side, as a join's would.
// most is the greatest numbers that a record of the first side has found.
type holding struct {
	taken     atomic.Int64
	now, most [2]atomic.Int64
}

func (h *holding) job(a, b side) func(*stream.Job) {
	return func(job *stream.Job) { stream.CoProcess(a.read(job, "a"), b.read(job, "b"), "join", h.setup) }
}

func (h *holding) setup(s *stream.Setup) (onA, onB stream.Func[int64, int64]) {
	// The step counts by the second, which spares it a timer for each record.
	waiting := stream.MapOf[int64, [2]int64](s, "waiting")
	stream.OnTimer(s, func(_ *stream.Context[int64], at time.Time) error {
		records, _ := waiting.Get(at.Unix())
		waiting.Delete(at.Unix())
		h.now[0].Add(-records[0])
		h.now[1].Add(-records[1])
		return nil
	})
	hold := func(ctx *stream.Context[int64], side int, at int64) error {
		waiting.Update(at/1000+1, func(records *[2]int64) { records[side]++ })
		ctx.SetTimer(time.Unix(at/1000+1, 0))
		h.taken.Add(1)
		h.now[side].Add(1)
		return nil
	}
	onA = func(ctx *stream.Context[int64], at int64) error {
		for side := range h.most {
			h.most[side].Store(max(h.most[side].Load(), h.now[side].Load()))
		}
		return hold(ctx, 0, at)
	}
	return onA, func(ctx *stream.Context[int64], at int64) error { return hold(ctx, 1, at) }
}

func TestSourcesThatMeetStayCloseInEventTime(t *testing.T) {
	dense, sparse := side{count: 200_000, every: 1}, side{count: 100_000, every: 100}
	const most = 40_000
	for name, run := range map[string]func(*testing.T, func(*stream.Job)){
		"one task":    func(t *testing.T, define func(*stream.Job)) { finish(t, define) },
		"two tasks":   func(t *testing.T, define func(*stream.Job)) { finish(t, define, stream.Parallelism(2)) },
		"two workers": func(t *testing.T, define func(*stream.Job)) { finishOnWorkers(t, define, 2) },
	} {
		t.Run(name, func(t *testing.T) {
			var h holding
			run(t, h.job(dense, sparse))
			if h.taken.Load() != dense.count+sparse.count || h.most[1].Load() > most {
				t.Errorf("the join took %d records, and held up to %d sparse ones", h.taken.Load(), h.most[1].Load())
			}
		})
	}
}

func TestSourcesWithOtherDelaysDoNotWaitForEachOtherForEver(t *testing.T) {
	var h holding
	patient, strict := side{count: 150_000, every: 1, maxDelay: time.Hour}, side{count: 150_000, every: 1}
	finish(t, h.job(patient, strict), stream.Parallelism(3))
	if h.taken.Load() != 300_000 {
		t.Errorf("the join took %d records", h.taken.Load())
	}
}

func TestSilentSourceHoldsUpNoPartner(t *testing.T) {
	var events []event
	for at := range int64(20_000) {
		events = append(events, event{"a", at})
	}
	var seen atomic.Int64
	start(t, func(job *stream.Job) {
		busy := stream.Read(job, "busy", newTopic(true, map[string][]event{"one": events}), timed(0)...)
		silent := stream.Read(job, "silent", newTopic(true, map[string][]event{"old": {{"a", 0}}, "empty": nil}), timed(0)...)
		countWindows(stream.Union(busy, silent), new(results))
		stream.Write(busy, "seen", stream.ToFunc(func(event) error { seen.Add(1); return nil }))
	})
	eventually(t, func() bool { return seen.Load() == int64(len(events)) })
}

// BenchmarkAlignment reports how many records a join holds at most, beside its speed.
func BenchmarkAlignment(b *testing.B) {
	const count = 2_000_000
	for _, every := range []int64{1, 3, 100} {
		for _, workers := range []int{1, 2} {
			b.Run(fmt.Sprintf("every=%dms/workers=%d", every, workers), func(b *testing.B) {
				var h holding
				for b.Loop() {
					finishOnWorkers(b, h.job(side{count: count, every: 1}, side{count: count / every, every: every}), workers)
				}
				b.ReportMetric(float64(h.taken.Load())/b.Elapsed().Seconds(), "records/s")
				b.ReportMetric(float64(h.most[0].Load()+h.most[1].Load()), "held")
			})
		}
	}
}

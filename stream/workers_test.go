package stream_test

import (
	"maps"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

func TestHistoryTableAndWindowsOnRealWorkers(t *testing.T) {
	var events []event
	want := map[counted]int{}
	for i := range 6000 {
		events = append(events, event{Key: strconv.Itoa(i % 10), At: int64(i / 10)})
	}
	for minute := range int64(10) {
		for _, key := range []string{"1", "7"} {
			want[result(key, second(60*minute), second(60*minute+60), 60)] = 1
		}
	}

	got := map[counted]int{}
	err := stream.Run(t.Context(), func(job *stream.Job) {
		timed := stream.EventTime(func(e event) time.Time { return second(e.At) })
		history := stream.Read(job, "history", stream.FromSlice(events[:2500]), timed, stream.MaxDelay(0))
		both := stream.Read(job, "live", stream.FromSlice(events[2500:]), timed, stream.MaxDelay(0), stream.After(history))
		table := stream.Read(job, "table", stream.FromSlice([]string{"1", "7"}), stream.Preload())
		listed := stream.ProcessBroadcast(stream.Rebalance(both), table, "listed", func(s *stream.Setup) (stream.Func[event, event], func(string) error) {
			keys := stream.BroadcastMap[string, bool](s, "keys")
			return func(ctx *stream.Context[event], e event) error {
				if _, ok := keys.Get(e.Key); ok {
					ctx.Emit(e)
				}
				return nil
			}, func(key string) error { keys.Set(key, true); return nil }
		})
		stream.Write(stream.Aggregate(byKey(listed), "count", stream.Tumbling(time.Minute), count), "out",
			stream.ToFunc(func(c counted) error { got[c]++; return nil }))
	}, stream.Parallelism(3))
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v and the error %v, want %v", got, err, want)
	}
}

func TestAJobsNameIsItsFolder(t *testing.T) {
	dir := t.TempDir()
	define := func(job *stream.Job) { write(read[int](job, "in"), "out") }
	testenv.Check(t, stream.Run(t.Context(), define, stream.Storage(dir), stream.Name("orders")))
	testenv.Must(os.Stat(dir + "/default/orders/head.json"))(t)
	testenv.WantError(t, stream.Run(t.Context(), define, stream.Storage(dir), stream.Name("../orders")), "is not valid")
}

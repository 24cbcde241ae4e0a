package stream_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/weirstream/weir/stream"
)

// event is the record of most tests. At counts seconds from the Unix epoch.
type event struct {
	Key string
	At  int64
	N   int
}

func second(s int64) time.Time { return time.Unix(s, 0).UTC() }

func read[T any](job *stream.Job, name string, options ...stream.ReadOption) stream.Stream[T] {
	return stream.Read(job, name, stream.FromSlice[T](nil), options...)
}

func readEvents(job *stream.Job, name string, options ...stream.ReadOption) stream.Stream[event] {
	return read[event](job, name, append(options, stream.EventTime(func(e event) time.Time { return second(e.At) }))...)
}

func byKey(in stream.Stream[event]) stream.Keyed[string, event] {
	return stream.KeyBy(in, func(e event) string { return e.Key })
}

func write[T any](in stream.Stream[T], name string) {
	stream.Write(in, name, stream.ToFunc(func(T) error { return nil }))
}

// keyedJob reads "in", and writes what "step" makes of it to "out".
func keyedJob[Out any](setup func(*stream.Setup) stream.Func[event, Out], options ...stream.StepOption) func(*stream.Job) {
	return func(job *stream.Job) {
		write(stream.Process(byKey(readEvents(job, "in")), "step", setup, options...), "out")
	}
}

func ignore(*stream.Context[int], event) error { return nil }

var count = stream.Aggregator[event, int, int]{
	Add:    func(n *int, _ event) { *n++ },
	Merge:  func(n *int, other int) { *n += other },
	Result: func(n *int) int { return *n },
}

func expect[T any](t *testing.T, got []T, want ...T) {
	t.Helper()
	if len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

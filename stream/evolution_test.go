package stream_test

import (
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

// remembering emits the value that it finds in state, and stores the given one.
func remembering[T any](value T, options ...stream.StateOption) func(*stream.Job) {
	return keyedJob(func(s *stream.Setup) stream.Func[event, T] {
		state := stream.Value[T](s, "profile", options...)
		return func(ctx *stream.Context[T], _ event) error {
			found, _ := state.Get()
			ctx.Emit(found)
			state.Set(value)
			return nil
		}
	})
}

type profile struct {
	Name   string
	Visits int
}

func snapshotOf(t *testing.T, define func(*stream.Job)) *streamtest.Snapshot {
	t.Helper()
	h := streamtest.New(t, define)
	streamtest.Push(h, "in", event{Key: "a"})
	return h.Snapshot()
}

func TestAddedAndRemovedFieldsRestore(t *testing.T) {
	type renamed struct {
		Country string
		Visits  int
	}
	h := restore(t, snapshotOf(t, remembering(profile{"Ada", 3})), remembering(renamed{}))
	streamtest.Push(h, "in", event{Key: "a"})
	expect(t, streamtest.Take[renamed](h, "out"), renamed{Visits: 3})
}

func TestAnAddedStateLeavesTheOthersAlone(t *testing.T) {
	h := restore(t, snapshotOf(t, remembering(7)), keyedJob(func(s *stream.Setup) stream.Func[event, int] {
		added, kept := stream.Value[int](s, "added"), stream.Value[int](s, "profile")
		return func(ctx *stream.Context[int], _ event) error {
			a, _ := added.Get()
			k, _ := kept.Get()
			added.Set(a + 1)
			ctx.Emit(100*a + k)
			return nil
		}
	}))
	streamtest.Push(h, "in", event{Key: "a"})
	h.Rescale(2)
	streamtest.Push(h, "in", event{Key: "a"})
	expect(t, streamtest.Take[int](h, "out"), 7, 107)
}

func TestTTLCanBeAddedChangedAndRemoved(t *testing.T) {
	none, hour, day := remembering(7), remembering(7, stream.TTL(time.Hour)), remembering(7, stream.TTL(24*time.Hour))
	for name, tc := range map[string]struct {
		before, after func(*stream.Job)
		wait          time.Duration
		want          int
	}{
		"added, and not yet due": {none, hour, time.Minute, 7},
		"added":                  {none, hour, 2 * time.Hour, 0},
		"longer":                 {hour, day, 2 * time.Hour, 7},
		"shorter":                {day, hour, 2 * time.Hour, 0},
		"removed":                {hour, none, 2 * time.Hour, 7},
	} {
		t.Run(name, func(t *testing.T) {
			h := restore(t, snapshotOf(t, tc.before), tc.after)
			h.AdvanceClock(tc.wait)
			streamtest.Push(h, "in", event{Key: "a"})
			expect(t, streamtest.Take[int](h, "out"), tc.want)
		})
	}
}

func TestStateThatDoesNotFitIsRefusedByName(t *testing.T) {
	declare := func(s *stream.Setup) stream.Func[event, int] {
		stream.Value[profile](s, "profile")
		return ignore
	}
	stored := remembering(profile{"Ada", 3})
	for name, tc := range map[string]struct {
		before, after func(*stream.Job)
		mentions      string
	}{
		"another type":         {stored, remembering("text"), `"profile"`},
		"a field's type":       {stored, remembering(struct{ Visits string }{}), "Visits"},
		"another kind":         {stored, declaring(func(s *stream.Setup) { stream.List[profile](s, "profile") }), `"profile"`},
		"a state that is gone": {stored, declaring(func(*stream.Setup) {}), `"profile"`},
		"a step that is gone":  {stored, func(job *stream.Job) { readEvents(job, "in") }, "dropState"},
		"another fingerprint":  {stored, keyedJob(declare, stream.Fingerprint("by user")), "by user"},
		"another window":       {windowed(stream.Tumbling(time.Hour)), windowed(stream.Tumbling(time.Minute)), "tumbling 1m0s"},
		"another key": {stored, func(job *stream.Job) {
			stream.Process(stream.KeyBy(readEvents(job, "in"), func(e event) int { return e.N }), "step", declare)
		}, "key"},
	} {
		t.Run(name, func(t *testing.T) {
			snapshot := snapshotOf(t, tc.before)
			_, err := streamtest.Restore(t, snapshot, tc.after)
			testenv.WantError(t, err, `"step"`, tc.mentions)
			restore(t, snapshot, tc.after, streamtest.DropState("step"))
		})
	}
}

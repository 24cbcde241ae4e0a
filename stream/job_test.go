package stream_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/worker/jobgraph"
)

type lossy struct{ hidden int }

type misconfigured struct{ stream.Source[int] }

func (misconfigured) Validate() error { return errors.New("it has no path") }

func declaring(declare func(*stream.Setup)) func(*stream.Job) {
	return keyedJob(func(s *stream.Setup) stream.Func[event, int] {
		declare(s)
		return ignore
	})
}

func windowed(w stream.Windows) func(*stream.Job) {
	return func(job *stream.Job) { write(stream.Aggregate(byKey(readEvents(job, "in")), "step", w, count), "out") }
}

func TestEachMistakeGetsOneSentence(t *testing.T) {
	var foreign stream.Stream[event]
	if _, err := jobgraph.Of(func(job *stream.Job) { foreign = readEvents(job, "in") }); err != nil {
		t.Fatal(err)
	}
	onTimer := func(*stream.Context[int], time.Time) error { return nil }
	unkeyed := func(declare func(*stream.Setup)) func(*stream.Job) {
		return func(job *stream.Job) {
			stream.Process(readEvents(job, "in"), "step", func(s *stream.Setup) stream.Func[event, int] { declare(s); return ignore })
		}
	}

	for want, define := range map[string]func(*stream.Job){
		"defines the job is nil":                  nil,
		"has no source":                           func(*stream.Job) {},
		"defining the job failed: panic: oops":    func(*stream.Job) { panic("oops") },
		"a bad flag":                              func(j *stream.Job) { j.Fail(errors.New("a bad flag")) },
		`source "": the name is not valid`:        func(j *stream.Job) { read[int](j, "") },
		`source "../a": the name is not valid`:    func(j *stream.Job) { read[int](j, "../a") },
		`source "a\n": the name is not valid`:     func(j *stream.Job) { read[int](j, "a\n") },
		`sink "in": another source has that name`: func(j *stream.Job) { write(read[int](j, "in"), "in") },
		`"in": its source is nil`:                 func(j *stream.Job) { stream.Read[int](j, "in", nil) },
		`"in": it has no path`:                    func(j *stream.Job) { stream.Read[int](j, "in", misconfigured{}) },
		`"out": its sink is nil`:                  func(j *stream.Job) { stream.Write(read[int](j, "in"), "out", stream.ToFunc[int](nil)) },
		`"map": its function is nil`:              func(j *stream.Job) { stream.Map[int, int](read[int](j, "in"), "map", nil) },
		`"filter": its function is nil`:           func(j *stream.Job) { stream.Filter(read[int](j, "in"), "filter", nil) },
		`"flat": its function for records is nil`: func(j *stream.Job) { stream.FlatMap[int, int](read[int](j, "in"), "flat", nil) },
		`"step": its setup function is nil`:       keyedJob[int](nil),
		`after "in": its key function is nil`:     func(j *stream.Job) { stream.KeyBy[int](read[int](j, "in"), nil) },
		`stream.KeyBy after "in"`: func(j *stream.Job) {
			stream.KeyBy(read[int](j, "in"), func(int) map[int]int { return nil })
		},
		`"out" reads a stream of another job`:          func(*stream.Job) { write(foreign, "out") },
		"Union was given a stream of another job":      func(j *stream.Job) { stream.Union(readEvents(j, "in"), foreign) },
		"After names a stream of another job":          func(j *stream.Job) { readEvents(j, "in", stream.After(foreign)) },
		`"out" reads a stream that was never assigned`: func(*stream.Job) { write(stream.Stream[int]{}, "out") },
		`"out": the records from "in" may travel`:      func(j *stream.Job) { write(stream.Rebalance(read[lossy](j, "in")), "out") },

		"its records are int, but its EventTime": func(j *stream.Job) {
			read[int](j, "in", stream.EventTime(func(string) time.Time { return time.Time{} }))
		},
		"need event time; add stream.EventTime": func(j *stream.Job) { read[int](j, "in", stream.MaxDelay(0)) },
		"MaxDelay is -1s":                       func(j *stream.Job) { readEvents(j, "in", stream.MaxDelay(-time.Second)) },
		"RateLimit is NaN":                      func(j *stream.Job) { read[int](j, "in", stream.RateLimit(math.NaN())) },
		"read both as one type":                 func(j *stream.Job) { read[int](j, "b", stream.After(read[string](j, "a"))) },
		"give both an EventTime or neither":     func(j *stream.Job) { read[event](j, "b", stream.After(readEvents(j, "a"))) },
		"would wait for each other":             func(j *stream.Job) { read[int](j, "b", stream.After(read[int](j, "a")), stream.Preload()) },

		`"in": it has no side output "x"`:                  func(j *stream.Job) { write(stream.Side[int](read[int](j, "in"), "x"), "out") },
		"its late output carries int, but is read as bool": func(j *stream.Job) { write(stream.Late[bool](read[int](j, "in")), "out") },
		"has no bad records":                               func(j *stream.Job) { write(stream.Union(read[int](j, "a"), read[int](j, "b")).Bad(), "out") },

		`"step": state "v"`:                  declaring(func(s *stream.Setup) { stream.Value[lossy](s, "v") }),
		`"twice"`:                            declaring(func(s *stream.Setup) { stream.Value[int](s, "twice"); stream.List[int](s, "twice") }),
		"not a valid name for a state":       declaring(func(s *stream.Setup) { stream.Value[int](s, "") }),
		"its TTL is 0s":                      declaring(func(s *stream.Setup) { stream.Value[int](s, "v", stream.TTL(0)) }),
		"only a step made by":                declaring(func(s *stream.Setup) { stream.BroadcastMap[int, int](s, "b") }),
		"keyed state can be used only while": declaring(func(s *stream.Setup) { stream.Value[int](s, "v").Get() }),
		"calls OnTimer twice":                declaring(func(s *stream.Setup) { stream.OnTimer(s, onTimer); stream.OnTimer(s, onTimer) }),
		"but the step has a *stream.Context[int]": declaring(func(s *stream.Setup) {
			stream.OnTimer(s, func(*stream.Context[bool], time.Time) error { return nil })
		}),
		"it is kept by key":     unkeyed(func(s *stream.Setup) { stream.Value[int](s, "v") }),
		"timers belong to keys": unkeyed(func(s *stream.Setup) { stream.OnTimer(s, onTimer) }),
		"WatermarkLag is -1ns":  keyedJob(func(*stream.Setup) stream.Func[event, int] { return ignore }, stream.WatermarkLag(-1)),

		"windows need event time": func(j *stream.Job) {
			stream.Aggregate(byKey(read[event](j, "in")), "step", stream.Tumbling(time.Hour), count)
		},
		"its Aggregator needs Merge": func(j *stream.Job) {
			stream.Aggregate(byKey(readEvents(j, "in")), "step", stream.Session(time.Hour), stream.Aggregator[event, int, int]{Add: count.Add, Result: count.Result})
		},
		"windows are not set":                     windowed(stream.Windows{}),
		"tumbling 0s: durations must be positive": windowed(stream.Tumbling(0)),
		"every 0s: durations must be positive":    windowed(stream.Sliding(time.Hour, 0)),
		"would skip records":                      windowed(stream.Sliding(time.Minute, time.Hour)),
		"more than 100,000 windows":               windowed(stream.Sliding(time.Hour, time.Nanosecond)),
		"only sessions take a MaxDuration":        windowed(stream.Tumbling(time.Hour).MaxDuration(time.Hour)),
		"take no time zone":                       windowed(stream.Session(time.Hour).In(time.UTC)),
		"may differ between workers":              windowed(stream.Tumbling(time.Hour).In(time.Local)),
	} {
		t.Run(want, func(t *testing.T) {
			_, err := jobgraph.Of(define)
			testenv.WantError(t, err, want)
			if strings.Contains(err.Error(), "\n") {
				t.Errorf("one mistake gave several lines: %v", err)
			}
		})
	}
}

func TestMistakesAreReportedTogether(t *testing.T) {
	_, err := jobgraph.Of(func(job *stream.Job) {
		in := read[int](job, "a b")
		write(stream.Filter(in, "filter", nil), "filter")
	})
	testenv.WantError(t, err, `source "a b"`, `step "filter"`, `sink "filter"`)
}

func TestFusedRecordsNeedNoCodec(t *testing.T) {
	_, err := jobgraph.Of(func(job *stream.Job) {
		in := read[lossy](job, "in")
		write(stream.Union(in, stream.Filter(in, "filter", func(l lossy) bool { return l.hidden > 0 })), "out")
	})
	if err != nil {
		t.Error(err)
	}
}

package stream

import (
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/worker/graph"
)

// Read starts a stream from a source.
func Read[T any](job *Job, name string, source Source[T], options ...ReadOption) Stream[T] {
	s := job.add("source", name)
	s.node.Source = &graph.Source{}
	s.ports[latePort].carries = reflect.TypeFor[T]()
	r := &reading{step: s, source: s.node.Source}
	for _, option := range options {
		if option.apply != nil {
			option.apply(r)
		}
	}
	timing := timingOf[T](r)
	s.timed = r.eventTime != nil
	r.source.Timed = s.timed
	r.check()
	if s.validate(source) {
		bindSource(s, source, timing)
	}

	out := mainOutput[T](s)
	if earlier, ok := r.after.(Stream[T]); ok {
		r.follow(earlier.flow)
		out.flow.outlets = slices.Concat(earlier.flow.outlets, out.flow.outlets)
	} else if r.after != nil {
		s.mistake("its records are %v, but After names a %T; read both as one type", reflect.TypeFor[T](), r.after)
	}
	return out
}

// reading gathers a source's options.
type reading struct {
	step      *step
	source    *graph.Source
	eventTime any // func(T) time.Time
	after     any // Stream[T]
	hooks     any // readhook.Hooks[T]
	maxAhead  *time.Duration
}

func timingOf[T any](r *reading) *timing[T] {
	s := r.step
	eventTime, ok := r.eventTime.(func(T) time.Time)
	switch {
	case r.eventTime == nil:
	case !ok:
		s.mistake("its records are %v, but its EventTime function is a %T", reflect.TypeFor[T](), r.eventTime)
	default:
		s.require(eventTime != nil, "EventTime function")
	}
	t := &timing[T]{eventTime: eventTime, maxAhead: r.maxAhead}
	if r.hooks != nil {
		t.Hooks = r.hooks.(readhook.Hooks[T])
	}
	s.keepsLate, s.node.Advice = t.KeepLate, t.Advice
	return t
}

func (r *reading) check() {
	s, source := r.step, r.source
	switch {
	case source.MaxDelay != nil && *source.MaxDelay < 0:
		s.mistake("MaxDelay is %v, and must not be negative", *source.MaxDelay)
	case r.maxAhead != nil && *r.maxAhead < 0:
		s.mistake("MaxAhead is %v, and must not be negative", *r.maxAhead)
	case r.maxAhead != nil && !source.Timed:
		s.mistake("MaxAhead needs event time; add stream.EventTime")
	case source.IdleTimeout < 0:
		s.mistake("IdleTimeout is %v, and must not be negative", source.IdleTimeout)
	case !source.Timed && (source.MaxDelay != nil || source.IdleTimeout != 0):
		s.mistake("MaxDelay and IdleTimeout need event time; add stream.EventTime")
	}
	if limit := source.RateLimit; limit < 0 || math.IsNaN(limit) || math.IsInf(limit, 0) {
		s.mistake("RateLimit is %v; give records a second, or 0 for no limit", limit)
	}
}

func (r *reading) follow(earlier flow) {
	s, first := r.step, earlier.origin
	if earlier.job != s.job {
		panic(s.errorf("After names a stream of another job, or one that was never assigned"))
	}
	switch {
	case first == nil || first.node.Source == nil:
		s.mistake("After needs a stream as stream.Read returned it")
	case first.timed != s.timed:
		s.mistake("it continues %q, so give both an EventTime or neither", first.node.Name)
	case r.source.Preload && !first.node.Source.Preload:
		s.mistake("it and %q would wait for each other; give both Preload or neither", first.node.Name)
	default:
		r.source.After = first.node
	}
}

// A ReadOption adjusts how a source is read.
type ReadOption struct{ apply func(*reading) }

func init() {
	readhook.Register(func(hooks any) ReadOption { return ReadOption{func(r *reading) { r.hooks = hooks }} })
}

// EventTime says when each record happened. Windows and watermarks need it. A record whose time is
// zero, or otherwise outside the years 1678 to 2261, is a bad record.
func EventTime[T any](of func(T) time.Time) ReadOption {
	return ReadOption{func(r *reading) { r.eventTime = of }}
}

// MaxDelay is how far a record may trail the latest one of its split. One that trails further is late, and goes to
// the source's [Late] output; windows wait that long before they close. Without it nothing is late and windows
// close at the end of the input, so an endless source must set it if windows or event-time timers follow.
//
// Where no keyed step follows and nothing reads the [Late] output, late records stay in the stream.
func MaxDelay(d time.Duration) ReadOption {
	return ReadOption{func(r *reading) { r.source.MaxDelay = &d }}
}

// MaxAhead makes a record bad whose event time is more than d ahead of the clock, so that it cannot move the
// watermark and make the records after it late. By default such a record is taken, with a warning.
func MaxAhead(d time.Duration) ReadOption {
	return ReadOption{func(r *reading) { r.maxAhead = &d }}
}

// IdleTimeout lets windows close although a split has had nothing to read for d. That split's next records
// may then be late. By default a silent split holds the watermark forever.
func IdleTimeout(d time.Duration) ReadOption {
	return ReadOption{func(r *reading) { r.source.IdleTimeout = d }}
}

// RateLimit caps the records read in a second, over all tasks. By default there is no cap.
func RateLimit(perSecond float64) ReadOption {
	return ReadOption{func(r *reading) { r.source.RateLimit = perSecond }}
}

// After starts the source when an earlier one has ended, from that one's watermark: history first, then live.
// [Read] then returns the records of both as one stream. Each source keeps its own late and bad records.
func After[T any](earlier Stream[T]) ReadOption {
	return ReadOption{func(r *reading) { r.after = earlier }}
}

// Preload keeps the job's other sources waiting until this one's initial content has been processed.
// Use it for a table that feeds [ProcessBroadcast], so that no record meets a half-filled table.
func Preload() ReadOption {
	return ReadOption{func(r *reading) { r.source.Preload = true }}
}

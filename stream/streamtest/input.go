package streamtest

import (
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/internal/seam"
	"github.com/weirstream/weir/worker/graph"
)

// Push has the named source read the records, as if from one split. With [stream.MaxDelay] they move its watermark,
// and may be late. The first record for a source that was read [stream.After] another ends that other one.
func Push[T any](h *Harness, source string, records ...T) {
	h.t.Helper()
	for _, record := range records {
		h.push(source, &seam.Records[T, stream.BadRecord]{Values: []T{record}, Split: "the test"})
	}
}

// PushBad has the named source, whose records are of type T, reject one.
func PushBad[T any](h *Harness, source string, bad stream.BadRecord) {
	h.t.Helper()
	h.push(source, &seam.Records[T, stream.BadRecord]{Rejected: []stream.BadRecord{bad}})
}

func (h *Harness) push(name string, records any) {
	h.t.Helper()
	source := h.source(name)
	if source.ended {
		h.t.Fatalf("source %q has ended, and takes no more records", name)
	}
	h.do(func() {
		source.endEarlier()
		h.attempt.running = source.Head()
		source.tasks[0].operators[0].Emit(graph.Chunk{Records: records, Len: 1}, &source.clock)
		h.attempt.settle()
	})
}

func (h *Harness) source(name string) *stage {
	h.t.Helper()
	for _, s := range h.attempt.stages {
		if s.Head().Source != nil && s.Head().Name == name {
			return s
		}
	}
	h.t.Fatalf("the job has no source named %q", name)
	return nil
}

func (h *Harness) sources(names []string) (sources []*stage) {
	h.t.Helper()
	for _, name := range names {
		sources = append(sources, h.source(name))
	}
	for _, s := range h.attempt.stages {
		if len(names) == 0 && s.Head().Source != nil {
			sources = append(sources, s)
		}
	}
	return sources
}

// AdvanceWatermark promises that the named sources, or all if none is named, have no more records at
// or before to. Timers up to that time fire. A window closes at its last instant, so its end closes it too.
func (h *Harness) AdvanceWatermark(to time.Time, sources ...string) {
	h.t.Helper()
	for _, s := range h.sources(sources) {
		s.clock.Watermark = max(s.clock.Watermark, eventtime.FromTime(to))
	}
	h.do(h.attempt.settle)
}

// Finish ends the input of the named sources, or of all if none is named. When a step's
// input has ended, all its windows close and all its event-time timers fire.
func (h *Harness) Finish(sources ...string) {
	h.t.Helper()
	for _, s := range h.sources(sources) {
		s.endEarlier()
		s.ended = true
	}
	h.do(h.attempt.settle)
}

// Now returns processing time.
func (h *Harness) Now() time.Time { return eventtime.ToTime(h.now) }

// AdvanceClock moves processing time on. The clock stops at each timer on its way, and fires it.
func (h *Harness) AdvanceClock(by time.Duration) {
	h.t.Helper()
	if by < 0 {
		h.t.Fatalf("the clock cannot go back by %v", -by)
	}
	target := eventtime.Add(h.now, by)
	h.do(func() {
		for h.now < target {
			next := target
			for _, s := range h.attempt.stages {
				for _, t := range s.tasks {
					if s.Head().Key != nil && !s.ended {
						next = min(next, t.states[0].NextTimer(statebackend.ProcessingTime))
					}
				}
			}
			h.now = max(h.now, next)
			h.attempt.settle()
		}
	})
}

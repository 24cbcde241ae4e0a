package lower

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// firstMonday is how long after the Unix epoch, a Thursday, the first week starts.
	firstMonday   = 4 * day
	shortestMonth = 28 * day

	maxWindow  = 36500 * day
	maxMonths  = 1200
	maxOverlap = 100_000
)

func allowsLateness(step *pipelinespec.PipelineStep) bool {
	var lateness pipelinespec.Duration
	switch {
	case step.Aggregate != nil && step.Aggregate.Window != nil:
		lateness = step.Aggregate.Window.AllowedLateness
	case step.TopN != nil:
		lateness = step.TopN.Window.AllowedLateness
	}
	d, _ := lateness.Parse() // The step reports a mistake in it.
	return d > 0
}

// window returns some window even after a mistake.
func window(at check.Place, spec *pipelinespec.Window, in plan.Properties) *plan.Window {
	w := &plan.Window{
		EmitEvery: positiveSpan(at.Field("emitEvery"), spec.EmitEvery),
		Lateness:  span(at.Field("allowedLateness"), spec.AllowedLateness),
		Bounds:    types.Of(types.String),
	}
	zone := at.Field("timeZone").Zone(spec.TimeZone)
	kinds := map[string]bool{
		"tumbling": spec.Tumbling != "", "sliding": spec.Sliding != "", "session": spec.Session != "",
	}
	switch {
	case !at.ExactlyOne(kinds):
	case !in.Timed:
		at.Fail(needsEventTime)
	case (spec.Sliding == "") != (spec.Every == ""):
		at.Fail("sliding and every go together, as in {sliding: 1h, every: 5m}")
	case spec.Session != "":
		sessions(at, spec, w)
	default:
		if zone != time.UTC {
			w.Zone = zone
		}
		fixedWindows(at, spec, w)
	}
	at.Report(w.Check(in))
	return w
}

// span reads a duration that is added to event times.
func span(at check.Place, text pipelinespec.Duration) time.Duration {
	d := at.Duration(text)
	if d > maxWindow {
		at.Fail("%s is longer than the limit of 100 years", text)
	}
	return d
}

func positiveSpan(at check.Place, text pipelinespec.Duration) time.Duration {
	at.Positive(text)
	return span(at, text)
}

// sessions takes no time zone, since a session starts with its first record in every zone.
func sessions(at check.Place, spec *pipelinespec.Window, w *plan.Window) {
	gap := plan.Length{Time: positiveSpan(at.Field("session"), spec.Session)}
	w.Kind, w.Size, w.Every = plan.Session, gap, gap
	w.MaxDuration = positiveSpan(at.Field("maxDuration"), spec.MaxDuration)
	if spec.Offset != "" {
		at.Field("offset").Fail("a session starts with its first record, so it takes none")
	}
}

func fixedWindows(at check.Place, spec *pipelinespec.Window, w *plan.Window) {
	if spec.MaxDuration != "" {
		at.Field("maxDuration").Fail("only a session takes it")
	}
	var sizeInWeeks, everyInWeeks bool
	if spec.Tumbling != "" {
		w.Size, sizeInWeeks = windowLength(at.Field("tumbling"), spec.Tumbling)
		w.Kind, w.Every = plan.Tumbling, w.Size
	} else {
		w.Kind = plan.Sliding
		w.Size, sizeInWeeks = windowLength(at.Field("sliding"), spec.Sliding)
		w.Every, everyInWeeks = windowLength(at.Field("every"), spec.Every)
		checkSlide(at.Field("every"), w, spec.TimeZone != "")
	}
	if strings.HasPrefix(string(spec.Offset), "-") {
		at.Field("offset").Fail("it cannot be negative; add the window's length, so that -8h of a day is 16h, " +
			"or set timeZone to follow a local clock")
	}
	w.Offset = span(at.Field("offset"), spec.Offset)
	if sizeInWeeks || everyInWeeks {
		w.Offset += firstMonday
	}
	switch {
	case w.Every.Time > 0:
		w.Offset %= w.Every.Time
	case w.Every.Months > 0 && w.Offset >= shortestMonth:
		at.Field("offset").Fail("it must be less than 28d, so that every month has that day")
	}
}

var calendarLength = regexp.MustCompile(`^([0-9]+)(w|mo)$`)

func windowLength(at check.Place, text pipelinespec.Duration) (_ plan.Length, inWeeks bool) {
	match := calendarLength.FindStringSubmatch(string(text))
	if match == nil {
		if _, err := text.Parse(); err != nil {
			at.Fail("%v; a window may also be whole weeks or months, such as 1w or 12mo", err)
		}
		return plan.Length{Time: positiveSpan(at, text)}, false
	}
	count, _ := strconv.Atoi(match[1]) // Too many digits give the largest number.
	inWeeks = match[2] == "w"
	switch {
	case count == 0:
		at.Fail("it must be longer than zero")
	case inWeeks && count <= int(maxWindow/week):
		return plan.Length{Time: time.Duration(count) * week}, true
	case !inWeeks && count <= maxMonths:
		return plan.Length{Months: count}, false
	default:
		at.Fail("%s is longer than the limit of 100 years", text)
	}
	return plan.Length{}, false
}

func checkSlide(at check.Place, w *plan.Window, zoned bool) {
	switch size, every := w.Size.AtMost(), w.Every.AtMost(); {
	case size == 0 || every == 0:
	case (w.Size.Months == 0) != (w.Every.Months == 0):
		at.Fail("months differ in length, so give both sliding and every in mo, or neither")
	case every > size:
		at.Fail("it is longer than the window, so records between windows would be lost; did you swap it with sliding?")
	case size/every > maxOverlap:
		at.Fail("each record would lie in more than the limit of %d windows; make it longer", maxOverlap)
	case zoned && size%every != 0:
		at.Fail("with a timeZone, sliding must be a multiple of it")
	case w.Size.Months > 0 && size%every != 0:
		at.Fail("in months, sliding must be a multiple of it")
	}
}

package steps

import (
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/stream"
)

const (
	maxWindow  = 36500 * 24 * time.Hour
	maxOverlap = 100_000

	needsEventTime = "it needs event time, which its input lacks; give every source before it an eventTime, such as {field: time}"
)

var boundNames = []string{"window_start", "window_end"}

func boundsOf(start, end time.Time) []row.Value {
	return []row.Value{row.OfString(start.Format(time.RFC3339Nano)), row.OfString(end.Format(time.RFC3339Nano))}
}

func newWindows(at check.Place, spec *v1alpha1.Window, timed bool) (windows stream.Windows) {
	length := func(field string, value v1alpha1.Duration) time.Duration {
		d := at.Field(field).Positive(value)
		if d > maxWindow {
			at.Field(field).Fail("%s is longer than the limit of 100 years", value)
		}
		return d
	}
	switch {
	case !at.ExactlyOne(map[string]bool{"tumbling": spec.Tumbling != "", "sliding": spec.Sliding != "", "session": spec.Session != ""}):
	case !timed:
		at.Fail(needsEventTime)
	case (spec.Sliding == "") != (spec.Every == ""):
		at.Fail("sliding and every go together, as in {sliding: 1h, every: 5m}")
	case spec.Session == "" && spec.MaxDuration != "":
		at.Field("maxDuration").Fail("only a session takes it")
	case spec.Session != "":
		// A session starts with its first record in every zone.
		at.Field("timeZone").Zone(spec.TimeZone)
		if windows = stream.Session(length("session", spec.Session)); spec.MaxDuration != "" {
			windows = windows.MaxDuration(length("maxDuration", spec.MaxDuration))
		}
		return windows
	case spec.Tumbling != "":
		windows = stream.Tumbling(length("tumbling", spec.Tumbling))
	default:
		size, every := length("sliding", spec.Sliding), length("every", spec.Every)
		checkSlide(at.Field("every"), size, every, spec.TimeZone != "")
		windows = stream.Sliding(size, every)
	}
	if zone := at.Field("timeZone").Zone(spec.TimeZone); zone != time.UTC {
		return windows.In(zone)
	}
	return windows
}

func checkSlide(at check.Place, size, every time.Duration, zoned bool) {
	switch {
	case size == 0 || every == 0:
	case every > size:
		at.Fail("it is longer than the window, so records between windows would be lost; did you swap it with sliding?")
	case size/every > maxOverlap:
		at.Fail("each record would lie in more than the limit of %d windows; make it longer", maxOverlap)
	case zoned && size%every != 0:
		at.Fail("with a timeZone, sliding must be a multiple of it")
	}
}

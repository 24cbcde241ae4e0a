package jobspec

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/weirstream/weir/api/v1alpha1"
)

// maxBytes is far above any machine, and far enough below the range of int64 to do sums in.
const maxBytes = 1 << 50

// reader converts fields and remembers the first mistake. An unset field reads as zero.
// It repeats what the CRD's schema checks, because `weir run` has no API server.
type reader struct{ err error }

func (r *reader) fail(path, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s: %s", path, fmt.Sprintf(format, args...))
	}
}

func (r *reader) count(path string, value, most int32) int {
	if value < 0 || value > most {
		r.fail(path, "%d is out of range; use a positive number up to %d", value, most)
	}
	return int(value)
}

func (r *reader) oneOf(path, value string, choices ...string) string {
	if value != "" && !slices.Contains(choices, value) {
		r.fail(path, "%q is unknown; use one of %s", value, strings.Join(choices, ", "))
	}
	return value
}

func (r *reader) duration(path string, value v1alpha1.Duration, least time.Duration) time.Duration {
	duration, err := value.Parse()
	if err != nil {
		r.fail(path, "%v", err)
	} else if value != "" && duration < least {
		r.fail(path, "%s is too short; use at least %s", value, least)
	}
	return duration
}

func (r *reader) bytes(path string, value *resource.Quantity, least int64) int64 {
	if value == nil {
		return 0
	}
	if size := value.AsApproximateFloat64(); size < float64(least) || size > maxBytes {
		r.fail(path, "%s is out of range; use a size from %s to 1Pi, such as 256Mi",
			value, resource.NewQuantity(least, resource.BinarySI))
		return 0
	}
	return value.Value()
}

package v1alpha1

import (
	"fmt"
	"math"
	"regexp"
	"time"
)

// Duration is a length of time such as 250ms, 10s, 1h30m or 7d. The units are Go's, plus d for 24 hours.
// +kubebuilder:validation:MaxLength=96
// +kubebuilder:validation:Pattern=`^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}`
type Duration string

var (
	durationForm = regexp.MustCompile(`^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$`)
	durationTerm = regexp.MustCompile(`([0-9.]+)([^0-9.]+)`)
)

// Parse returns the length of time. An empty Duration is zero.
func (d Duration) Parse() (time.Duration, error) {
	if d != "" && !durationForm.MatchString(string(d)) {
		return 0, fmt.Errorf("%q is not a duration; write a number and a unit, such as 30s, 10m, 1h30m or 7d", string(d))
	}
	var total time.Duration
	for _, term := range durationTerm.FindAllStringSubmatch(string(d), -1) {
		number, unit, times := term[1], term[2], int64(1)
		if unit == "d" {
			unit, times = "h", 24
		}
		part, err := time.ParseDuration(number + unit)
		if err != nil || int64(part) > int64(math.MaxInt64-total)/times {
			return 0, fmt.Errorf("%q is longer than the limit of 292 years", string(d))
		}
		total += time.Duration(int64(part) * times)
	}
	return total, nil
}

// Package timespan reads lengths of time such as 1h30m or 7d: Go's units, plus d for 24 hours.
package timespan

import (
	"fmt"
	"math"
	"regexp"
	"time"
)

var (
	durationForm = regexp.MustCompile(`^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$`)
	durationTerm = regexp.MustCompile(`([0-9.]+)([^0-9.]+)`)
)

// Parse returns the length of time. Empty text is zero.
func Parse(text string) (time.Duration, error) {
	if text != "" && !durationForm.MatchString(text) {
		return 0, fmt.Errorf("%q is not a duration; write a number and a unit, such as 30s, 10m, 1h30m or 7d", text)
	}
	var total time.Duration
	for _, term := range durationTerm.FindAllStringSubmatch(text, -1) {
		number, unit, times := term[1], term[2], int64(1)
		if unit == "d" {
			unit, times = "h", 24
		}
		part, err := time.ParseDuration(number + unit)
		if err != nil || int64(part) > int64(math.MaxInt64-total)/times {
			return 0, fmt.Errorf("%q is longer than the limit of 292 years", text)
		}
		total += time.Duration(int64(part) * times)
	}
	return total, nil
}

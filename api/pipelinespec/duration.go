package pipelinespec

import (
	"time"

	"github.com/weirstream/weir/internal/timespan"
)

// Duration is a length of time such as 250ms, 10s, 1h30m or 7d. The units are Go's, plus d for 24 hours.
// +kubebuilder:validation:MaxLength=96
// +kubebuilder:validation:Pattern=`^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}`
type Duration string

// Parse returns the length of time. An empty Duration is zero.
func (d Duration) Parse() (time.Duration, error) { return timespan.Parse(string(d)) }

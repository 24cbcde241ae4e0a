package pipelinespec

import (
	"testing"
	"time"
)

func TestDurationParse(t *testing.T) {
	for text, want := range map[Duration]time.Duration{
		"": 0, "0": 0, "250ms": 250 * time.Millisecond, "1h30m": 90 * time.Minute,
		"7d": 168 * time.Hour, "1.5d": 36 * time.Hour, "1d12h": 36 * time.Hour,
	} {
		if got, err := text.Parse(); err != nil || got != want {
			t.Errorf("Duration(%q).Parse() = %v, %v, want %v", text, got, err, want)
		}
	}
	for _, text := range []Duration{"10", "-1s", "1 h", "1w", "h", "106752d", "100000d100000d", "99999999999999999999s"} {
		if got, err := text.Parse(); err == nil {
			t.Errorf("Duration(%q).Parse() = %v, want an error", text, got)
		}
	}
}

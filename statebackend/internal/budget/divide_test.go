package budget

import (
	"slices"
	"testing"
)

func TestDivideAmong(t *testing.T) {
	for name, tc := range map[string]struct {
		claims []claim
		want   []int64
	}{
		"what nobody needs is split evenly":   {[]claim{{10, 1}, {30, 1}}, []int64{40, 60}},
		"a small task leaves the rest":        {[]claim{{10, 1}, {500, 1}}, []int64{10, 90}},
		"crowded tasks go by what they miss":  {[]claim{{500, 3}, {500, 1}}, []int64{75, 25}},
		"one that is met frees up the others": {[]claim{{10, 1}, {40, 1}, {500, 1}}, []int64{10, 40, 50}},
	} {
		if got := divideAmong(100, tc.claims); !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}

package memory

import (
	"runtime/debug"
	"testing"
)

func TestLimit(t *testing.T) {
	const mib = 1 << 20
	for name, tc := range map[string]struct{ container, live, scannable, want int64 }{
		"follows the budget":              {0, 200, 100, 352},
		"gives way to a larger live heap": {0, 1000, 500, 1564},
		"but little to large records":     {0, 1000, 2, 1084},
		"stays below the container's":     {1000, 1000, 500, 900},
	} {
		if got := limitFor(256*mib, tc.container*mib, tc.live*mib, tc.scannable*mib) / mib; got != tc.want {
			t.Errorf("%s: got %d MiB, want %d", name, got, tc.want)
		}
	}
}

func TestSettingsReturnAfterTheLastUser(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "")
	before := debug.SetMemoryLimit(-1)
	user := User{Budget: 1 << 30, HotBytes: func() int64 { return 0 }}
	first, second := Govern(user, 0), Govern(user, 0)
	if first(); debug.SetMemoryLimit(-1) == before {
		t.Error("the limit is gone while a worker still runs")
	}
	if second(); debug.SetMemoryLimit(-1) != before {
		t.Error("the limit outlasts the workers")
	}
}

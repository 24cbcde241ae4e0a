package memory

import "testing"

func TestRoomForGarbage(t *testing.T) {
	const mib = 1 << 20
	for name, tc := range map[string]struct {
		live, state, allocatedLately int64
		want                         int
	}{
		"an idle worker gets none":         {2, 1, 0, 100},
		"a busy one gets 32 MiB":           {8, 0, 6, 400},
		"also where nothing is live yet":   {0, 0, 500, 800},
		"a large heap has room enough":     {200, 0, 500, 100},
		"state earns three times its size": {64, 32, 500, 200},
		"but only while it is live":        {32, 500, 500, 400},
	} {
		if got := percentFor(tc.live*mib, tc.state*mib, tc.allocatedLately*mib); got != tc.want {
			t.Errorf("%s: got %d%%, want %d%%", name, got, tc.want)
		}
	}
}

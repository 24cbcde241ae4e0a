package eviction

import "testing"

func TestAnEntryStaysWhileItIsUsed(t *testing.T) {
	for name, tc := range map[string]struct {
		usedFor, entries, wantLaps int
	}{
		"one that is never used again goes at once":        {0, 100, 1},
		"a used one is protected until the next aging lap": {1, 100, agingLaps + 1},
		"with the segment full, it is soon on probation":   {1, 1, 3},
		"each further use earns a lap":                     {5, 1, 7},
	} {
		var c Clock
		var flags uint8
		for stays := true; stays; {
			c.Advance(1)
			if c.laps <= tc.usedFor {
				flags |= Referenced
			}
			stays = c.Reprieve(&flags, tc.entries)
		}
		if c.laps != tc.wantLaps {
			t.Errorf("%s: it went in lap %d, want %d", name, c.laps, tc.wantLaps)
		}
	}
}

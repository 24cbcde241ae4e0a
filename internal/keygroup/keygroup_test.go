package keygroup_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weirstream/weir/internal/keygroup"
)

// The mapping is a stored format. If this fails, fix the code, not the test.
func TestHashingIsFrozen(t *testing.T) {
	for _, tc := range []struct {
		key   string
		hash  uint64
		group int
	}{
		{"", 0x2d06800538d394c2, 126},
		{"\x80", 0x6b148c0872500941, 301},
		{"card\x00\x01", 0x8fc1afad1ea463a1, 404},
		{"#en.wikipedia\x00\x01", 0xde405375831404d7, 625},
		{strings.Repeat("k", 100), 0xe57acbcb82758df2, 645},
		{strings.Repeat("k", 200), 0xcfc752b8bd78350, 36},
		{strings.Repeat("k", 2000), 0xaad97c8c34553610, 480},
	} {
		hash := keygroup.Hash([]byte(tc.key))
		if group := keygroup.Of(hash, keygroup.DefaultCount); hash != tc.hash || group != tc.group {
			t.Errorf("%.20q hashes to %#x in group %d, want %#x in group %d", tc.key, hash, group, tc.hash, tc.group)
		}
	}
}

func TestOwnershipIsFrozen(t *testing.T) {
	for task, want := range []string{"0-102", "103-205", "206-308", "309-411", "412-514", "515-617", "618-719"} {
		if got := keygroup.Owned(task, 720, 7).String(); got != want {
			t.Errorf("task %d of 7 owns %s, want %s", task, got, want)
		}
	}
}

func TestTasksShareAllGroupsEvenly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		groups := rapid.IntRange(1, keygroup.MaxCount).Draw(t, "groups")
		tasks := rapid.IntRange(1, min(groups, 1000)).Draw(t, "tasks")
		next := 0
		for task := range tasks {
			r := keygroup.Owned(task, groups, tasks)
			if r.Start != next || r.Len() < groups/tasks || r.Len() > groups/tasks+1 ||
				keygroup.Owner(r.Start, groups, tasks) != task || keygroup.Owner(r.End-1, groups, tasks) != task {
				t.Fatalf("task %d owns %s, after %d", task, r, next)
			}
			next = r.End
		}
		if last := keygroup.Of(math.MaxUint64, groups); next != groups || last != groups-1 {
			t.Fatalf("the ranges end at %d and the hashes at %d", next, last)
		}
	})
}

func TestSequentialKeysSpreadEvenly(t *testing.T) {
	counts := make([]int, 8)
	for i := range 80_000 {
		counts[keygroup.Of(keygroup.Hash([]byte(strconv.Itoa(i))), len(counts))]++
	}
	if slices.Min(counts) < 9_500 || slices.Max(counts) > 10_500 {
		t.Errorf("the groups hold %v keys", counts)
	}
}

func TestIntersect(t *testing.T) {
	r := keygroup.Range{Start: 10, End: 20}
	if both := r.Intersect(keygroup.Range{Start: 15, End: 30}); both.Len() != 5 || !both.Contains(15) || both.Contains(20) {
		t.Errorf("got %s, want 15-19", both)
	}
	if none := r.Intersect(keygroup.Range{Start: 25, End: 30}); none.Len() != 0 {
		t.Errorf("got %s, want nothing", none)
	}
}

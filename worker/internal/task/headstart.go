package task

import (
	"cmp"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
)

const (
	// leastEmission is the size up to which emissions merge, which keeps their list short.
	leastEmission = 256
	// leastMoves is how many moves of a mark tell its pace, however seldom news of it comes.
	leastMoves = 4
)

// headStart counts the records that a task has emitted beyond a mark in event time, which slower splits move.
// A count, unlike a span of time, bounds the extra state and leaves room to work, whatever the data's density.
type headStart struct {
	mark int64
	// ahead holds the emissions beyond the mark in order of event time, and records sums them up.
	ahead   []emission
	records int
	// passed holds what the mark has passed lately. It stays empty if lately is zero.
	lately time.Duration
	passed []emission
}

type emission struct {
	// reached is the event time that the split had come to.
	reached int64
	records int
	at      time.Time
}

func (h *headStart) note(e emission) {
	if e.reached <= h.mark {
		return
	}
	h.records += e.records
	i, _ := slices.BinarySearchFunc(h.ahead, e.reached+1, func(each emission, reached int64) int {
		return cmp.Compare(each.reached, reached)
	})
	if i > 0 && h.ahead[i-1].records < leastEmission {
		e.records += h.ahead[i-1].records
		h.ahead[i-1] = e
	} else {
		h.ahead = slices.Insert(h.ahead, i, e)
	}
}

// moveMark forgets the emissions that the mark has reached.
func (h *headStart) moveMark(mark int64, now time.Time) {
	if mark == h.mark {
		return
	}
	passed := 0
	for ; len(h.ahead) > 0 && h.ahead[0].reached <= mark; h.ahead = h.ahead[1:] {
		passed += h.ahead[0].records
	}
	h.mark, h.records = mark, h.records-passed
	if h.lately == 0 {
		return
	}
	h.passed = append(h.passed, emission{records: passed, at: now})
	for len(h.passed) > leastMoves && now.Sub(h.passed[0].at) >= h.lately {
		h.passed = h.passed[1:]
	}
}

// passedLately returns how many records the mark had passed lately, when it last moved.
func (h *headStart) passedLately() (records int) {
	for _, e := range h.passed {
		records += e.records
	}
	return records
}

// limit returns the event time up to which at most allowed records are ahead, of those emitted until then.
// It counts from the mark on, so that a split which is far ahead takes no room from one that is close.
func (h *headStart) limit(allowed int, until time.Time) int64 {
	if h.records <= allowed {
		return eventtime.End
	}
	for _, e := range h.ahead {
		if e.at.After(until) {
			continue
		}
		allowed -= e.records
		if allowed < 0 {
			return e.reached - 1
		}
	}
	return eventtime.End
}

package timer

import (
	"bytes"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/keygroup"
)

// Floors has, for each of a task's key groups, the id below which no timer is only in the cold tier.
// An id starts with its timer's time, so ids sort by it.
type Floors struct {
	groups keygroup.Range
	// floors is nil until one is lowered. A group whose timers are all hot has the time eventtime.End.
	floors   []floor
	earliest int64
}

type floor struct {
	time int64
	id   []byte
}

// NewFloors returns the floors of key groups whose timers are all hot.
func NewFloors(groups keygroup.Range) Floors { return Floors{groups: groups, earliest: eventtime.End} }

// Earliest returns the time of the lowest floor, or eventtime.End.
func (f *Floors) Earliest() int64 { return f.earliest }

// ID returns the floor of a group that has one.
func (f *Floors) ID(group int) []byte { return f.of(group).id }

func (f *Floors) of(group int) *floor { return &f.floors[group-f.groups.Start] }

// Lower notes a timer that may be only in the cold tier. It copies id.
func (f *Floors) Lower(group int, time int64, id []byte) {
	if f.floors == nil {
		f.floors = make([]floor, f.groups.Len())
		for i := range f.floors {
			f.floors[i].time = eventtime.End
		}
	}
	if at := f.of(group); at.time == eventtime.End || bytes.Compare(id, at.id) < 0 {
		at.time, at.id = time, append(at.id[:0], id...)
	}
	f.earliest = min(f.earliest, time)
}

// Raise notes that a group's timers below id were loaded, or all of them if time is eventtime.End. It copies id.
func (f *Floors) Raise(group int, time int64, id []byte) {
	at := f.of(group)
	at.time, at.id = time, append(at.id[:0], id...)
	f.earliest = eventtime.End
	for _, other := range f.floors {
		f.earliest = min(f.earliest, other.time)
	}
}

// Covers reports whether a timer is at or above its group's floor. Some group must have one.
func (f *Floors) Covers(group int, id []byte) bool {
	at := f.of(group)
	return at.time != eventtime.End && bytes.Compare(id, at.id) >= 0
}

// Lowest returns up to most of the groups whose floors have the earliest time.
func (f *Floors) Lowest(most int) (groups []int) {
	for i := 0; i < len(f.floors) && len(groups) < most; i++ {
		if f.floors[i].time == f.earliest {
			groups = append(groups, f.groups.Start+i)
		}
	}
	return groups
}

package aggregate

import (
	"github.com/zeebo/xxh3"

	"github.com/weirstream/weir/table/row"
)

const (
	recentBits = 12
	// maxRecentBytes is the longest text that is remembered.
	maxRecentBytes = 48
)

// recent remembers values that a task has lately put into sets which only grow. Values tend to come again soon,
// and then need no search of their set.
type recent struct {
	members *[1 << recentBits]recentMember
	// sets counts those that have been given a number.
	sets uint64
}

type recentMember struct {
	set   uint64
	value row.Value
}

// repeats reports whether a part's set surely has the value. If not, the caller must add it.
func (r *recent) repeats(p *part, v row.Value) bool {
	if v.HeapSize() > maxRecentBytes {
		return false
	}
	if r.members == nil {
		r.members = new([1 << recentBits]recentMember)
	}
	set := p.more()
	if set.Number == 0 {
		r.sets++
		set.Number = r.sets
	}
	hash := uint64(v.Int())
	if v.HeapSize() > 0 {
		hash = xxh3.HashString(v.Bytes())
	}
	const stir = 0x9e3779b97f4a7c15
	member := &r.members[(hash+set.Number*stir)*stir>>(64-recentBits)]
	if member.set == set.Number && member.value == v {
		return true
	}
	*member = recentMember{set.Number, v.Detached()}
	return false
}

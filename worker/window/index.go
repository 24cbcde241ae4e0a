package window

import (
	"slices"
	"sort"

	"github.com/weirstream/weir/statebackend"
)

// A list is full from this length on, and is cut back to it when it grows to more than twice that.
const fullList = 128

// index keeps what a key has open in order of time. The earliest entries are a list in one value, which is all that
// most keys need. The others are items of a map, which has any only while the list is full.
//
// Format 1 had the list alone, at any length. A long one moves its end to the map when it is first read.
//
// Windows close from the list, and the map is read only from the list's end on. So no read has to pass the
// deletions that earlier ones have left in the cold tier.
type index[E any] struct {
	list   *statebackend.Value[[]E]
	later  *statebackend.Map[int64, E]
	timeOf func(E) int64
	// scratch holds the result of between.
	scratch []E
}

func newIndex[E any](state *statebackend.Backend, name string, timeOf func(E) int64) *index[E] {
	return &index[E]{list: NewValue[[]E](state, name), later: NewMap[int64, E](state, "later-"+name), timeOf: timeOf}
}

// earliest returns the list, which is empty only if the index is. It must not be changed, and lasts until the index is.
func (x *index[E]) earliest() []E {
	list, _ := x.list.Peek()
	if len(list) > 2*fullList {
		return x.spill(list)
	}
	return list
}

func (x *index[E]) spill(list []E) []E {
	for _, entry := range list[fullList:] {
		x.later.Put(x.timeOf(entry), entry)
	}
	list = slices.Clone(list[:fullList])
	x.list.Set(list)
	return list
}

// search returns the place of the first entry at or after t.
func (x *index[E]) search(list []E, t int64) int {
	return sort.Search(len(list), func(i int) bool { return x.timeOf(list[i]) >= t })
}

// inMap reports whether an entry at t belongs in the map.
func (x *index[E]) inMap(list []E, t int64) bool {
	return len(list) >= fullList && t >= x.mapStart(list)
}

func (x *index[E]) mapStart(list []E) int64 { return x.timeOf(list[len(list)-1]) + 1 }

// add inserts an entry, and returns false if one with its time is there already.
func (x *index[E]) add(entry E) (added bool) {
	list, t := x.earliest(), x.timeOf(entry)
	if x.inMap(list, t) {
		if _, found := x.later.Get(t); found {
			return false
		}
		x.later.Put(t, entry)
		return true
	}
	at := x.search(list, t)
	if at < len(list) && x.timeOf(list[at]) == t {
		return false
	}
	x.list.Update(func(list *[]E, _ bool) { *list = slices.Insert(*list, at, entry) })
	return true
}

// replace changes the entry that has this one's time.
func (x *index[E]) replace(entry E) {
	list, t := x.earliest(), x.timeOf(entry)
	if x.inMap(list, t) {
		x.later.Put(t, entry)
		return
	}
	x.list.Update(func(list *[]E, _ bool) { (*list)[x.search(*list, t)] = entry })
}

// remove takes out the entry at t, which must be there.
func (x *index[E]) remove(t int64) {
	list := x.earliest()
	if x.inMap(list, t) {
		x.later.Delete(t)
		return
	}
	at := x.search(list, t)
	if len(list) == 1 {
		x.list.Clear()
		return
	}
	var moved []E
	if len(list) == fullList {
		moved = x.takeLater(x.mapStart(list))
	}
	x.list.Update(func(list *[]E, _ bool) { *list = append(slices.Delete(*list, at, at+1), moved...) })
}

// takeLater removes the map's first entries, and returns them.
func (x *index[E]) takeLater(from int64) (entries []E) {
	for _, entry := range x.later.Range(&from, nil) {
		entries = append(entries, entry)
		if len(entries) == fullList {
			break
		}
	}
	for _, entry := range entries {
		x.later.Delete(x.timeOf(entry))
	}
	return entries
}

// around returns the last entry at or before t and the first after it, as far as there are any.
func (x *index[E]) around(t int64) (before, after E, hasBefore, hasAfter bool) {
	list := x.earliest()
	at := x.search(list, t+1)
	hasBefore = at > 0
	if hasBefore {
		before = list[at-1]
	}
	hasAfter = at < len(list)
	if hasAfter {
		after = list[at]
	} else if len(list) >= fullList {
		before, after, hasAfter = x.aroundLater(before, t)
	}
	return before, after, hasBefore, hasAfter
}

func (x *index[E]) aroundLater(lastListed E, t int64) (before, after E, hasAfter bool) {
	before = lastListed
	x.later.Approach(t - 1)
	from, next := x.timeOf(lastListed)+1, t+1
	for _, entry := range x.later.Backward(&from, &next) {
		before = entry
		break
	}
	for _, entry := range x.later.Range(&next, nil) {
		after, hasAfter = entry, true
		break
	}
	return before, after, hasAfter
}

// between returns the entries from one time up to, but without, another.
// They last as those of earliest do, and at most until the next call.
func (x *index[E]) between(from, to int64) []E {
	list := x.earliest()
	listed := list[x.search(list, from):x.search(list, max(from, to))]
	if !x.inMap(list, to-1) {
		return listed
	}
	x.scratch = append(x.scratch[:0], listed...)
	x.appendLater(max(from, x.mapStart(list)), to)
	return x.scratch
}

func (x *index[E]) appendLater(from, to int64) {
	for _, entry := range x.later.Range(&from, &to) {
		x.scratch = append(x.scratch, entry)
	}
}

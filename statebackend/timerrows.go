package statebackend

import (
	"bytes"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/row"
)

// restore notes that some key groups have stored timers, without looking for them.
func (t *timers) restore(groups keygroup.Range, earliest int64) {
	for group := groups.Start; group < groups.End && earliest != eventtime.End; group++ {
		t.lowerFloor(group, earliest, row.AppendTime(nil, earliest))
	}
}

func (t *timers) lowerFloor(group int, time int64, id []byte) {
	if t.floors == nil {
		t.floors = make([]floor, t.b.groups.Len())
		for i := range t.floors {
			t.floors[i].time = eventtime.End
		}
	}
	if f := &t.floors[group-t.b.groups.Start]; f.time == eventtime.End || bytes.Compare(id, f.id) < 0 {
		f.time, f.id = time, append(f.id[:0], id...)
	}
	t.coldFrom = min(t.coldFrom, time)
}

// refill loads timers of the key group with the lowest floor, and of several at once if that means asking storage.
func (t *timers) refill() {
	width := 1
	if !t.b.store.Local() {
		width = prefetchWidth
	}
	var indexes []int
	for i := 0; i < len(t.floors) && len(indexes) < width; i++ {
		if t.floors[i].time == t.coldFrom {
			indexes = append(indexes, i)
		}
	}
	// The loads of all groups together take a small part of the hot tier.
	most := int(min(max(t.b.limit/int64(1024*len(t.floors)), 8), 256))
	found := make([][][]byte, len(indexes))
	var reads errgroup.Group
	for n, i := range indexes {
		reads.Go(func() error {
			prefix := row.AppendPrefix(nil, t.b.groups.Start+i, t.info.ID)
			return t.b.store.Scan(append(bytes.Clone(prefix), t.floors[i].id...), row.After(prefix), func(at cold.Cursor) (bool, error) {
				found[n] = append(found[n], bytes.Clone(at.Key()))
				return len(found[n]) <= most, nil
			})
		})
	}
	must(reads.Wait())
	for n, i := range indexes {
		t.counts.coldReads++
		t.floors[i].time = eventtime.End
		for at, rowKey := range found[n] {
			key, err := row.ParseKey(rowKey)
			must(err)
			if id := rowKey[row.PrefixLen:]; at == most {
				t.floors[i] = floor{key.Time, id}
			} else {
				t.admit(hashTimer(keygroup.Hash(key.Key), key.Time, key.Namespace), id, key.Time)
			}
		}
	}
	t.coldFrom = eventtime.End
	for _, f := range t.floors {
		t.coldFrom = min(t.coldFrom, f.time)
	}
}

func (t *timers) admit(hash uint64, id []byte, time int64) {
	e := t.table.Find(hash, id)
	if e == nil {
		e = t.insert(hash, id)
		t.enqueue(e, time)
		t.b.returned++
	}
	e.Flags |= stored
}

// spare keeps the earlier timers.
func (t *timers) spare(e *timerEntry) bool {
	time := float64(e.Time)
	if t.typical == 0 {
		t.typical = time
	}
	t.typical += (time - t.typical) / 64
	// Rounding may leave the average just above timers that are all at one time.
	return time < t.typical && t.laps%agingLaps != 0
}

func (t *timers) evicted(e *timerEntry) { t.lowerFloor(t.b.groupOf(e.Hash), e.Time, t.table.ID(e)) }

func (t *timers) writeRows(e *timerEntry) (partly bool) {
	if e.Flags&present == 0 {
		t.b.buffer.Delete(t.rowKey(e))
	} else {
		t.b.buffer.Put(t.rowKey(e), nil, false)
		e.Flags |= stored
	}
	return false
}

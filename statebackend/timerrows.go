package statebackend

import (
	"bytes"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

// restore notes that some key groups have stored timers, without looking for them.
func (t *timers) restore(groups keygroup.Range, earliest int64) {
	for group := groups.Start; group < groups.End && earliest != eventtime.End; group++ {
		t.floors.Lower(group, earliest, coldrow.AppendTime(nil, earliest))
	}
}

// refill loads timers of the key group with the lowest floor, and of several at once if that means asking storage.
func (t *timers) refill() {
	width := 1
	if !t.b.store.Local() {
		width = prefetchWidth
	}
	groups := t.floors.Lowest(width)
	// The loads of all groups together take a small part of the hot tier.
	most := int(min(max(t.b.limit/int64(1024*t.b.groups.Len()), 8), 256))
	found := make([][][]byte, len(groups))
	var reads errgroup.Group
	for n, group := range groups {
		reads.Go(func() error {
			prefix := coldrow.AppendPrefix(nil, group, t.info.ID)
			lower := append(bytes.Clone(prefix), t.floors.ID(group)...)
			return t.b.store.Scan(lower, coldrow.After(prefix), func(at cold.Cursor) (bool, error) {
				found[n] = append(found[n], bytes.Clone(at.Key()))
				return len(found[n]) <= most, nil
			})
		})
	}
	must(reads.Wait())
	for n, group := range groups {
		t.counts.coldReads++
		if len(found[n]) <= most {
			t.floors.Raise(group, eventtime.End, nil)
		}
		for at, rowKey := range found[n] {
			key, err := coldrow.ParseKey(rowKey)
			must(err)
			if id := rowKey[coldrow.PrefixLen:]; at == most {
				t.floors.Raise(group, key.Time, id)
			} else {
				t.admit(hashTimer(keygroup.Hash(key.Key), key.Time, key.Namespace), id, key.Time)
			}
		}
	}
}

func (t *timers) admit(hash uint64, id []byte, time int64) {
	e := t.hot.Find(hash, id)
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
	return time < t.typical && !t.clock.Aging()
}

func (t *timers) evicted(e *timerEntry) { t.floors.Lower(t.b.groupOf(e.Hash), e.Time, t.hot.ID(e)) }

func (t *timers) writeRows(e *timerEntry) (partly bool) {
	if e.Flags&present == 0 {
		t.b.buffer.Delete(t.rowKey(e))
	} else {
		t.b.buffer.Put(t.rowKey(e), nil, false)
		e.Flags |= stored
	}
	return false
}

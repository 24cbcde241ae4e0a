package statebackend

import (
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

func TestHitsDoNotAllocate(t *testing.T) {
	type states struct {
		value *Value[int]
		items *Map[int, int]
		list  *List[int]
	}
	j := newJob(t, memoryOf(64<<20), func(b *Backend) states {
		return states{
			NewValue(b, Spec{Name: "value", TTL: TTL{Duration: 1e9}}, codecOf[int]()),
			NewMap(b, Spec{Name: "map"}, intKeys, codecOf[int]()), NewList(b, Spec{Name: "list"}, codecOf[int]()),
		}
	}).start(1, nil)
	j.at(1).list.Append(1)
	window, sum := []byte("window"), 0
	if allocations := testing.AllocsPerRun(100, func() {
		s := j.at(1)
		s.value.SetNamespace(window)
		n, _ := s.value.Get()
		s.value.Set(n + 1)
		s.value.Update(func(n *int, _ bool) { *n++ })
		s.items.Put(1, n)
		s.items.Get(1)
		for _, n := range s.items.Range(nil, nil) {
			sum += n
		}
		for n := range s.list.All() {
			sum += n
		}
		j.backends[0].SetTimer(EventTime, 5, window)
		j.backends[0].PopTimer(EventTime, 5)
	}); allocations != 0 {
		t.Errorf("a record takes %v allocations", allocations)
	}
}

func TestCutWritesNothingAndKeepsOldValues(t *testing.T) {
	j := newJob(t, memoryOf(64<<20), func(b *Backend) *Value[[]int] { return NewValue(b, Spec{Name: "v"}, codecOf[[]int]()) }).start(1, nil)
	const keys = 5000
	for key := range keys {
		j.at(key).Set([]int{key})
	}
	cuts := j.cut()
	if b := j.backends[0]; b.buffer != nil || !b.store.Empty() {
		t.Error("the cut itself wrote rows")
	}
	for key := 0; key < keys; key += 2 {
		v, _ := j.at(key).Get()
		if key%1000 == 0 {
			j.backends[0].Drain() // as a blocked task does, while user code holds v
		}
		v[0] = -1
	}
	first, second := j.upload(cuts), j.save()
	for step, even := range map[*checkpoint.Step]func(int) int{first: func(key int) int { return key }, second: func(int) int { return -1 }} {
		j.start(1, step)
		for key := 0; key < keys; key += 2 {
			if v, _ := j.at(key).Get(); v[0] != even(key) {
				t.Fatalf("key %d holds %v, want %d", key, v, even(key))
			}
		}
	}
}

func TestWithoutStorageOnlyEvictionWrites(t *testing.T) {
	j := newJob(t, memoryOf(1<<20), textValue)
	j.keepsNothing = true
	fill(j.start(1, nil), 100, 100)
	if step := j.save(); len(filesOf(step)) > 0 || !j.backends[0].store.Empty() {
		t.Error("a cut wrote although nothing is kept")
	}
	fill(j, 20_000, 100)
	if used := j.backends[0].used; used > 1<<20 {
		t.Errorf("the hot tier takes %d bytes", used)
	}
	checkFilled(j, 20_000, 100)
}

func TestHeapNeverEvicts(t *testing.T) {
	j := newJob(t, jobconfig.State{Backend: jobconfig.Heap, MemoryBytes: 100 << 10}, textValue).start(1, nil)
	fill(j, 10_000, 100)
	j.save()
	checkFilled(j, 10_000, 100)
	if counts := j.states[0].counts; counts.evictions > 0 || counts.coldReads > 0 {
		t.Errorf("counts are %+v", counts)
	}
}

func TestFirstSeenKeysSeldomReadAndAShelfBecomesCompleteAgain(t *testing.T) {
	const keys = 30_000
	j := newJob(t, memoryOf(2<<20), textValue).start(1, nil)
	v := j.states[0]
	for key := range keys {
		if _, found := j.at(key).Get(); found {
			t.Fatalf("key %d has a value already", key)
		}
		v.Set(noise(key, 50))
	}
	if v.complete() || v.counts.coldReads > keys/20 {
		t.Errorf("complete: %v, with %d reads for %d new keys", v.complete(), v.counts.coldReads, keys)
	}
	for key := 100; key < keys; key++ {
		j.at(key).Clear()
	}
	step := j.save()
	j.until("the shelf is complete", v.complete)
	reads := v.counts.coldReads
	if checkFilled(j, 100, 50); v.counts.coldReads != reads {
		t.Error("a complete shelf read the cold tier")
	}
	j.start(1, step).until("a restored shelf is complete", j.states[0].complete)
	checkFilled(j, 100, 50)
}

func TestAScanLeavesTheWorkingSetHot(t *testing.T) {
	const hot, scanned = 1000, 30_000
	j := newJob(t, memoryOf(2<<20), textValue).start(1, nil)
	fill(j, hot, 100)
	checkFilled(j, hot, 100)
	for key := hot; key < hot+scanned; key++ {
		j.at(key).Set(noise(key, 100))
	}
	v := j.states[0]
	before := v.counts
	if checkFilled(j, hot, 100); v.counts.coldReads-before.coldReads > hot/20 || before.evictions < scanned/2 {
		t.Errorf("after %d evictions, %d of %d hot keys had to be read", before.evictions, v.counts.coldReads-before.coldReads, hot)
	}
}

func TestOneKeyOutgrowsMemory(t *testing.T) { hugeCollections(t, 2<<20, 60_000, 12<<20, func() {}) }

// hugeCollections fills a map and a list within one call each, and reads them back after a restore.
func hugeCollections(t *testing.T, budget int64, items, listBytes int, watch func()) {
	type states struct {
		items *Map[int, int]
		list  *List[string]
	}
	j := newJob(t, memoryOf(budget), func(b *Backend) states {
		return states{NewMap(b, Spec{Name: "map"}, intKeys, codecOf[int]()), NewList(b, Spec{Name: "list"}, codecOf[string]())}
	}).start(1, nil)
	within := func(n int) {
		if n%1000 != 0 {
			return
		}
		if watch(); j.backends[0].used > budget {
			t.Fatalf("the hot tier takes %d bytes", j.backends[0].used)
		}
	}
	const elementBytes, stride = 1000, 7919
	s := j.at(1)
	for n := range items {
		s.items.Put(n*stride%items, -(n * stride % items))
		within(n)
	}
	s = j.at(2)
	for n := range listBytes / elementBytes {
		s.list.Append(noise(n, elementBytes))
		within(n)
	}
	if reads := s.items.counts.coldReads + s.list.counts.coldReads; reads > 0 {
		t.Errorf("writing took %d reads", reads)
	}
	j.start(1, j.save())
	n := 0
	for k, v := range j.at(1).items.Range(nil, nil) {
		if within(n); k != n || v != -n {
			t.Fatalf("item %d is %d: %d", n, k, v)
		}
		n++
	}
	elements := 0
	for v := range j.at(2).list.All() {
		if within(elements); v != noise(elements, elementBytes) {
			t.Fatalf("element %d is wrong", elements)
		}
		elements++
	}
	if n != items || elements != listBytes/elementBytes {
		t.Errorf("read %d items and %d elements", n, elements)
	}
	s = j.at(1)
	reads := s.items.counts.coldReads + s.list.counts.coldReads
	s.items.Clear()
	if j.at(2).list.Clear(); s.items.counts.coldReads+s.list.counts.coldReads != reads {
		t.Error("clearing read the cold tier")
	}
	j.start(1, j.save())
	if !j.at(1).items.Empty() || len(slices.Collect(j.at(2).list.All())) > 0 {
		t.Error("something survived the clearing")
	}
	j.save()
	// Pebble sees no gain in a range deletion over rows of its top level, so those go when reads have the runs merged.
	store := j.backends[0].store
	j.until("the cleared rows are gone", func() bool {
		for range 1000 {
			must(store.Get(coldrow.GroupStart(0), func([]byte) error { return nil }))
		}
		return store.Size() < 64<<10
	})
}

func TestALentMapValueSurvivesASpillInItsCall(t *testing.T) {
	j := newJob(t, memoryOf(1<<20), func(b *Backend) *Map[int, []int] { return NewMap(b, Spec{Name: "m"}, intKeys, codecOf[[]int]()) }).start(1, nil)
	j.at(1).Put(0, []int{1})
	m := j.at(1)
	held, _ := m.Get(0)
	for k := 1; k < 30_000; k++ {
		m.Put(k, []int{k})
	}
	held[0] = 2
	j.start(1, j.save())
	if got, _ := j.at(1).Get(0); m.trims == 0 || got[0] != 2 {
		t.Errorf("after %d spills the value is %v", m.trims, got)
	}
}

func TestTimersThatFireBetweenCheckpointsAreNeverWritten(t *testing.T) {
	j := newJob(t, memoryOf(8<<20), textValue).start(1, nil)
	b := j.backends[0]
	for key := range 5000 {
		j.at(key)
		if b.SetTimer(EventTime, int64(key), nil); key%2 == 0 {
			b.DeleteTimer(EventTime, int64(key), nil)
		}
	}
	fired := 0
	for _, ok := b.PopTimer(EventTime, eventtime.End); ok; _, ok = b.PopTimer(EventTime, eventtime.End) {
		fired++
	}
	if j.save(); fired != 2500 || !b.store.Empty() || b.used != 0 {
		t.Errorf("%d fired; cold tier empty: %v; hot tier: %d bytes", fired, b.store.Empty(), b.used)
	}
}

func TestTimersOutgrowMemoryAndAreAllDueAtRestore(t *testing.T) {
	for name, timeOf := range map[string]func(key int) int64{
		"at one time":   func(int) int64 { return 1e18 },
		"at many times": func(key int) int64 { return 1e18 + int64(key*7919%30_000) },
	} {
		t.Run(name, func(t *testing.T) {
			const timers, budget = 30_000, 1 << 20
			j := newJob(t, memoryOf(budget), textValue).start(2, nil)
			for key := range timers {
				j.backends[j.seek(key, 0)].SetTimer(EventTime, timeOf(key), nil)
			}
			b := j.start(1, j.save()).backends[0]
			if _, ok := b.PopTimer(EventTime, 1e18-1); ok || b.NextTimer(EventTime) != 1e18 || b.store.Reads() > 0 {
				t.Errorf("before any is due, the next is at %d after %d reads", b.NextTimer(EventTime), b.store.Reads())
			}
			fired, last := map[int]bool{}, eventtime.None
			for timer, ok := b.PopTimer(EventTime, eventtime.End); ok; timer, ok = b.PopTimer(EventTime, eventtime.End) {
				key := orPanic(intKeys.Decode(b.Key()))
				if fired[key] || timer.Time < last || timer.Time != timeOf(key) || b.used > budget {
					t.Fatalf("key %d fires at %d after %d, again: %v, with %d bytes in use", key, timer.Time, last, fired[key], b.used)
				}
				if fired[key], last = true, timer.Time; len(fired) == timers/2 {
					b = j.start(1, j.save()).backends[0]
				}
			}
			if len(fired) != timers {
				t.Errorf("%d fired", len(fired))
			}
		})
	}
}

func TestAValuePastTheLimitIsRefusedAtTheWrite(t *testing.T) {
	type states struct {
		value *Value[string]
		items *Map[int, string]
		list  *List[string]
	}
	huge := strings.Repeat("x", MaxValueBytes+1)
	for state, write := range map[string]func(states){
		`"text"`: func(s states) { s.value.Set(huge) },
		`"map"`:  func(s states) { s.items.Put(1, huge) },
		`"list"`: func(s states) { s.list.Append(huge) },
	} {
		j := newJob(t, jobconfig.State{Backend: jobconfig.Heap}, func(b *Backend) states {
			return states{textValue(b), NewMap(b, Spec{Name: "map"}, intKeys, codecOf[string]()), NewList(b, Spec{Name: "list"}, codecOf[string]())}
		}).start(1, nil)
		testenv.WantError(t, failure(func() { write(j.at(4711)) }), state, `step "step"`, "key 4711", "64 MiB")
	}
}

func TestTrafficThatIsNeverReadKeepsTheHotTierSmall(t *testing.T) {
	const budget, keys, length = 256 << 20, 100_000, 1000
	j := newJob(t, memoryOf(budget), textValue).start(1, nil)
	b, text := j.backends[0], noise(1, length)
	pass := func() {
		for key := range keys {
			if j.at(key).Set(text); key%256 == 0 {
				j.work()
			}
		}
	}
	if pass(); b.used-b.leaving > budget/4 {
		t.Errorf("keys that were written once take %d bytes", b.used-b.leaving)
	}
	if pass(); b.limit < budget/2 {
		t.Errorf("once they return, the hot tier may take only %d bytes", b.limit)
	}
}

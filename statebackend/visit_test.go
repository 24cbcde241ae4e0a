package statebackend

import (
	"iter"
	"testing"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/testenv"
)

// marks is one kind of state, as a set of keys.
type marks struct {
	mark, clear func()
	keys        func() iter.Seq[[]byte]
	shelf       *shelfBase
}

var kindsOfMarks = map[string]func(*Backend) marks{
	"value": func(b *Backend) marks {
		v := textValue(b)
		return marks{func() { v.Set(noise(1, 200)) }, v.Clear, v.Keys, v.base()}
	},
	"map": func(b *Backend) marks {
		m := NewMap(b, Spec{Name: "map"}, intKeys, codecOf[string]())
		return marks{func() { m.Put(1, noise(1, 100)); m.Put(2, "") }, m.Clear, m.Keys, m.base()}
	},
	"list": func(b *Backend) marks {
		l := NewList(b, Spec{Name: "list"}, codecOf[string]())
		return marks{func() { l.Append(noise(1, 200)) }, l.Clear, l.Keys, l.base()}
	},
}

func TestKeysVisitsEachOnceWhereverItIs(t *testing.T) {
	const keys = 9000
	for kind, declare := range kindsOfMarks {
		t.Run(kind, func(t *testing.T) {
			j := newJob(t, memoryOf(1<<20), declare).start(1, nil)
			visitAll := func(want int, clear bool) {
				t.Helper()
				seen := map[int]bool{}
				for _, state := range j.states {
					for encoded := range state.keys() {
						key := orPanic(intKeys.Decode(encoded))
						if seen[key] || key%3 == 0 {
							t.Fatalf("key %d was visited twice, or has been cleared", key)
						}
						if seen[key] = true; clear {
							state.clear()
						}
					}
				}
				if len(seen) != want {
					t.Fatalf("%d keys were visited, want %d", len(seen), want)
				}
			}
			for key := range keys {
				j.at(key).mark()
			}
			for key := 0; key < keys; key += 3 {
				j.at(key).clear()
			}
			if j.states[0].shelf.complete() {
				t.Fatal("all keys fit in memory")
			}
			visitAll(keys/3*2, false)
			j.start(2, j.save())
			visitAll(keys/3*2, false)
			visitAll(keys/3*2, true)
			visitAll(0, true)

			j.at(1).mark()
			reads := func() int64 { return j.states[0].shelf.counts.coldReads + j.states[1].shelf.counts.coldReads }
			before := reads()
			visitAll(1, true)
			if after := reads(); after != before {
				t.Errorf("visiting one key in memory took %d reads of the cold tier", after-before)
			}
		})
	}
}

func TestVisitRefusesAnotherTasksKey(t *testing.T) {
	j := newJob(t, memoryOf(1<<20), textValue).start(2, nil)
	other := j.backends[1-j.seek(7, 0)]
	testenv.WantError(t, failure(func() { other.Visit(intKeys.Append(nil, 7)) }), "belongs to another task")
}

func TestALongPassGivesUpMemoryThatAnotherTaskNeeds(t *testing.T) {
	const keys, budget = 60_000, 8 << 20
	j := newJob(t, memoryOf(budget), textValue).start(2, nil)
	var ofSecond []int
	for key := range keys {
		if task := j.seek(key, eventtime.None); task == 0 {
			j.states[0].Set(noise(key, 200))
		} else {
			ofSecond = append(ofSecond, key)
		}
	}
	first := j.states[0].b
	alone, visited := first.used, 0
	for range j.states[0].Keys() {
		j.at(ofSecond[visited%len(ofSecond)]).Set(noise(visited, 200))
		visited++
	}
	if alone < budget/2 || first.used > budget/2 {
		t.Errorf("the first task held %d bytes alone and %d beside the second, of %d", alone, first.used, budget)
	}
}

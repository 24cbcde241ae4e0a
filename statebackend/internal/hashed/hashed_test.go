package hashed

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestAgainstAMapWithCollidingHashes(t *testing.T) {
	var entries Map[int]
	want, random := map[int]int{}, rand.New(rand.NewPCG(1, 1))
	for n := range 200_000 {
		key := random.IntN(3000)
		// All keys share a shard, pairs of them share a hash, and every other id is long.
		hash, id := uint64(key/2)*0x9e3779b1&0xffffff, fmt.Appendf(nil, "%0*d", key%2*40, key)
		e := entries.Find(hash, id)
		if value, found := want[key]; found != (e != nil) || found && (e.Payload != value || entries.At(e.Slot()) != e) {
			t.Fatalf("key %d has the entry %+v, want %d", key, e, value)
		}
		switch shrinking := n/50_000%2 == 1; {
		case e == nil && (!shrinking || n%50 == 0):
			entries.Insert(hash, id).Payload, want[key] = n, n
		case e != nil && (shrinking || n%4 == 0):
			entries.Remove(e)
			delete(want, key)
		case n%100 == 1:
			entries.Shrink()
		}
	}
	visited := 0
	for chunk := range entries.Chunks() {
		entries.Visit(chunk, func(e *Entry[int]) {
			visited++
			entries.Remove(e)
		})
	}
	if visited != len(want) || entries.Len() != 0 {
		t.Errorf("visited %d of %d, and %d are left", visited, len(want), entries.Len())
	}
}

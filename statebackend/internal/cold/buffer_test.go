package cold

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

func TestSortedChangesHaveTheEffectOfThoseMade(t *testing.T) {
	apply := func(rows map[string]string, op operation, key, value string) {
		switch op {
		case opPut, opReplace:
			rows[key] = value
		case opDelete:
			delete(rows, key)
		case opClear:
			maps.DeleteFunc(rows, func(other, _ string) bool { return strings.HasPrefix(other, key) })
		}
	}
	random, want, got := rand.New(rand.NewPCG(1, 1)), map[string]string{}, map[string]string{}
	var b Buffer
	for range 500 {
		b.reset()
		for range random.IntN(60) {
			op, value := operation(random.IntN(4)), strings.Repeat(string(rune('a'+random.IntN(26))), []int{1, 1, 1, 1, 1, 1, pageBytes / 9, pageBytes + 1}[random.IntN(1+random.IntN(8))])
			key := coldrow.AppendField(coldrow.AppendPrefix(nil, 3+random.IntN(2), 2), []byte([]string{"k", "a key that is longer than the head"}[random.IntN(2)]))
			if op != opClear {
				key = append(key, []string{"", "\x00", "x"}[random.IntN(3)]...)
			}
			b.add(op, key, []byte(value))
			apply(want, op, string(key), value)
		}
		last := ""
		for _, c := range b.sorted(keygroup.Range{Start: 3, End: 5}, nil) {
			if string(b.key(c)) < last {
				t.Fatalf("%q follows %q", b.key(c), last)
			}
			last = string(b.key(c))
			apply(got, c.op, last, string(b.value(c)))
		}
		if !maps.Equal(got, want) {
			t.Fatalf("got %.9q, want %.9q", got, want)
		}
	}
}

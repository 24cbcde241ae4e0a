package iceberg

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

func TestASpoolSortsByKeyAndKeepsTheOrderWithinOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := newSpool()
	defer s.close()
	var want, got [][2]string
	for i := range 3000 {
		record := [2]string{strings.Repeat("k", random.IntN(20)), strconv.Itoa(i)}
		if i%500 == 0 {
			record[1] += strings.Repeat("large", runBuffer)
		}
		want = append(want, record)
		testenv.Check(t, s.add([]byte(record[0]), []byte(record[1])))
		if random.IntN(100) == 0 {
			testenv.Check(t, s.spill())
		}
	}
	testenv.Check(t, s.drain(func(key, rest string) error {
		got = append(got, [2]string{key, rest})
		return nil
	}))
	slices.SortStableFunc(want, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	if !slices.Equal(got, want) {
		t.Errorf("got %d records in another order than the %d wanted", len(got), len(want))
	}
}

// Journals outlive the release that wrote them.
func TestTheBytesOfARecordAreFrozen(t *testing.T) {
	row := Type{Kind: Struct, Fields: Fields{{Type: Type{Kind: Int}}, {Type: ListOf(Type{Kind: String})}}}
	v := OfParts([]Value{OfInt(-2), OfParts([]Value{OfBytes("ab"), {}})})
	const want = "\x01\x02" + "\x01\x7f\xff\xff\xff\xff\xff\xff\xfe" + "\x01\x02" + "\x01\x02ab" + "\x00"
	if got := appendValue(nil, v, &row); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
	var d decoder
	if d.start(want); !reflect.DeepEqual(d.value(&row), v) || d.damaged {
		t.Error("the record reads back as another")
	}
	d.start(want[:len(want)-2])
	if d.value(&row); !d.damaged {
		t.Error("a record that is cut short passes for a whole one")
	}
}

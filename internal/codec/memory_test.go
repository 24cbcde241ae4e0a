package codec_test

import (
	"errors"
	"io"
	"net/netip"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/codec"
)

type frozen struct{ Items []int }

func (frozen) Immutable()    {}
func (frozen) HeapSize() int { return 42 }

type counted struct{ Copies *int }

func (c counted) Clone() counted { return counted{new(*c.Copies + 1)} }

func TestImmutableTypesNeedNoClone(t *testing.T) {
	type record struct {
		Name string
		At   [2]time.Time
		Part frozen
		Ref  *frozen
	}
	type borrowing struct {
		frozen
		More []int
	}
	if mustFor[record](t).Clone != nil || codec.CloneFor[struct{ do func() }]() != nil {
		t.Error("an immutable type has a Clone")
	}
	if mustFor[borrowing](t).Clone == nil {
		t.Error("an embedded field's Immutable method speaks for its neighbours")
	}
}

func TestCloneSharesNothingMutable(t *testing.T) {
	v := sampleRich()
	clone := mustFor[rich](t).Clone(v)
	v.Big.SetInt64(1)
	v.Own.data[0]++
	v.Words.words[0] = "changed"
	v.Raw[0]++
	(*v.ToSlice)[0]++
	v.Tree.Children[0].Name = "changed"
	if !reflect.DeepEqual(clone, sampleRich()) {
		t.Errorf("the clone changed to %+v", clone)
	}

	m := map[string][1][]int{"k": {{1}}}
	copied := mustFor[map[string][1][]int](t).Clone(m)
	m["k"][0][0]++
	if copied["k"][0][0] != 1 {
		t.Error("a map's clone shares its values")
	}
}

func TestOwnCloneIsUsed(t *testing.T) {
	if got := *mustFor[counted](t).Clone(counted{new(0)}).Copies; got != 1 {
		t.Errorf("Clone was called %d times", got)
	}
	if got := *mustFor[[]counted](t).Clone([]counted{{new(0)}})[0].Copies; got != 1 {
		t.Errorf("an element's Clone was called %d times", got)
	}
}

func TestCloneForTakesAnyType(t *testing.T) {
	type record struct {
		items []int
		doc   map[string]any
		next  *record
		err   error
		zone  *time.Location
		addr  netip.Addr
	}
	build := func() record {
		return record{[]int{1}, map[string]any{"list": []any{1}, "nil": nil}, &record{}, io.EOF, time.Local, netip.MustParseAddr("::1")}
	}
	v := build()
	clone := codec.CloneFor[record]()(v)
	v.items[0]++
	v.doc["list"].([]any)[0] = 2
	v.next.items = v.items
	if !reflect.DeepEqual(clone, build()) || !errors.Is(clone.err, io.EOF) || clone.zone != time.Local || clone.addr != v.addr {
		t.Errorf("the clone is %+v", clone)
	}
}

func TestCyclesPanicWithAnError(t *testing.T) {
	c, cycle := mustFor[tree](t), &tree{}
	cycle.Next = cycle
	for _, walk := range []func(){func() { c.Clone(*cycle) }, func() { c.HeapSize(cycle) }} {
		func() {
			defer func() {
				err, _ := recover().(error)
				wantError(t, err, "refers to itself")
			}()
			walk()
		}()
	}
}

func heapSize[T any](t *testing.T, v T) int { return mustFor[T](t).HeapSize(&v) }

func TestHeapSize(t *testing.T) {
	for name, tc := range map[string]struct{ got, want int }{
		"a number refers to nothing":   {heapSize(t, [3]int{}), 0},
		"strings count their bytes":    {heapSize(t, sampleBid), 7 + 60 + 68},
		"a slice counts its capacity":  {heapSize(t, make([]int32, 1, 10)), 40},
		"a large slice is sampled":     {heapSize(t, slices.Repeat([]string{"abcd"}, 1024)[:1024:1024]), 1024 * (16 + 4)},
		"a pointer counts its target":  {heapSize(t, new("abc")), 16 + 3},
		"a map counts slots and parts": {heapSize(t, map[string]int64{"abc": 1}), 48 + 8*25 + 3},
		"a type may measure itself":    {heapSize(t, [2]frozen{}), 84},
	} {
		if tc.got != tc.want {
			t.Errorf("%s: got %d, want %d", name, tc.got, tc.want)
		}
	}
}

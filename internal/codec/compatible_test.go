package codec_test

import (
	"encoding/json"
	"math/big"
	"reflect"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/codec"
)

// evolves checks that the change of type is accepted, and that old then reads as want.
func evolves[Old, New any](t *testing.T, old Old, want New) {
	t.Helper()
	wantError(t, codec.Compatible(stored(t, mustFor[Old](t).Info), mustFor[New](t).Info), "")
	if got := decode[New](t, encode(t, old)); !reflect.DeepEqual(got, want) {
		t.Errorf("%+v was read as %+v, want %+v", old, got, want)
	}
}

func refuses[Old, New any](t *testing.T, want string) {
	t.Helper()
	wantError(t, codec.Compatible(stored(t, mustFor[Old](t).Info), mustFor[New](t).Info), want)
}

func TestCompatibleChanges(t *testing.T) {
	type before struct {
		Gone  rich
		Count int32
		Name  string
	}
	type after struct {
		Title string `cbor:"Name"`
		Added []int
		Count int64
	}
	type node struct {
		Next *node
		Name string
		Rank int
	}
	evolves(t, before{sampleRich(), -5, "kept"}, after{Title: "kept", Count: -5})
	evolves(t, tree{Name: "a", Next: &tree{Name: "b"}}, node{Name: "a", Next: &node{Name: "b"}})
	evolves(t, uint32(1<<32-1), int64(1<<32-1))
	evolves(t, int32(-7), -7.0)
	evolves(t, int16(-7), float32(-7))
	evolves(t, float32(0.5), 0.5)
	evolves(t, -1, big.NewInt(-1))
	evolves(t, "text", []byte("text"))
	evolves(t, [2]byte{1, 2}, []byte{1, 2})
	evolves(t, [2]int8{1, 2}, []*int{new(1), new(2)})
	evolves(t, map[int8]Embedded{1: {2}}, map[int]plain{1: {Embedded: Embedded{2}}})
}

func TestIncompatibleChanges(t *testing.T) {
	type node struct {
		Children []node
		Name     int
	}
	type xy struct{ X, Y int }
	refuses[struct{ Trees []tree }, struct{ Trees []node }](t, "field Trees[].Name was string and is now int64")
	refuses[struct{ A struct{ B int64 } }, struct{ A struct{ B int32 } }](t, "field A.B was int64 and is now int32")
	refuses[int8, uint64](t, "it was int8 and is now uint64")
	refuses[uint64, int64](t, "was uint64")
	refuses[int64, float64](t, "was int64")
	refuses[float64, float32](t, "was float64")
	refuses[*int, int](t, "was a pointer")
	refuses[[]int, [2]int](t, "now an array of 2")
	refuses[[3]int, [2]int](t, "was an array of 3")
	refuses[string, jsonKey](t, "now JSON text")
	refuses[int64, time.Time](t, "now time")
	refuses[ownBinary, ownCBOR](t, "now a type with MarshalCBOR")
	refuses[xy, tree](t, "has none of its stored fields (X, Y)")
	refuses[xy, point](t, "fields by position")
	refuses[map[xy]int, map[struct{ X int }]int](t, "[key].Y is gone")
}

// The check sees only the previous version's type, but rows of older versions live on.
func TestFieldThatReturnsWithAnotherType(t *testing.T) {
	type first struct{ ID, Score int }
	data := encode(t, first{1, 300})
	wantError(t, mustFor[struct{ Score string }](t).Decode(data, new(struct{ Score string })), "field Score: an integer is stored where a string")
	wantError(t, mustFor[struct{ Score time.Time }](t).Decode(data, new(struct{ Score time.Time })), "field Score: an integer is stored where a time")
	wantError(t, mustFor[struct{ Score int8 }](t).Decode(data, new(struct{ Score int8 })), "field Score: the stored number does not fit in int8")
}

func TestKeysCompatible(t *testing.T) {
	type ab struct{ A, B int32 }
	type wide struct{ A, B int64 }
	type ba struct{ B, A int32 }
	was := stored(t, mustKeyFor[ab](t).Info)
	wantError(t, codec.KeysCompatible(was, mustKeyFor[wide](t).Info), "")
	if old, now := mustKeyFor[ab](t).Append(nil, ab{-1, 999}), mustKeyFor[wide](t).Append(nil, wide{-1, 999}); string(old) != string(now) {
		t.Errorf("widening changed a key from %x to %x", old, now)
	}
	wantError(t, codec.KeysCompatible(was, mustKeyFor[ba](t).Info), "had the fields (A, B) and now has (B, A)")
	wantError(t, codec.KeysCompatible(was, mustKeyFor[struct{ A, B float64 }](t).Info), "field A was int32 and is now float64")
	wantError(t, codec.KeysCompatible(mustKeyFor[jsonKey](t).Info, mustKeyFor[string](t).Info), "was JSON text")
	wantError(t, codec.KeysCompatible(mustFor[ab](t).Info, was), `stored as "cbor"`)
}

// FuzzInfo stands for a damaged manifest: any description must give a result or an error.
func FuzzInfo(f *testing.F) {
	for _, info := range []codec.Info{mustFor[rich](f).Info, mustKeyFor[wideKey](f).Info} {
		text, err := json.Marshal(info)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text, encode(f, sampleRich()))
	}
	f.Add([]byte(`{"codec":"cbor","schema":[{"kind":"pointer"}]}`), []byte{1})
	f.Add([]byte(`{"codec":"ordered","schema":[{"kind":"array","len":9}]}`), []byte{1})
	f.Add([]byte(`{"codec":"cbor","schema":[{"kind":"slice","elem":7}]}`), []byte{0x81, 1})
	f.Fuzz(func(t *testing.T, text, data []byte) {
		var info codec.Info
		if json.Unmarshal(text, &info) != nil {
			return
		}
		if shown, err := codec.ValueJSON(info, data); err == nil {
			wantError(t, codec.Compatible(info, info), "")
			if !json.Valid(shown) {
				t.Errorf("shown as %s, which is not JSON", shown)
			}
		}
		if shown, n, err := codec.KeyJSON(info, data); err == nil && (n > len(data) || !json.Valid(shown)) {
			t.Errorf("%d bytes shown as %s", n, shown)
		}
	})
}

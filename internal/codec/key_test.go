package codec_test

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weirstream/weir/internal/codec"
)

type wideKey struct {
	Name   string `json:"name"`
	Number int64
	Ratio  float64
	At     time.Time
	Pair   [2]uint64
	ID     [2]byte
	flag   bool
}

func compareWide(a, b wideKey) int {
	rank := map[bool]int{true: 1}
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Number, b.Number), cmp.Compare(a.Ratio, b.Ratio), a.At.Compare(b.At),
		slices.Compare(a.Pair[:], b.Pair[:]), bytes.Compare(a.ID[:], b.ID[:]), rank[a.flag]-rank[b.flag])
}

// redraw keeps some leading fields of k, so that the later ones get to decide the order.
func redraw(t *rapid.T, k wideKey, keep int) wideKey {
	for _, draw := range []func(){
		func() { k.Name = rapid.StringOf(rapid.SampledFrom([]rune{0, 1, 'a', '"', 'ÿ'})).Draw(t, "name") },
		func() { k.Number = rapid.Int64().Draw(t, "number") },
		func() { k.Ratio = rapid.Float64().Draw(t, "ratio") },
		func() {
			k.At = time.Unix(rapid.Int64Range(-1e10, 1e11).Draw(t, "s"), rapid.Int64Range(0, 1e9-1).Draw(t, "ns"))
		},
		func() { k.Pair = rapid.Make[[2]uint64]().Draw(t, "pair") },
		func() { k.ID = rapid.Make[[2]byte]().Draw(t, "id") },
		func() { k.flag = rapid.Bool().Draw(t, "flag") },
	}[keep:] {
		draw()
	}
	return k
}

func TestKeysAreOrderedAndPrefixFree(t *testing.T) {
	key := mustKeyFor[wideKey](t)
	info := stored(t, key.Info)
	rapid.Check(t, func(t *rapid.T) {
		a := redraw(t, wideKey{}, 0)
		b := redraw(t, a, rapid.IntRange(0, 7).Draw(t, "keep"))
		x, y := key.Append(nil, a), key.Append(nil, b)
		if got, want := bytes.Compare(x, y), compareWide(a, b); got != want {
			t.Fatalf("%x and %x compare as %d, want %d", x, y, got, want)
		}
		if back, err := key.Decode(x); err != nil || compareWide(back, a) != 0 {
			t.Fatalf("read %+v (%v)", back, err)
		}
		text, n, err := codec.KeyJSON(info, slices.Concat(x, y))
		if err != nil || n != len(x) {
			t.Fatalf("showed %d of %d bytes (%v)", n, len(x), err)
		}
		if parsed, err := codec.KeyFromJSON(info, string(text)); !bytes.Equal(parsed, x) {
			t.Fatalf("%s parses to %x (%v), want %x", text, parsed, err, x)
		}
	})
}

func keyHex[K any](t *testing.T, k K) string {
	return hex.EncodeToString(mustKeyFor[K](t).Append(nil, k))
}

// Key bytes decide which task owns a key's state. If this fails, fix the code, not the test.
func TestKeyFormatIsFrozen(t *testing.T) {
	for _, tc := range []struct{ got, want string }{
		{keyHex(t, true), "01"},
		{keyHex(t, 0), "80"},
		{keyHex(t, uint8(255)), "81ff"},
		{keyHex(t, 256), "820100"},
		{keyHex(t, int8(-1)), "7f"},
		{keyHex(t, -2), "7efe"},
		{keyHex(t, int64(math.MinInt64)), "778000000000000000"},
		{keyHex(t, uint64(math.MaxUint64)), "88ffffffffffffffff"},
		{keyHex(t, float32(1)), "bff0000000000000"},
		{keyHex(t, -1.0), "400fffffffffffff"},
		{keyHex(t, 0.0), "8000000000000000"},
		{keyHex(t, math.Copysign(0, -1)), "8000000000000000"},
		{keyHex(t, math.NaN()), "fff8000000000000"},
		{keyHex(t, math.Float64frombits(0xfff0000000000001)), "fff8000000000000"},
		{keyHex(t, ""), "0001"},
		{keyHex(t, "a\x00\xff"), "6100ffff0001"},
		{keyHex(t, []byte("a")), "610001"},
		{keyHex(t, [2]byte{0, 1}), "0001"},
		{keyHex(t, time.Unix(1, 2).UTC()), "81018102"},
		{keyHex(t, time.Unix(1, 2).In(time.FixedZone("east", 3600))), "81018102"},
		{keyHex(t, point{X: 1, Y: -1}), "81017f"},
		{keyHex(t, struct{}{}), ""},
	} {
		if tc.got != tc.want {
			t.Errorf("got %s, want %s", tc.got, tc.want)
		}
	}
}

func TestKeysWithoutCanonicalFormAreRefused(t *testing.T) {
	type byUser struct{ User *string }
	_, err := codec.KeyFor[byUser]()
	wantError(t, err, "byUser.User cannot be in a key")
	_, err = codec.KeyFor[[1]any]()
	wantError(t, err, "cannot be in a key")
}

func TestKeyFromJSON(t *testing.T) {
	text, dynamic, small := mustKeyFor[string](t).Info, mustKeyFor[jsonKey](t).Info, mustKeyFor[uint8](t).Info
	for _, tc := range []struct {
		info              codec.Info
		typed, shown, err string
	}{
		{text, `card-7`, `"card-7"`, ""},
		{text, `"card-7"`, `"card-7"`, ""},
		{text, `42`, `"42"`, ""},
		{dynamic, `[ "<a>", 1.0, {"b": 2e1, "a": -0.5} ]`, `["<a>",1,{"a":-0.5,"b":20}]`, ""},
		{dynamic, `9007199254740993`, `9007199254740993`, ""},
		{mustKeyFor[float32](t).Info, `0.1`, `0.1`, ""},
		{mustKeyFor[float64](t).Info, `NaN`, `"NaN"`, ""},
		{small, `256`, "", "expected a value of type uint8"},
		{small, `-1`, "", "expected a value of type uint8"},
		{small, `1.5`, "", "expected a value of type uint8"},
		{mustKeyFor[point](t).Info, `{"X":1,"Z":2}`, "", "field Y is missing"},
		{mustKeyFor[point](t).Info, `1`, "", "with the fields (X, Y)"},
	} {
		key, err := codec.KeyFromJSON(tc.info, tc.typed)
		wantError(t, err, tc.err)
		if shown, _, _ := codec.KeyJSON(tc.info, key); string(shown) != tc.shown {
			t.Errorf("%s is the key %s, want %s", tc.typed, shown, tc.shown)
		}
	}
}

func TestKeysDoNotAllocate(t *testing.T) {
	key, k := mustKeyFor[wideKey](t), wideKey{Name: "a\x00b", Number: 1 << 40, At: time.Now()}
	data := key.Append(nil, k)
	if n := testing.AllocsPerRun(100, func() { data = key.Append(data[:0], k) }); n != 0 {
		t.Errorf("Append allocates %v times", n)
	}
}

func FuzzKey(f *testing.F) {
	key := mustKeyFor[wideKey](f)
	f.Add(key.Append(nil, wideKey{Name: "a\x00", Number: -300, Ratio: 1}))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, n, lenErr := codec.KeyJSON(key.Info, data)
		k, err := key.Decode(data)
		if err == nil && (lenErr != nil || n != len(data) || len(key.Append(nil, k)) != n) {
			t.Errorf("read %+v, but its length is %d (%v)", k, n, lenErr)
		}
	})
}

func BenchmarkKey(b *testing.B) {
	type pair struct{ Bidder, Auction int64 }
	key, data := mustKeyFor[pair](b), make([]byte, 0, 32)
	for b.Loop() {
		data = key.Append(data[:0], pair{123456, 7890})
	}
}

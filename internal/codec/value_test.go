package codec_test

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"pgregory.net/rapid"

	"github.com/weirstream/weir/internal/codec"
)

func drawPlain(t *rapid.T) plain {
	// rapid cannot fill a blank field, so the points are drawn apart.
	config := rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{
		reflect.TypeFor[point](): rapid.Custom(func(t *rapid.T) any {
			return point{X: rapid.Int16().Draw(t, "x"), Y: rapid.Int16().Draw(t, "y")}
		}),
	}}
	return rapid.MakeCustom[plain](config).Draw(t, "value")
}

func TestValuesAgreeWithTheLibrary(t *testing.T) {
	c := mustFor[plain](t)
	oracle, err := cbor.EncOptions{InfConvert: cbor.InfConvertNone}.EncMode()
	if err != nil {
		t.Fatal(err)
	}
	var reused plain
	rapid.Check(t, func(rt *rapid.T) {
		v := drawPlain(rt)
		ours := encode(t, v)
		theirs, err := oracle.Marshal(v)
		if err != nil || len(ours) != len(theirs) {
			rt.Fatalf("wrote %x, the library %x (%v)", ours, theirs, err)
		}
		var read plain
		if err := cbor.Unmarshal(ours, &read); err != nil || !reflect.DeepEqual(read, v) {
			rt.Fatalf("the library read %+v (%v)", read, err)
		}
		for _, data := range [][]byte{ours, theirs} {
			err := c.Decode(data, &reused)
			clear(data) // nothing may refer to it
			if err != nil || !reflect.DeepEqual(reused, v) {
				rt.Fatalf("read %+v (%v)", reused, err)
			}
		}
		if clone := c.Clone(v); !reflect.DeepEqual(clone, v) {
			rt.Fatalf("cloned to %+v", clone)
		}
	})
}

func roundTrip[T any](t *testing.T, values ...T) {
	t.Helper()
	for i, v := range values {
		if got := decode[T](t, encode(t, v)); !reflect.DeepEqual(got, v) {
			t.Errorf("%T number %d came back as %.200v", v, i, got)
		}
		if clone := mustFor[T](t).Clone; clone != nil && !reflect.DeepEqual(clone(v), v) {
			t.Errorf("%T number %d was cloned as %.200v", v, i, clone(v))
		}
	}
}

func TestRoundTripsAreExact(t *testing.T) {
	roundTrip(t, "", "a\xff\x00b", "ünï")
	roundTrip[int64](t, math.MinInt64, -1, math.MaxInt64)
	roundTrip(t, nil, []byte{}, []byte{0})
	roundTrip(t, nil, []string{}, []string{""}, slices.Repeat([]string{"ab", "c", "def"}, 50_000))
	roundTrip(t, nil, []struct{}{}, []struct{}{{}, {}})
	roundTrip(t, nil, new([]int), &[]int{})
	roundTrip(t, nil, new(ownCBOR))
	roundTrip(t, rich{}, sampleRich())
	roundTrip(t, time.Time{}, time.Unix(1, 2), time.Date(-500, 1, 1, 0, 0, 0, 1, time.UTC),
		time.Date(20000, 1, 1, 0, 0, 0, 0, time.FixedZone("", -3601)))

	type omitting struct {
		List []int `json:",omitempty"`
	}
	roundTrip(t, omitting{}, omitting{List: []int{}})

	large := map[int]bool{}
	for i := range 140_000 {
		large[i] = true
	}
	roundTrip(t, nil, map[int]bool{}, large)

	var deep *tree
	for range 5000 {
		deep = &tree{Next: deep}
	}
	roundTrip(t, deep)
}

func TestFloatsKeepTheirBits(t *testing.T) {
	for _, bits := range []uint64{1 << 63, 0x7ff0000000000001, 0xfff8000000000abc, 0x7ff << 52} {
		if got := math.Float64bits(decode[float64](t, encode(t, math.Float64frombits(bits)))); got != bits {
			t.Errorf("%x came back as %x", bits, got)
		}
	}
	for _, bits := range []uint32{1 << 31, 0x7f800001} {
		if got := math.Float32bits(decode[float32](t, encode(t, math.Float32frombits(bits)))); got != bits {
			t.Errorf("%x came back as %x", bits, got)
		}
	}
}

// The bytes and the description are stored formats. If this fails, fix the code, not the test.
func TestValueFormatIsFrozen(t *testing.T) {
	type record struct {
		N    int32 `json:"n"`
		At   time.Time
		Own  ownBinary
		List []*float32
	}
	v := record{-300, time.Unix(1, 2).In(time.FixedZone("", 60)), ownBinary{[]byte{9}}, []*float32{nil, new(float32(1))}}
	const data = "a4" + "616e39012b" + "624174d903e9a301012802666f6666736574183c" + "634f776e4109" + "644c69737482f6fa3f800000"
	if got := hex.EncodeToString(encode(t, v)); got != data {
		t.Errorf("got %s, want %s", got, data)
	}
	const info = `{"codec":"cbor","type":"codec_test.record","schema":[{"kind":"struct","fields":[{"name":"n","type":1},` +
		`{"name":"At","type":2},{"name":"Own","type":3},{"name":"List","type":4}]},{"kind":"int32"},{"kind":"time"},` +
		`{"kind":"binary"},{"kind":"slice","elem":5},{"kind":"pointer","elem":6},{"kind":"float32"}]}`
	if got, err := json.Marshal(mustFor[record](t).Info); string(got) != info {
		t.Errorf("got %s (%v), want %s", got, err, info)
	}
}

func refusal[T any]() error {
	_, err := codec.For[T]()
	return err
}

func TestLossyTypesAreRefused(t *testing.T) {
	type hidden struct{ secret int }
	type outer struct{ Items []hidden }
	type dynamic struct{ Extra map[string]any }
	type calls struct{ Do func() }
	type shadowing struct {
		Embedded
		Depth int
	}
	type sameTag struct {
		A int `cbor:"x"`
		B int `json:"x"`
	}
	type promoted struct {
		time.Time
		Count int
	}
	type chosen struct {
		Kept  int
		Do    func() `json:"-"`
		cache []int  `cbor:"-"`
	}
	for _, tc := range []struct {
		err  error
		want string
	}{
		{refusal[outer](), "outer.Items[].secret is unexported"},
		{refusal[dynamic](), "dynamic.Extra[] is an interface"},
		{refusal[error](), "error is an interface"},
		{refusal[calls](), "calls.Do is a func"},
		{refusal[[]chan int](), "is a chan"},
		{refusal[shadowing](), `shadowing.Depth is stored as "Depth", and so is another field`},
		{refusal[sameTag](), `sameTag.B is stored as "x"`},
		{refusal[promoted](), "promoted embeds Time"},
		{refusal[map[*int]int](), "keys that hold pointers"},
		{refusal[**int](), "pointer to a pointer"},
		{refusal[chosen](), ""},
	} {
		wantError(t, tc.err, tc.want)
	}
	if got := decode[chosen](t, encode(t, chosen{Kept: 1, cache: []int{2}})); got.Kept != 1 || got.cache != nil {
		t.Errorf("got %+v, want the field Kept alone", got)
	}
	_ = hidden{}.secret
}

func TestFailuresToStoreAreErrors(t *testing.T) {
	cycle := &tree{}
	cycle.Next = cycle
	_, err := mustFor[tree](t).Append(nil, cycle)
	wantError(t, err, "refers to itself")

	_, err = mustFor[rich](t).Append(nil, &rich{Own: ownBinary{[]byte("fail")}})
	wantError(t, err, "field Own: no luck")
}

func TestCutDataIsAnError(t *testing.T) {
	c, data := mustFor[rich](t), encode(t, sampleRich())
	for n := range data {
		if c.Decode(data[:n], new(rich)) == nil {
			t.Errorf("the first %d of %d bytes were read without an error", n, len(data))
		}
	}
	wantError(t, c.Decode(append(data, 0), new(rich)), "stray bytes")
}

func TestValueJSON(t *testing.T) {
	check := func(info codec.Info, data []byte, want string) {
		t.Helper()
		if got, err := codec.ValueJSON(stored(t, info), data); string(got) != want {
			t.Errorf("got  %s (%v)\nwant %s", got, err, want)
		}
	}
	check(mustFor[rich](t).Info, encode(t, sampleRich()), `{"At":"2026-01-02T03:04:05.000000006+05:45","Stamp":"1969-12-31T23:59:59Z",`+
		`"Big":-1180591620717411303424,"Addr":"CgAAAQ==","Own":"b3du","Words":["a","<b>"],"Raw":{"n":1.50},"Doc":[1,"x"],"ToSlice":[1],`+
		`"Tree":{"Name":"root","Children":[{"Name":"leaf","Children":null,"Next":null}],"Next":null}}`)
	check(mustFor[map[point][]float32](t).Info, encode(t, map[point][]float32{{X: 2}: {0.1}, {X: 1}: {float32(math.Inf(-1))}}),
		`{"{\"X\":1,\"Y\":0}":["-Inf"],"{\"X\":2,\"Y\":0}":[0.1]}`)
	check(mustFor[Embedded](t).Info, encode(t, plain{Embedded: Embedded{3}}), `{"Depth":3}`)

	tagged, err := cbor.Marshal(map[int]any{1: cbor.Tag{Number: 262, Content: []byte("1.0")}, 2: cbor.Tag{Number: 999, Content: "x"}})
	if err != nil {
		t.Fatal(err)
	}
	check(mustFor[ownCBOR](t).Info, tagged, `{"1":1.0,"2":"x"}`)
}

func FuzzValue(f *testing.F) {
	type both struct {
		Plain plain
		Rich  rich
	}
	c := mustFor[both](f)
	f.Add(encode(f, both{}))
	f.Add(encode(f, both{plain{Texts: []string{"ab"}, ByPoint: map[point][]string{{X: 1}: {"cd"}}}, sampleRich()}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, err := codec.ValueJSON(c.Info, data); err == nil && !json.Valid(text) {
			t.Errorf("shown as %s, which is not JSON", text)
		}
		var v both
		if c.Decode(data, &v) != nil {
			return
		}
		first := encode(t, v)
		if second := encode(t, decode[both](t, first)); len(second) != len(first) {
			t.Errorf("%x became %x", first, second)
		}
	})
}

type bid struct {
	Auction, Bidder, Price, Time int64
	Channel, URL, Extra          string
}

var sampleBid = bid{123456, 7890, 1 << 40, 1_700_000_000_000, "channel", string(slices.Repeat([]byte("u"), 60)), string(slices.Repeat([]byte("x"), 68))}

func TestAllocations(t *testing.T) {
	c, data, v := mustFor[bid](t), encode(t, sampleBid), new(bid)
	if n := testing.AllocsPerRun(100, func() { wantError(t, c.Decode(data, v), "") }); n != 1 {
		t.Errorf("decoding three strings allocates %v times, want once", n)
	}
	if n := testing.AllocsPerRun(100, func() { data, _ = c.Append(data[:0], v) }); n != 0 {
		t.Errorf("encoding allocates %v times", n)
	}
}

func BenchmarkValue(b *testing.B) {
	c, data, v := mustFor[bid](b), encode(b, sampleBid), sampleBid
	for name, run := range map[string]func() error{
		"encode":         func() (err error) { data, err = c.Append(data[:0], &v); return err },
		"decode":         func() error { return c.Decode(data, &v) },
		"library encode": func() error { _, err := cbor.Marshal(&v); return err },
		"library decode": func() error { return cbor.Unmarshal(data, &v) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

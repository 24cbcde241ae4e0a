package row

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"pgregory.net/rapid"

	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/testenv"
)

func parse(t *testing.T, text string) Value {
	t.Helper()
	return testenv.Must(ParseJSON(text))(t)
}

func TestKeys(t *testing.T) {
	// Each line is one key, in its stored spelling first.
	for _, equal := range [][]string{
		{`1`, `1.0`, `1e0`, `10e-1`},
		{`"1"`},
		{`0`, `-0`, `-0.0`, `0e5`},
		{`0.1`, `0.10`, `0.100000000000000000000`},
		{`9007199254740993`, `9007199254740993.0`, `9007199254740993e0`},
		{`18446744073709551615`},
		{`1.234567890123456789`, `12.345678901234567890e-1`},
		{`1.234567890123456788`},
		{`-1.234567890123456788e-09`, `-0.000000001234567890123456788`},
		{`null`},
		{`"<é\u2028\b"`, `"\u003c\u00e9\u2028\u0008"`},
		{`{"a":1,"b":[2]}`, `{"b":[2.0],"a":1}`},
	} {
		for _, text := range equal {
			key := KeyOf(parse(t, text))
			if string(key) != equal[0] || Compare(key.AppendValues(nil, 1)[0], parse(t, text)) != 0 {
				t.Errorf("the key of %s is %s, want %s", text, key, equal[0])
			}
			keys := testenv.Must(codec.KeyFor[Key]())(t)
			typed, err := codec.KeyFromJSON(keys.Info, string(key))
			if err != nil || string(typed) != string(keys.Append(nil, key)) {
				t.Errorf("the state tools look for the key %s as %q, %v", key, typed, err)
			}
		}
	}
	if key := KeyOf(OfString("a,b"), Value{}); key != `["a,b",null]` || len(key.AppendValues(nil, 2)) != 2 || KeyOf() != "[]" {
		t.Errorf("a key of two values is %s", key)
	}
	if key := RoundedKeyOf(parse(t, `[1.234567890123456789]`)); key != `[1.2345678901234567]` {
		t.Errorf("the key of format 1 is %s", key)
	}
}

func TestNumbersCompareExactly(t *testing.T) {
	ascending := strings.Fields(`-1e999 -18446744073709551617 -18446744073709551616 -9223372036854775808 -1.5 0 0.5
		1.234567890123456788 1.234567890123456789
		9007199254740992e0 9007199254740993 9223372036854775807 9223372036854775808 1e30 1e999`)
	for i, a := range ascending {
		for _, b := range ascending[i+1:] {
			if x, y := parse(t, a), parse(t, b); Compare(x, y) >= 0 || Compare(y, x) <= 0 || Compare(x, x) != 0 {
				t.Errorf("%s is not less than %s", a, b)
			}
		}
	}
}

func TestRowsOfFormat1AreRead(t *testing.T) {
	const stored = "bf617362c3a9616939012b6177d9010643312e306161d90106435b315d616ef66162f56166fb3fe0000000000000" +
		"6174c074313937302d30312d30315430303a30303a30315a6164d957441903e8ff"
	const want = `{"s":"é","i":-300,"w":1.0,"a":[1],"n":null,"b":true,"f":0.5,"t":"1970-01-01T00:00:01Z","d":"1µs"}`
	for _, origin := range []string{"", "8243020078"} {
		var p Packed
		testenv.Check(t, p.UnmarshalCBOR(testenv.Must(hex.DecodeString(origin+stored))(t)))
		if values := p.AppendValues(nil); len(values) != 1 || values[0].Text() != want || values[0].Member("t").Kind() != Time {
			t.Errorf("it is read as %v", values)
		}
	}
}

func TestStoredForm(t *testing.T) {
	at := time.Date(9999, 1, 2, 3, 4, 5, 0, time.UTC)
	p := Pack(OfDecimal(-5, 2), OfBytes("\xff"), OfDate(at), OfTimeOfDay(at), OfTimestamp(at), OfInstant(at.Add(1)),
		OfList([]Value{OfInt(1)}), OfMap([]Value{OfInt(1), {}}), new(Builder).Of([]string{"a"}, []Value{OfBool(true)}))
	const want = "9fd95748652d302e303541ffd8641a002cbf35d957451b00000a0b9d4d3200d957461b03842774f08c3340d95747781e" +
		"393939392d30312d30325430333a30343a30352e3030303030303030315ad818439f01ffd95749449f01f6ffd81845bf6161f5ffff"
	if data := p.AppendCBOR(nil); hex.EncodeToString(data) != want || cbor.Wellformed(data) != nil {
		t.Errorf("stored as %x, want %s", data, want)
	}
	const shown = `[-0.05,"/w==","9999-01-02","03:04:05","9999-01-02T03:04:05","9999-01-02T03:04:05.000000001Z",[1],{"1":null},{"a":true}]`
	if got := OfArray(p.AppendValues(nil)).Text(); got != shown {
		t.Errorf("read back as %s", got)
	}
}

func anyDecimal(t *rapid.T) Value {
	unscaled := big.NewInt(rapid.Int64().Draw(t, "unscaled"))
	return OfBigDecimal(unscaled.Lsh(unscaled, rapid.UintRange(0, 30).Draw(t, "shift")), rapid.IntRange(0, 20).Draw(t, "scale"))
}

func anyValue(t *rapid.T) Value {
	at := time.Unix(rapid.Int64Range(-2, 2).Draw(t, "seconds"), rapid.Int64Range(0, 1000).Draw(t, "nanos")).UTC()
	switch rapid.IntRange(0, 9).Draw(t, "kind") {
	case 0:
		return OfInt(rapid.Int64().Draw(t, "int"))
	case 1:
		return OfDouble(rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(-1), 1})).Draw(t, "float"))
	case 2, 3:
		return anyDecimal(t)
	case 4:
		return ofJSON(anyDecimal(t).Text())
	case 5:
		return OfString(rapid.StringMatching("[a\x00]{0,3}").Draw(t, "text"))
	case 6:
		return OfTimestamp(at)
	case 7:
		return OfList([]Value{anyValue(t)})
	case 8:
		return OfBool(rapid.Bool().Draw(t, "bool"))
	}
	return Value{}
}

func TestOrderKeysAndStorageAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := anyValue(t)
		b := anyValue(t)
		if a.IsNumber() && rapid.Bool().Draw(t, "near") {
			b = OfDouble(a.Float())
		}
		order := Compare(a, b)
		if got := bytes.Compare(a.AppendOrdered(nil, false), b.AppendOrdered(nil, false)); got != order {
			t.Fatalf("%s and %s compare as %d, and their bytes as %d", a.Text(), b.Text(), order, got)
		}
		if got := bytes.Compare(b.AppendOrdered(nil, true), a.AppendOrdered(nil, true)); got != order {
			t.Fatalf("%s and %s compare as %d, and their descending bytes as %d", a.Text(), b.Text(), order, -got)
		}
		if (KeyOf(a) == KeyOf(b)) != (order == 0) {
			t.Fatalf("the keys %s and %s compare as %d", KeyOf(a), KeyOf(b), order)
		}
		sent, back := Row{Values: []Value{a, b}, Change: UpdateBefore, Late: true, Watermark: -7}, Row{}
		data, _ := sent.AppendBinary(nil)
		err := back.UnmarshalBinary(data)
		if err != nil || !slices.Equal(back.Values, sent.Values) || back.Change != sent.Change || back.Watermark != -7 {
			t.Fatalf("%v came back as %v, %v", sent, back, err)
		}
	})
}

func TestDecimalsAreExact(t *testing.T) {
	exact := func(v Value) *big.Rat {
		r, _ := new(big.Rat).SetString(v.Text())
		return r
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b, scale := anyDecimal(t), anyDecimal(t), rapid.IntRange(0, 20).Draw(t, "places")
		check := func(what string, got Value, want *big.Rat) {
			if exact(got).Cmp(want) != 0 {
				t.Fatalf("%s of %s and %s is %s, want %s", what, a.Text(), b.Text(), got.Text(), want.FloatString(40))
			}
		}
		rounded := func(r *big.Rat) *big.Rat { return exact(ofJSON(r.FloatString(scale))) }
		sum, _ := Add(a, b)
		check("the sum", sum, new(big.Rat).Add(exact(a), exact(b)))
		difference, _ := Subtract(a, b)
		check("the difference", difference, new(big.Rat).Sub(exact(a), exact(b)))
		product, _ := Multiply(a, b)
		check("the product", product, new(big.Rat).Mul(exact(a), exact(b)))
		read, _ := ToDecimal(ofJSON(a.Text()), scale)
		check("the rounding", read, rounded(exact(a)))
		if b.Float() != 0 {
			quotient, _ := DivideDecimals(a, b, scale)
			check("the quotient", quotient, rounded(new(big.Rat).Quo(exact(a), exact(b))))
		}
	})
}

// FuzzUnmarshal checks that stored bytes are either refused or safe to use.
func FuzzUnmarshal(f *testing.F) {
	f.Add([]byte("\xbf\x61a\xd9\x01\x06\x43[1]\x61b\x39\x01\x2b\xff"))
	f.Add([]byte("\x82\x43\x02\x00x\xbf\x61t\xc0\x61x\x61d\xd9\x57\x44\x01\xff"))
	f.Add(Pack(OfDecimal(15, 1), OfMap([]Value{OfInt(1), OfList(nil)}), OfInstant(time.Unix(1, 1))).AppendCBOR(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		var p Packed
		if p.UnmarshalCBOR(data) != nil {
			return
		}
		for i, v := range p.AppendValues(nil) {
			if len(KeyOf(v)) == 0 || len(v.AppendOrdered(nil, false)) == 0 || Compare(v, v) != 0 {
				t.Fatalf("value %d is unusable", i)
			}
		}
	})
}

package row

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/fxamacker/cbor/v2"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/testenv"
)

func decode(d *Decoder, line string) (Row, error) { return d.Decode([]byte(line), connectors.Origin{}) }

func parse(t *testing.T, text string) Value {
	t.Helper()
	v, err := ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestRecordsPassThrough(t *testing.T) {
	d := NewDecoder(All())
	for _, tc := range [][2]string{
		{`{}`},
		{`{"z":1,"a":2}`},
		{`{"id":9223372036854775807,"min":-9223372036854775808,"u":18446744073709551615}`},
		{`{"a":1.0,"b":1.50,"c":1E3,"d":-0,"e":1e999}`},
		{`{"html":"<a>&amp;","text":"é日本\n\"\\\u0001"}`},
		{`{"o":{"z":[1.0,{"y":null}],"a":"\u00e9"},"t":true,"f":false,"n":null}`},
		{" {\"a\" : [ 1,\n 2 ] ,\t\"b\": \"x y\" }\r", `{"a":[1,2],"b":"x y"}`},
		{`{"\u0061":"\ud83d\ude00\/"}`, `{"a":"😀/"}`},
		{`{"a":1,"b":2,"a":3}`, `{"a":3,"b":2}`},
		{`{"a":1,"b":2,"a":4}`, `{"a":4,"b":2}`},
	} {
		want := tc[0]
		if tc[1] != "" {
			want = tc[1]
		}
		if r, err := decode(d, tc[0]); err != nil || string(r.AppendJSON(nil)) != want {
			t.Errorf("%s became %s, %v; want %s", tc[0], r.AppendJSON(nil), err, want)
		}
	}
}

func TestFaultsInUnusedFieldsAreFound(t *testing.T) {
	d := NewDecoder(Only("a"))
	deep := func(n int) string { return `{"a":1,"b":` + strings.Repeat("[", n) + strings.Repeat("]", n) + "}" }
	for line, want := range map[string]string{
		`{"a":1,"b":tru}`:        "expected a value but found 't' at byte 12",
		`{"a":1,"b":01}`:         "expected ',' or '}'",
		`{"a":1,"b":1.}`:         "expected a digit",
		`{"a":1,"b":NaN}`:        "expected a value",
		`{"a":1,"b":"\x"}`:       "expected an escape",
		`{"a":1,"b":"\u12g4"}`:   "hexadecimal",
		"{\"a\":1,\"b\":\"\t\"}": "closing quote",
		`{"a":1,"b":[1,]}`:       "expected a value",
		`{"a":1,}`:               "field name",
		`{"a":1,"b":"cut`:        "the record ends",
		`{"a":1}{"a":2}`:         "the end of the record",
		`[{"a":1}]`:              "not an array",
		`7`:                      "'{'",
		deep(MaxDepth):           "limit of 128 levels",
	} {
		if r, err := decode(d, deep(MaxDepth-1)); err != nil || string(r.AppendJSON(nil)) != `{"a":1}` {
			t.Fatalf("a good record became %s, %v", r.AppendJSON(nil), err)
		}
		if _, err := decode(d, line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gave %v, want %q", line, err, want)
		}
	}
}

func TestKeys(t *testing.T) {
	// Each line is one key, in its stored spelling first.
	for _, equal := range [][]string{
		{`1`, `1.0`, `1e0`, `10e-1`},
		{`"1"`},
		{`0`, `-0`, `-0.0`, `0e5`},
		{`0.1`, `0.10`},
		{`9007199254740993`, `9007199254740993.0`},
		{`18446744073709551615`},
		{`null`},
		{`"<é\u2028\b"`, `"\u003c\u00e9\u2028\u0008"`},
		{`{"a":1,"b":[2]}`, `{"b":[2.0],"a":1}`},
	} {
		for _, text := range equal {
			key := KeyOf(parse(t, text))
			if string(key) != equal[0] || Compare(key.Values(1)[0], parse(t, text)) != 0 {
				t.Errorf("the key of %s is %s, want %s", text, key, equal[0])
			}
			keys := testenv.Must(codec.KeyFor[Key]())(t)
			if typed, err := codec.KeyFromJSON(keys.Info, string(key)); err != nil || string(typed) != string(keys.Append(nil, key)) {
				t.Errorf("the state tools look for the key %s as %q, %v", key, typed, err)
			}
		}
	}
	if key := KeyOf(OfString("a,b"), Value{}); key != `["a,b",null]` || len(key.Values(2)) != 2 || KeyOf() != "[]" {
		t.Errorf("a key of two values is %s", key)
	}
}

func TestNumbersCompareExactly(t *testing.T) {
	ascending := strings.Fields(`-1e999 -18446744073709551617 -18446744073709551616 -9223372036854775808 -1.5 0 0.5
		9007199254740992e0 9007199254740993 9223372036854775807 9223372036854775808 1e30 1e999`)
	for i, a := range ascending {
		for _, b := range ascending[i+1:] {
			if x, y := parse(t, a), parse(t, b); Compare(x, y) >= 0 || Compare(y, x) <= 0 || Compare(x, x) != 0 {
				t.Errorf("%s is not less than %s", a, b)
			}
		}
	}
}

func TestStoredForm(t *testing.T) {
	var b Builder
	r := b.With(OfFields(parse(t, `{"s":"é","i":-300,"w":1.0,"a":[1],"n":null,"b":true}`).Members()), []string{"f", "t", "d"},
		[]Value{ofFloat(0.5), OfTime(time.Unix(1, 0).UTC()), OfDuration(time.Microsecond)})
	const want = "bf617362c3a9616939012b6177d9010643312e306161d90106435b315d616ef66162f56166fb3fe0000000000000" +
		"6174c074313937302d30312d30315430303a30303a30315a6164d957441903e8ff"
	data := r.AppendCBOR(nil)
	if got := hex.EncodeToString(data); got != want || cbor.Wellformed(data) != nil {
		t.Fatalf("stored as %s, want %s", got, want)
	}
	var back Row
	if err := back.UnmarshalCBOR(data); err != nil || back != r || back.Get("t").Kind() != Time {
		t.Errorf("read back as %s, %v", back.AppendJSON(nil), err)
	}
}

func generic(data []byte) (v any) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	if err := d.Decode(&v); err != nil {
		return err
	}
	return v
}

// FuzzDecode holds the decoder to encoding/json, whatever record it has seen before.
func FuzzDecode(f *testing.F) {
	f.Add(`{"a":1,"b":"x"}`, `{"a":[1,{"c":-2.5e3}],"b":"\u00e9\n","a":null}`)
	f.Add(`{"a" :true}`, `{"a" : {"b\"":"]}"} }`)
	f.Fuzz(func(t *testing.T, before, line string) {
		if !utf8.ValidString(before) || !utf8.ValidString(line) || strings.Count(line, "[")+strings.Count(line, "{") > MaxDepth {
			return
		}
		want, isObject := generic([]byte(line)).(map[string]any)
		for _, selection := range []Selection{All(), Only("a")} {
			d := NewDecoder(selection)
			_, _ = decode(d, before)
			r, err := decode(d, line)
			if valid := isObject && json.Valid([]byte(line)); valid != (err == nil) {
				t.Fatalf("%q gave %v, but its validity is %v", line, err, valid)
			} else if !valid {
				continue
			}
			got := generic(r.AppendJSON(nil)).(map[string]any)
			if selection.all && !reflect.DeepEqual(got, want) || !reflect.DeepEqual(got["a"], want["a"]) {
				t.Fatalf("%q became %s", line, r.AppendJSON(nil))
			}
			var back Row
			if err := back.UnmarshalCBOR(r.AppendCBOR(nil)); err != nil || back != r {
				t.Fatalf("%q is not read back: %v", line, err)
			}
			if key := KeyOf(r.Object()); KeyOf(key.Values(1)...) != key {
				t.Fatalf("the key %s is not canonical", key)
			}
		}
	})
}

// FuzzUnmarshal checks that stored bytes are either refused or safe to use.
func FuzzUnmarshal(f *testing.F) {
	f.Add([]byte("\xbf\x61a\xd9\x01\x06\x43[1]\x61b\x39\x01\x2b\xff"))
	f.Add([]byte("\x82\x43\x02\x00x\xbf\x61t\xc0\x61x\x61d\xd9\x57\x44\x01\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var r Row
		if r.UnmarshalCBOR(data) != nil {
			return
		}
		for name, v := range r.Fields {
			if len(KeyOf(v, r.Get(name))) == 0 || Compare(v, v) != 0 {
				t.Fatalf("field %q is unusable", name)
			}
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	line := []byte(`{"time":"2020-01-02T03:04:05.678Z","channel":"#en.example","city":null,"comment":"a remark of a typical length, with é",` +
		`"countryCode":null,"countryName":null,"isAnonymous":false,"isMinor":false,"isNew":false,"isRobot":false,"isUnpatrolled":false,` +
		`"metroCode":null,"namespace":"Main","page":"Some page title","regionCode":null,"regionName":null,"user":"someone","delta":36,"added":36,"deleted":0}`)
	for name, selection := range map[string]Selection{"four": Only("time", "channel", "isRobot", "added"), "all": All()} {
		b.Run(name, func(b *testing.B) {
			d := NewDecoder(selection)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := d.Decode(line, connectors.Origin{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

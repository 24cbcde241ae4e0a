package row

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestRecordsOfAFewShapesAreReadAsOthersAre(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	shapes := []string{
		`{"a":%s,"b":{"c":%s,"x":%s}}`, `{"a": %s, "b": null, "x": [%s, %s]}`, ` {"b":{"x":%s,"c":%s},"a":%s} `,
		`{"a":%s,"a":%s,"b":%s}`, `{"b":{"c":%s},"b":{"x":%s},"\u0061":%s}`,
	}
	scalars := []string{
		`null`, `true`, `0`, `12`, `-3`, `1.50`, `1234567890123456789`, `""`, `"é,\"}"`, `"text"`, `{"c": [1]}`, `{}`,
		`01`, `1x`, `"open`, ``, `nul`, `1,"a":2`,
	}
	const valid = 12
	paths := [][]string{{"a"}, {"b", "c"}, {"a"}}
	for _, used := range [][]string{shapes[:1], shapes[:3], shapes} {
		decoder, values, fitted := NewDecoder(paths), make([]Value, len(paths)), 0
		for range 5000 {
			var parts [3]any
			for i := range parts {
				parts[i] = scalars[random.IntN(valid)]
			}
			if random.IntN(30) == 0 {
				parts[random.IntN(3)] = scalars[random.IntN(len(scalars))]
			}
			text := fmt.Sprintf(used[random.IntN(len(used))], parts[:]...)
			data, creditBefore := []byte(text), decoder.templates.credit
			err := decoder.Decode(data, values)
			if json.Valid(data) != (err == nil) {
				t.Fatalf("%s gives the error %v", text, err)
			}
			if err != nil {
				continue
			}
			clear(data)
			parsed, _ := ParseJSON(text)
			for i, path := range paths {
				if want := parsed.Reach(path); values[i] != want {
					t.Fatalf("%v of %s is %s, want %s", path, text, values[i].Describe(), want.Describe())
				}
			}
			b := parsed.Member("b")
			if isOther := !b.IsNull() && b.Kind() != Object; isOther != decoder.MetNonObject() {
				t.Fatalf("for %s, MetNonObject is %v", text, !isOther)
			}
			if decoder.templates.credit == min(creditBefore+1, maxCredit) {
				fitted++
			}
		}
		if len(used) < len(shapes) && fitted < 4000 {
			t.Errorf("only %d records of %d shapes fitted a template", fitted, len(used))
		}
	}
}

func TestTemplatesRestWhileNoRecordFitsOne(t *testing.T) {
	decoder, values := NewDecoder([][]string{{"a"}}), make([]Value, 1)
	for i := range 100 {
		if err := decoder.Decode(fmt.Appendf(nil, `{"%s":0,"a":%d}`, strings.Repeat("x", i), i), values); err != nil {
			t.Fatal(err)
		}
	}
	if values[0] != OfInt(99) || decoder.templates.resting == 0 {
		t.Errorf("the last value is %s, and templates rest for %d records", values[0].Describe(), decoder.templates.resting)
	}
}

package row

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// randomJSON writes few names, so that they repeat, with white space wherever it may stand.
func randomJSON(random *rand.Rand, depth int, object bool) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	space := func() string { return pick("", "", "", "", "", "", " ", "\n\t") }
	if !object && (depth == 0 || random.IntN(2) == 0) {
		return pick("null", "true", "false", "0", "-17", "1.50", "1e400", "123456789012345678901",
			`""`, `"a b"`, `"q\"\u00e9"`, `[1, {"a": 2}]`, "[]")
	}
	var members []string
	for range random.IntN(4) {
		name := pick(`"a"`, `"a"`, `"b"`, `"c"`, `"\u0061"`)
		members = append(members, space()+name+space()+":"+space()+randomJSON(random, depth-1, false)+space())
	}
	return "{" + strings.Join(members, ",") + space() + "}"
}

func TestADecoderFindsWhatReachDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	all := [][]string{{}, {"a"}, {"a"}, {"b"}, {"a", "a"}, {"a", "b"}, {"c", "a"}, {"a", "a", "b"}, {"x"}}
	for range 200 {
		paths := slices.DeleteFunc(slices.Clone(all), func([]string) bool { return random.IntN(2) == 0 })
		decoder, values := NewDecoder(paths), make([]Value, len(paths))
		for range 100 {
			text := randomJSON(random, 3, true)
			if random.IntN(5) == 0 {
				cut := random.IntN(len(text))
				text = text[:cut] + text[cut+1:]
			}
			data := []byte(text)
			err := decoder.Decode(data, values)
			if valid := json.Valid(data); valid != (err == nil) {
				t.Fatalf("%s gives the error %v", text, err)
			} else if !valid {
				continue
			}
			clear(data)
			parsed, _ := ParseJSON(text)
			record := OfFields(parsed.Members())
			for i, path := range paths {
				if got, want := values[i].AppendJSON(nil), record.Reach(path).AppendJSON(nil); string(got) != string(want) {
					t.Fatalf("%v of %s is %s, want %s", path, text, got, want)
				}
			}
		}
	}
}

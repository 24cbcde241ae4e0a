package row

import (
	"slices"
	"strings"
)

// Key is canonical JSON that is the same exactly for equal lists of values: one value
// alone, or else an array. Stored state depends on it.
type Key string

// JSONText has the state tools show a Key as the JSON that it is.
func (Key) JSONText() {}

// lineSeparators escapes what encoding/json does, so that a key typed into the state tools is found.
var lineSeparators = strings.NewReplacer("\u2028", `\u2028`, "\u2029", `\u2029`)

// KeyOf returns the key of a list of values.
func KeyOf(values ...Value) Key {
	var space [128]byte
	text := space[:0]
	if len(values) == 1 {
		text = values[0].AppendCanonical(text)
	} else {
		text = append(text, '[')
		for _, v := range values {
			text = append(v.AppendCanonical(text), ',')
		}
		text = closeWith(text, ']')
	}
	key := string(text)
	if strings.Contains(key, "\xe2\x80") {
		key = lineSeparators.Replace(key)
	}
	return Key(key)
}

// Values reverses [KeyOf] for a list of the given length.
func (k Key) Values(length int) []Value {
	if length == 1 {
		return []Value{ofJSON(string(k))}
	}
	return slices.Collect(ofJSON(string(k)).Elements())
}

package row

import (
	"slices"
	"strings"
)

// Key returns text that is the same exactly for equal lists of values. Stored state depends on it.
// It is a canonical JSON array, except that one value stands alone, and that
// text which could not be taken for JSON has no quotes.
func Key(values []Value) string {
	var space [128]byte
	if len(values) == 1 {
		if v := values[0]; (v.kind == String || v.kind == Time || v.kind == Duration) && isBare(v.Text()) {
			return v.Text()
		}
		return string(values[0].AppendCanonical(space[:0]))
	}
	key := append(space[:0], '[')
	for _, v := range values {
		key = append(v.AppendCanonical(key), ',')
	}
	return string(closeWith(key, ']'))
}

// KeyValues reverses [Key] for a list of the given length.
func KeyValues(key string, length int) []Value {
	switch {
	case length != 1:
		return slices.Collect(ofJSON(key).Elements())
	case isBare(key):
		return []Value{OfString(key)}
	}
	return []Value{ofJSON(key)}
}

func isBare(text string) bool {
	return text != "" && strings.IndexByte(`"[{-0123456789`, text[0]) < 0 && text != "null" && text != "true" && text != "false"
}

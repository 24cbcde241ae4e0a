package typed

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf "golang.org/x/text/encoding/unicode"

	"github.com/weirstream/weir/table/row"
)

// A charset turns text into bytes and back.
type charset struct {
	codec encoding.Encoding
	// last is the greatest character that it has. Those beyond become question marks.
	last rune
}

var charsets = map[string]charset{
	"UTF-8":      {utf.UTF8, unicode.MaxRune},
	"UTF8":       {utf.UTF8, unicode.MaxRune},
	"UTF-16":     {utf.UTF16(utf.BigEndian, utf.UseBOM), unicode.MaxRune},
	"UTF-16BE":   {utf.UTF16(utf.BigEndian, utf.IgnoreBOM), unicode.MaxRune},
	"UTF-16LE":   {utf.UTF16(utf.LittleEndian, utf.IgnoreBOM), unicode.MaxRune},
	"ISO-8859-1": {charmap.ISO8859_1, unicode.MaxLatin1},
	"US-ASCII":   {charmap.ISO8859_1, unicode.MaxASCII},
}

func charsetNamed(name string) (charset, error) {
	set, ok := charsets[strings.ToUpper(name)]
	if !ok {
		names := strings.Join(slices.Sorted(maps.Keys(charsets)), ", ")
		return set, fmt.Errorf("the character set %q is not one that Weir has: %s", row.Excerpt(name), names)
	}
	return set, nil
}

func (set charset) within(s string, replacement rune) string {
	return strings.Map(func(r rune) rune {
		if r > set.last {
			return replacement
		}
		return r
	}, s)
}

func (set charset) encode(v []row.Value) (row.Value, error) {
	data, err := set.codec.NewEncoder().String(set.within(v[0].Text(), '?'))
	return row.OfBytes(data), err
}

func (set charset) decode(v []row.Value) (row.Value, error) {
	s, err := set.codec.NewDecoder().String(v[0].Bytes())
	return row.OfString(set.within(s, unicode.ReplacementChar)), err
}

package row

import (
	"errors"
	"hash/maphash"
	"slices"
	"strings"
	"unsafe"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/codec"
)

// Decoder reads JSON objects in one pass. It checks all of a record, and keeps only the selected fields.
type Decoder struct {
	selected Selection
	builder  Builder
	// shape holds the fields of the last record. The next one usually has the same, which
	// spares scanning and looking up each name.
	shape  []shapeField
	names  []byte
	hashes []uint64
	seed   maphash.Seed
}

// shapeField locates a name in Decoder.names: from start as it was written with its colon,
// and from middle to end as CBOR, which is empty for a field that is not selected.
type shapeField struct {
	start, middle, end int
}

// NewDecoder returns a decoder that keeps the selected fields.
func NewDecoder(selected Selection) *Decoder {
	return &Decoder{selected: selected, seed: maphash.MakeSeed()}
}

// Decode reads one object from UTF-8, and keeps no reference to data. Where a name repeats, its last value counts.
func (d *Decoder) Decode(data []byte, origin connectors.Origin) (Row, error) {
	// The view saves copying the record. All that outlives this call is copied out of it.
	s := scanner{text: unsafe.String(unsafe.SliceData(data), len(data))}
	d.builder.Reset()
	i := s.space(0)
	if s.at(i) != '{' {
		return Row{}, notAnObject(&s, i)
	}
	i, reshaped := d.fields(&s, s.space(i+1))
	if i >= 0 && s.space(i) < len(s.text) {
		s.fail(s.space(i), "the end of the record")
	}
	if s.err != nil {
		d.shape = d.shape[:0]
		return Row{}, s.err
	}
	r := d.builder.Row(origin)
	if reshaped && d.mayRepeatName() {
		d.shape = d.shape[:0]
		r.body = OfFields(r.Fields).body
	}
	return r, nil
}

func notAnObject(s *scanner, i int) error {
	if s.at(i) == '[' {
		return errors.New("a record must be a JSON object, not an array")
	}
	s.fail(i, "'{' to start a record")
	return s.err
}

func (d *Decoder) fields(s *scanner, i int) (end int, reshaped bool) {
	if s.at(i) == '}' {
		return i + 1, false
	}
	for n, more := 0, true; more; n++ {
		if n >= len(d.shape) || !d.startsWith(s.text[i:], d.shape[n]) {
			if reshaped = true; !d.learn(s, i, n) {
				return -1, true
			}
		}
		field := &d.shape[n]
		start := i + field.middle - field.start
		s.escaped, s.spaced = false, false
		// Nulls, booleans and text are most values, and here cost no call to find out which.
		switch rest := s.text[start:]; {
		case len(rest) > 5 && (rest[:4] == "null" || rest[:4] == "true"):
			i = start + 4
		case len(rest) > 5 && rest[:5] == "false":
			i = start + 5
		case len(rest) > 5 && rest[0] == '"':
			i = s.string(start)
		default:
			start = s.space(start)
			i = s.value(start, 1)
		}
		if i < 0 {
			return -1, reshaped
		}
		if field.end > field.middle {
			d.builder.body = appendScanned(append(d.builder.body, d.names[field.middle:field.end]...), s, s.text[start:i])
		}
		if strings.HasPrefix(s.text[i:], `,"`) {
			i++
		} else {
			i, more = s.separator(i, '}')
		}
	}
	return i, reshaped
}

func (d *Decoder) startsWith(text string, field shapeField) bool {
	written := d.names[field.start:field.middle]
	return len(text) >= len(written) && text[:len(written)] == string(written)
}

// learn makes the name at i field n of the shape, and forgets those after it.
func (d *Decoder) learn(s *scanner, i, n int) bool {
	quoted, next := s.name(i)
	if next < 0 {
		return false
	}
	var field shapeField
	if n > 0 {
		field.start = d.shape[n-1].end
	}
	d.names = append(d.names[:field.start], s.text[i:next]...)
	field.middle = len(d.names)
	if name := unquote(quoted); d.selected.Has(name) {
		d.names = appendText(d.names, name)
	}
	field.end = len(d.names)
	d.shape = append(d.shape[:n], field)
	return true
}

func (d *Decoder) mayRepeatName() bool {
	d.hashes = d.hashes[:0]
	for _, field := range d.shape {
		if field.end > field.middle {
			d.hashes = append(d.hashes, maphash.Bytes(d.seed, d.names[field.middle:field.end]))
		}
	}
	count := len(d.hashes)
	slices.Sort(d.hashes)
	return len(slices.Compact(d.hashes)) < count
}

// appendScanned appends the value that s has just passed over.
func appendScanned(dst []byte, s *scanner, text string) []byte {
	switch text[0] {
	case '"':
		if s.escaped {
			return appendText(dst, unquote(text))
		}
		return appendText(dst, text[1:len(text)-1])
	case 'n':
		return append(dst, itemNull)
	case 't':
		return append(dst, itemTrue)
	case 'f':
		return append(dst, itemFalse)
	case '[', '{':
		if s.spaced {
			text = compact(text)
		}
	default:
		if n, ok := shortInt(text); ok {
			return codec.AppendInt(dst, n)
		}
	}
	return appendEmbedded(dst, text)
}

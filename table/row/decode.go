package row

import (
	"errors"
	"hash/maphash"
	"slices"
	"strings"
	"unsafe"

	"github.com/weirstream/weir/internal/codec"
)

// Decoder reads JSON objects in one pass. It checks all of a record, and keeps only the parts that it was asked for.
type Decoder struct {
	root level
	// values are those of the record at hand, which is number record. Those that need memory come last, from texts.
	values []Value
	record uint64
	found  []span
	texts  []byte
	// body is that of the whole record, if that is wanted.
	body   []byte
	hashes []uint64
	seed   maphash.Seed

	metNonObject bool
}

// A span locates a path's JSON in texts. It is empty where there is none, or the value has been set.
type span struct {
	start, end int
	// plain says that it is a string without escapes.
	plain bool
}

// NewDecoder returns a decoder of the values that the paths lead to. An empty path stands for the whole record.
func NewDecoder(paths [][]string) *Decoder {
	d := &Decoder{found: make([]span, len(paths)), seed: maphash.MakeSeed()}
	for i, path := range paths {
		l := &d.root
		for _, name := range path {
			if l.inner == nil {
				l.inner = map[string]*level{}
			}
			if l.inner[name] == nil {
				l.inner[name] = &level{}
			}
			l.passing = append(l.passing, i)
			l = l.inner[name]
		}
		l.ending = append(l.ending, i)
	}
	return d
}

// Decode reads one object from UTF-8 into a value for each path, and keeps no reference to data.
// A path that leads nowhere gives null. Where a name repeats, its last value counts.
func (d *Decoder) Decode(data []byte, values []Value) error {
	// The view saves copying the record. All that outlives this call is copied out of it.
	s := scanner{text: unsafe.String(unsafe.SliceData(data), len(data))}
	d.body, d.texts = d.body[:0], d.texts[:0]
	d.metNonObject = false
	d.values = values[:len(d.found)]
	d.record++
	clear(d.values)
	clear(d.found)
	i := s.space(0)
	if s.at(i) != '{' {
		return notAnObject(&s, i)
	}
	i, reshaped := d.object(&s, &d.root, i, 1)
	if i >= 0 && s.space(i) < len(s.text) {
		s.fail(s.space(i), "the end of the record")
	}
	if s.err != nil {
		d.root.shape = d.root.shape[:0]
		return s.err
	}
	record := d.copyOut(values)
	if len(d.root.ending) > 0 && reshaped && d.mayRepeatName() {
		d.root.shape = d.root.shape[:0]
		record = OfFields(record.Members())
	}
	for _, column := range d.root.ending {
		values[column] = record
	}
	return nil
}

// MetNonObject reports whether a path led through a value of the last record that was neither an object nor null.
func (d *Decoder) MetNonObject() bool { return d.metNonObject }

// copyOut makes the values of what was found, which all share one allocation with the record that it returns.
func (d *Decoder) copyOut(values []Value) (record Value) {
	var all string
	if len(d.body) == 0 {
		all = string(d.texts) // much cheaper than joining
	} else {
		all = string(d.texts) + string(d.body)
	}
	for column, at := range d.found {
		if at.plain {
			values[column] = OfString(all[at.start+1 : at.end-1])
		} else if at.end > at.start {
			values[column] = ofJSON(all[at.start:at.end])
		}
	}
	d.values = nil
	return Value{kind: Object, extra: packedItems, text: all[len(d.texts):]}
}

func notAnObject(s *scanner, i int) error {
	if s.at(i) == '[' {
		return errors.New("a record must be a JSON object, not an array")
	}
	s.fail(i, "'{' to start a record")
	return s.err
}

// object scans the object at i, and leaves s.spaced set if it has any white space.
func (d *Decoder) object(s *scanner, l *level, i, depth int) (end int, reshaped bool) {
	i = s.space(i + 1)
	if s.at(i) == '}' {
		return i + 1, false
	}
	spaced := false
	for n, more := 0, true; more; n++ {
		spaced = spaced || s.spaced
		if n >= len(l.shape) || !l.startsWith(s.text[i:], &l.shape[n]) {
			reshaped = true
			if !l.learn(s, i, n, depth == 1 && len(l.ending) > 0) {
				return -1, true
			}
		}
		field := &l.shape[n]
		start := i + field.middle - field.start
		if s.at(start) <= ' ' {
			start, spaced = s.space(start), true
		}
		spaced = spaced || field.spaced
		s.escaped, s.spaced = false, false
		if field.level != nil {
			d.enter(field.level)
		}
		// These are most values, and here cost no call to find out which.
		switch rest := s.text[start:]; {
		case len(rest) > 5 && rest[0] == '"':
			if i = plainEnd(s.text, start+1) + 1; s.at(i-1) != '"' {
				i = s.string(start)
			}
		case len(rest) > 0 && rest[0]-'1' <= 8:
			if i = digitsEnd(s.text, start); s.at(i) != ',' && s.at(i) != '}' {
				i = s.value(start, depth)
			}
		case len(rest) > 5 && (rest[:4] == "null" || rest[:4] == "true"):
			i = start + 4
		case len(rest) > 5 && rest[:5] == "false":
			i = start + 5
		case field.level != nil && field.level.inner != nil && s.at(start) == '{' && depth < MaxDepth:
			i, _ = d.object(s, field.level, start, depth+1)
		default:
			i = s.value(start, depth)
		}
		if i < 0 {
			return -1, reshaped
		}
		if field.end > field.middle || field.level != nil {
			d.keep(s, l, field, s.text[start:i])
		}
		if strings.HasPrefix(s.text[i:], `,"`) {
			i++
		} else {
			i, more = s.separator(i, '}')
		}
	}
	s.spaced = s.spaced || spaced
	return i, reshaped
}

// keep takes what is wanted of the value that s has just passed over.
func (d *Decoder) keep(s *scanner, l *level, field *shapeField, text string) {
	inRecord := field.end > field.middle
	if s.spaced && (inRecord || len(field.level.ending) > 0) {
		text = compact(text)
	}
	if inRecord {
		d.body = appendScanned(append(d.body, l.names[field.middle:field.end]...), text, s.escaped)
	}
	if field.level == nil {
		return
	}
	isNull := text[0] == 'n'
	if field.level.inner != nil && text[0] != '{' && !isNull {
		d.metNonObject = true
	}
	if ending := field.level.ending; len(ending) > 0 && !isNull {
		d.set(ending, text, s.escaped)
	}
}

func (d *Decoder) set(columns []int, text string, escaped bool) {
	if text[0] != '"' {
		if n, ok := shortInt(text); ok {
			for _, column := range columns {
				d.values[column] = OfInt(n)
			}
			return
		}
	}
	d.texts = append(d.texts, text...)
	for _, column := range columns {
		d.found[column] = span{len(d.texts) - len(text), len(d.texts), text[0] == '"' && !escaped}
	}
}

// enter notes that the record has a value at a level.
func (d *Decoder) enter(l *level) {
	if l.seenIn == d.record {
		d.forget(l)
	}
	l.seenIn = d.record
}

// forget drops what was found in an earlier field of the same name.
func (d *Decoder) forget(l *level) {
	for _, column := range slices.Concat(l.ending, l.passing) {
		d.values[column], d.found[column] = Value{}, span{}
	}
}

func (d *Decoder) mayRepeatName() bool {
	d.hashes = d.hashes[:0]
	for _, field := range d.root.shape {
		d.hashes = append(d.hashes, maphash.Bytes(d.seed, d.root.names[field.middle:field.end]))
	}
	slices.Sort(d.hashes)
	return len(slices.Compact(d.hashes)) < len(d.root.shape)
}

// appendScanned appends a value's compact JSON as CBOR.
func appendScanned(dst []byte, text string, escaped bool) []byte {
	switch text[0] {
	case '"':
		if escaped {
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
	default:
		if n, ok := shortInt(text); ok {
			return codec.AppendInt(dst, n)
		}
	}
	return appendEmbedded(dst, text)
}

package row

import (
	"errors"
	"hash/maphash"
	"slices"
	"unsafe"

	"github.com/weirstream/weir/internal/codec"
)

// Decoder reads JSON objects in one pass. It checks all of a record, and keeps only the parts that it was asked for.
type Decoder struct {
	root level
	// paths counts them. values has theirs for the record at hand, which is number record.
	paths  int
	values []Value
	record uint64
	// body is that of the whole record, if that is wanted.
	body   []byte
	hashes []uint64
	seed   maphash.Seed

	metNonObject, metRepeat bool
	// templates is nil if a path leads to something that another leads into, or to the whole record.
	templates *templates
}

// NewDecoder returns a decoder of the values that the paths lead to. An empty path stands for the whole record.
func NewDecoder(paths [][]string) *Decoder {
	d := &Decoder{paths: len(paths), seed: maphash.MakeSeed()}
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
	if len(d.root.ending) == 0 && d.root.endsOnlyInLeaves() {
		d.templates = &templates{}
	}
	return d
}

// Decode reads one object from UTF-8 into a value for each path, and keeps no reference to data.
// A path that leads nowhere gives null. Where a name repeats, its last value counts.
func (d *Decoder) Decode(data []byte, values []Value) error {
	err := d.View(data, values)
	DetachAll(values[:d.paths])
	return err
}

// View is [Decoder.Decode] without the copying. Its values refer to data and to the decoder,
// so they must go through [DetachAll] before either changes.
func (d *Decoder) View(data []byte, values []Value) error {
	s := scanner{text: viewOf(data)}
	d.body, d.metNonObject, d.metRepeat = d.body[:0], false, false
	d.record++
	values = values[:d.paths]
	clear(values)
	if d.templates != nil && d.templates.read(s.text, values) {
		return nil
	}

	i := s.space(0)
	if s.at(i) != '{' {
		return notAnObject(&s, i)
	}
	d.values = values
	i, reshaped := d.object(&s, &d.root, i, 1)
	d.values = nil
	if i >= 0 && s.space(i) < len(s.text) {
		s.fail(s.space(i), "the end of the record")
	}
	if s.err != nil {
		d.root.shape = d.root.shape[:0]
		clear(values)
		return s.err
	}
	if d.templates != nil && !d.metNonObject && !d.metRepeat {
		d.templates.finish(s.text)
	}
	record := Value{kind: Object, extra: packedItems, text: viewOf(d.body)}
	if len(d.root.ending) > 0 && reshaped && d.mayRepeatName() {
		d.root.shape = d.root.shape[:0]
		record = OfFields(record.Members())
	}
	for _, column := range d.root.ending {
		values[column] = record
	}
	return nil
}

func viewOf(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// MetNonObject reports whether a path led through a value of the last record that was neither an object nor null.
func (d *Decoder) MetNonObject() bool { return d.metNonObject }

func notAnObject(s *scanner, i int) error {
	if s.at(i) == '[' {
		return errors.New("a record must be a JSON object, not an array")
	}
	s.fail(i, "'{' to start a record")
	return s.err
}

// object scans the object at i, and reports whether its fields differ from those of the last at its level.
func (d *Decoder) object(s *scanner, l *level, i, depth int) (end int, reshaped bool) {
	text := s.text
	i = s.space(i + 1)
	if s.at(i) == '}' {
		return i + 1, false
	}
	for n, more := 0, true; more; n++ {
		if n >= len(l.shape) || !l.startsWith(text[i:], &l.shape[n]) {
			reshaped = true
			if !l.learn(s, i, n, depth == 1 && len(l.ending) > 0) {
				return -1, true
			}
		}
		field := &l.shape[n]
		if field.spaced {
			s.spaces++
		}
		start := i + field.middle - field.start
		if s.at(start) <= ' ' {
			start = s.space(start)
		}
		var v Value
		v, i = plainScalar(text, start)
		switch {
		case i == 0:
			i = d.anyValue(s, l, field, start, depth)
		case field.column >= 0:
			d.values[field.column] = v
		case field.level != nil || field.isInRecord():
			d.enter(field.level)
			d.keep(l, field, text[start:i], false)
		}
		if i < 0 {
			return -1, reshaped
		}
		if d.templates != nil && d.templates.drafting && !field.hasPathsInside() {
			d.templates.cut(text, start, i, depth, field.columns())
		}
		if i+1 < len(text) && text[i:i+2] == `,"` {
			i++
		} else {
			i, more = s.separator(i, '}')
		}
	}
	return i, reshaped
}

// anyValue scans a field's value, whatever that is, and takes what is wanted of it.
func (d *Decoder) anyValue(s *scanner, l *level, field *shapeField, start, depth int) (end int) {
	d.enter(field.level)
	s.escaped = false
	spaces := s.spaces
	if field.hasPathsInside() && s.at(start) == '{' && depth < MaxDepth {
		end, _ = d.object(s, field.level, start, depth+1)
	} else {
		end = s.value(start, depth)
	}
	if end < 0 {
		return end
	}
	text := s.text[start:end]
	isWantedWhole := field.isInRecord() || len(field.columns()) > 0
	if isWantedWhole && s.spaces > spaces {
		text = compact(text)
	}
	d.keep(l, field, text, s.escaped)
	return end
}

// keep takes what is wanted of a field's value.
func (d *Decoder) keep(l *level, field *shapeField, text string, escaped bool) {
	if field.isInRecord() {
		d.body = appendScanned(append(d.body, l.names[field.middle:field.end]...), text, escaped)
	}
	if field.hasPathsInside() && text[0] != '{' && text[0] != 'n' {
		d.metNonObject = true
	}
	for _, column := range field.columns() {
		d.values[column] = ofJSON(text)
	}
}

// enter notes that the record has a value at a level, which may be nil. It drops what was found
// inside an earlier field of the same name.
func (d *Decoder) enter(l *level) {
	if l == nil {
		return
	}
	if l.seenIn == d.record {
		d.metRepeat = true
		for _, column := range l.passing {
			d.values[column] = Value{}
		}
	}
	l.seenIn = d.record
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

package row

import (
	"iter"
	"slices"
)

// An array or object that was read, or that a YAML expression made, holds compact JSON.
// One that is packed holds CBOR items, so its parts keep their kinds and are found without parsing.

func (v Value) isNested() bool { return v.kind == Array || v.kind == Object || v.kind == Map }

// OfArray returns a JSON array of the elements, in which times and the like become text.
func OfArray(elements []Value) Value {
	text := []byte{'['}
	for _, element := range elements {
		text = append(element.AppendJSON(text), ',')
	}
	return Value{kind: Array, text: string(closeWith(text, ']'))}
}

// OfList returns an array whose elements keep their kinds.
func OfList(elements []Value) Value { return Pack(elements...).List() }

// OfMap returns a map of keys and values that alternate. No key may repeat.
func OfMap(pairs []Value) Value { return Value{kind: Map, extra: packedItems, text: packItems(pairs)} }

// Elements yields an array's elements, and nothing for any other value.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		switch {
		case v.kind != Array:
		case v.isPacked():
			eachItem(v.text, yield)
		default:
			v.jsonElements(yield)
		}
	}
}

// Entries yields a map's keys and values in order, and nothing for any other value.
func (v Value) Entries() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for rest := v.text; v.kind == Map && rest != ""; {
			var key, item string
			key, rest = cutItem(rest)
			item, rest = cutItem(rest)
			if !yield(ofItem(key), ofItem(item)) {
				return
			}
		}
	}
}

// Members yields the fields of an object, or the entries of a map under their keys' text, and nothing for any other value.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		switch {
		case v.kind == Map:
			v.Entries()(func(key, value Value) bool { return yield(key.Text(), value) })
		case v.kind != Object:
		case v.isPacked():
			v.packedMembers(func(name, item string) bool { return yield(name, ofItem(item)) })
		default:
			v.jsonMembers(func(name, text string) bool { return yield(name, ofJSON(text)) })
		}
	}
}

// Member returns an object's field. It is null when there is no such field, or v is no object.
func (v Value) Member(name string) Value {
	member, _ := v.Lookup(name)
	return member
}

// Lookup is like [Value.Member], and also reports whether the field is there.
func (v Value) Lookup(name string) (member Value, found bool) {
	switch {
	case v.kind == Map:
		for key, value := range v.Entries() {
			if key.Text() == name {
				return value, true
			}
		}
	case v.kind != Object:
	case v.isPacked():
		for candidate, item := range v.packedMembers {
			if candidate == name {
				return ofItem(item), true
			}
		}
	default:
		last := "null" // JSON may repeat a name.
		for candidate, text := range v.jsonMembers {
			if candidate == name {
				last, found = text, true
			}
		}
		member = ofJSON(last)
	}
	return member, found
}

// Reach follows the names into nested objects.
func (v Value) Reach(path []string) Value {
	for _, name := range path {
		v = v.Member(name)
	}
	return v
}

func (v Value) packedMembers(yield func(name, item string) bool) {
	for rest := v.text; rest != ""; {
		var name, item string
		name, item, rest = cutField(rest)
		if !yield(name, item) {
			return
		}
	}
}

// AsJSON returns v as it would be after being written as JSON and read again, in which a time is text.
func (v Value) AsJSON() Value { return ofJSON(string(v.AppendJSON(nil))) }

// Builder makes records, which are packed objects. It reuses its memory from one to the next.
type Builder struct {
	body []byte
}

// Add appends a field. No other field of the record may have that name.
func (b *Builder) Add(name string, v Value) {
	b.body = v.appendCBOR(appendText(b.body, name))
}

// Reset forgets the fields added so far.
func (b *Builder) Reset() { b.body = reused(b.body) }

// reused empties a buffer, and lets it go if a large record has made it large.
func reused(buffer []byte) []byte {
	const mostKept = 256 << 10
	if cap(buffer) > mostKept {
		return nil
	}
	return buffer[:0]
}

// Record returns the fields added so far, and starts the next record.
func (b *Builder) Record() Value {
	record := Value{kind: Object, extra: packedItems, text: string(b.body)}
	b.Reset()
	return record
}

// Of returns a record with those names, which all differ, and their values.
func (b *Builder) Of(names []string, values []Value) Value {
	for i, name := range names {
		b.Add(name, values[i])
	}
	return b.Record()
}

// With returns an object with each name set to its value. A field that it has keeps its place, and the others follow.
func (b *Builder) With(object Value, names []string, values []Value) Value {
	var space [32]bool
	placed := append(space[:0], make([]bool, len(names))...)
	for name, item := range object.asRecord().packedMembers {
		if i := slices.Index(names, name); i >= 0 {
			b.Add(name, values[i])
			placed[i] = true
		} else {
			b.body = append(appendText(b.body, name), item...)
		}
	}
	for i, name := range names {
		if !placed[i] {
			b.Add(name, values[i])
		}
	}
	return b.Record()
}

// Without returns an object without the named fields.
func (b *Builder) Without(object Value, names []string) Value {
	for name, item := range object.asRecord().packedMembers {
		if !slices.Contains(names, name) {
			b.body = append(appendText(b.body, name), item...)
		}
	}
	return b.Record()
}

func (v Value) asRecord() Value {
	if v.kind == Object && v.isPacked() {
		return v
	}
	return OfFields(v.Members())
}

// OfFields returns a record of the given fields. Where a name repeats, it keeps its first place and its last value.
func OfFields(fields iter.Seq2[string, Value]) Value {
	var names []string
	values := map[string]Value{}
	for name, v := range fields {
		if _, seen := values[name]; !seen {
			names = append(names, name)
		}
		values[name] = v
	}
	var b Builder
	for _, name := range names {
		b.Add(name, values[name])
	}
	return b.Record()
}

package row

import (
	"bytes"
	"slices"
	"strings"

	"github.com/weirstream/weir/connectors"
)

// Row is a record: named values in order. The zero Row has none.
type Row struct {
	// body is the pairs of a CBOR map, so that a row is one allocation and is stored as it is.
	body string
	// Origin says where the row was read. It is zero for a row that a step made.
	Origin connectors.Origin
	// Time and Message take what a source's reader learnt to the steps fused with that source. They are not stored.
	Time    int64
	Message *Message
}

// Message identifies a row of a table that is kept in a compacted topic.
type Message struct {
	Key       string
	Tombstone bool
}

// Bare returns the row's fields alone, which is what state keeps.
func (r Row) Bare() Row { return Row{body: r.body} }

// CompareBytes orders rows by their JSON.
func CompareBytes(a, b Row) int {
	if a.body == b.body {
		return 0
	}
	return bytes.Compare(a.AppendJSON(nil), b.AppendJSON(nil))
}

// Immutable tells the codec that a Row needs no copying.
func (Row) Immutable() {}

// HeapSize returns the bytes that r refers to.
func (r Row) HeapSize() int { return len(r.body) }

// Get returns a field's value, and null if there is no such field.
func (r Row) Get(name string) Value {
	v, _ := r.Lookup(name)
	return v
}

// Lookup returns a field's value, and whether the row has that field.
func (r Row) Lookup(name string) (Value, bool) {
	for rest := r.body; rest != ""; {
		var candidate, item string
		if candidate, item, rest = cutField(rest); candidate == name {
			return ofItem(item), true
		}
	}
	return Value{}, false
}

// Reach returns the field of that very name if there is one, and otherwise follows the dots in path into objects.
func (r Row) Reach(path string) (Value, bool) {
	v, found := r.Lookup(path)
	name, rest, dotted := strings.Cut(path, ".")
	if found || !dotted {
		return v, found
	}
	v, found = r.Lookup(name)
	for name := range strings.SplitSeq(rest, ".") {
		v = v.Member(name)
	}
	return v, found
}

// Fields yields the fields in order.
func (r Row) Fields(yield func(name string, v Value) bool) {
	for rest := r.body; rest != ""; {
		var name, item string
		if name, item, rest = cutField(rest); !yield(name, ofItem(item)) {
			return
		}
	}
}

// AppendJSON appends the row as a compact JSON object.
func (r Row) AppendJSON(dst []byte) []byte {
	dst = append(dst, '{')
	for rest := r.body; rest != ""; {
		var name, item string
		name, item, rest = cutField(rest)
		dst = append(appendQuoted(dst, name), ':')
		if text, ok := embeddedJSON(item); ok {
			dst = append(dst, text...)
		} else {
			dst = ofItem(item).AppendJSON(dst)
		}
		dst = append(dst, ',')
	}
	return closeWith(dst, '}')
}

// Object returns the row as a value.
func (r Row) Object() Value {
	return Value{kind: Object, text: string(r.AppendJSON(make([]byte, 0, 2*len(r.body))))}
}

// Builder makes rows. It reuses its memory from one to the next.
type Builder struct {
	body []byte
}

// Add appends a field. No other field of the row may have that name.
func (b *Builder) Add(name string, v Value) {
	b.body = v.appendCBOR(appendText(b.body, name))
}

// Reset forgets the fields added so far.
func (b *Builder) Reset() { b.body = b.body[:0] }

// Row returns the fields added so far as a row, and starts the next one.
func (b *Builder) Row(origin connectors.Origin) Row {
	r := Row{body: string(b.body), Origin: origin}
	b.Reset()
	return r
}

// With returns r with each name set to its value. A field that r has keeps its place, and the others follow.
func (b *Builder) With(r Row, names []string, values []Value) Row {
	var space [32]bool
	placed := append(space[:0], make([]bool, len(names))...)
	for rest := r.body; rest != ""; {
		name, _, next := cutField(rest)
		if i := slices.Index(names, name); i >= 0 {
			b.Add(name, values[i])
			placed[i] = true
		} else {
			b.body = append(b.body, rest[:len(rest)-len(next)]...)
		}
		rest = next
	}
	for i, name := range names {
		if !placed[i] {
			b.Add(name, values[i])
		}
	}
	return b.Row(r.Origin)
}

// Without returns r without the named fields.
func (b *Builder) Without(r Row, names []string) Row {
	for rest := r.body; rest != ""; {
		name, _, next := cutField(rest)
		if !slices.Contains(names, name) {
			b.body = append(b.body, rest[:len(rest)-len(next)]...)
		}
		rest = next
	}
	return b.Row(r.Origin)
}

// OfFields returns a row of the given fields. Where a name repeats, it keeps its first place and its last value.
func OfFields(fields func(yield func(string, Value) bool)) Row {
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
	return b.Row(connectors.Origin{})
}

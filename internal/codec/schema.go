package codec

import (
	"fmt"
	"slices"
)

// kind is how a type is stored.
type kind uint8

const (
	kindBool kind = iota
	kindInt8
	kindInt16
	kindInt32
	kindInt64
	kindUint8
	kindUint16
	kindUint32
	kindUint64
	kindFloat32
	kindFloat64
	kindString
	kindBytes
	kindByteArray
	kindTime
	kindBigInt
	kindBinary // the type's own MarshalBinary
	kindCBOR   // the type's own MarshalCBOR
	kindStruct
	kindTuple // a struct whose fields go by position
	kindSlice
	kindArray
	kindMap
	kindPointer
)

var kindNames = []string{
	"bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64",
	"string", "bytes", "bytearray", "time", "bigint", "binary", "cbor", "struct", "tuple", "slice", "array", "map", "pointer",
}

func (k kind) String() string { return kindNames[k] }

func (k kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

func (k *kind) UnmarshalText(text []byte) error {
	i := slices.Index(kindNames, string(text))
	if i < 0 {
		return fmt.Errorf("the type %q is unknown to this version of Weir", text)
	}
	*k = kind(i)
	return nil
}

func (k kind) signed() bool  { return kindInt8 <= k && k <= kindInt64 }
func (k kind) integer() bool { return kindInt8 <= k && k <= kindUint64 }

// magnitudeBits is the width of an integer kind without its sign.
func (k kind) magnitudeBits() int {
	if k.signed() {
		return 8<<(k-kindInt8) - 1
	}
	return 8 << (k - kindUint8)
}

// A schema lists a type, and after it the types that it is made of. They refer to each other
// by index, so recursive types need nothing special.
type schema []shape

type shape struct {
	Kind kind `json:"kind"`
	// JSON marks a string or bytes that hold JSON text.
	JSON   bool         `json:"json,omitempty"`
	Len    int          `json:"len,omitempty"`
	Key    int          `json:"key,omitempty"`
	Elem   int          `json:"elem,omitempty"`
	Fields []shapeField `json:"fields,omitempty"`
}

type shapeField struct {
	Name string `json:"name"`
	// Number marks a name that is stored as an integer.
	Number bool `json:"number,omitempty"`
	Type   int  `json:"type"`
}

// field finds the field that is stored under a name.
func (s *shape) field(name string, number bool) (shapeField, bool) {
	for _, f := range s.Fields {
		if f.Name == name && f.Number == number {
			return f, true
		}
	}
	return shapeField{}, false
}

func describe(encoding string, root *plan) Info {
	var all schema
	index := map[*plan]int{}
	var add func(*plan) int
	add = func(p *plan) int {
		if i, ok := index[p]; ok || p == nil {
			return i
		}
		i := len(all)
		index[p] = i
		all = append(all, shape{})
		s := shape{Kind: p.kind, JSON: p.json, Len: p.len, Key: add(p.key), Elem: add(p.elem)}
		for _, f := range p.fields {
			s.Fields = append(s.Fields, shapeField{Name: f.name, Number: f.number, Type: add(f.plan)})
		}
		all[i] = s
		return i
	}
	add(root)
	return Info{Codec: encoding, Type: root.typ.String(), Schema: all}
}

// check vets an Info that came from storage, so that walking its schema is safe.
func (i Info) check(encoding string) error {
	if i.Codec != encoding {
		return fmt.Errorf("%s is stored as %q, where this version of Weir reads %q", i.Type, i.Codec, encoding)
	}
	outside := func(index int) bool { return index < 0 || index >= len(i.Schema) }
	damaged := func(s shape) bool {
		return s.Len < 0 || outside(s.Key) || outside(s.Elem) ||
			slices.ContainsFunc(s.Fields, func(f shapeField) bool { return outside(f.Type) })
	}
	if len(i.Schema) == 0 || slices.ContainsFunc(i.Schema, damaged) {
		return fmt.Errorf("the stored description of %s is damaged", i.Type)
	}
	return nil
}

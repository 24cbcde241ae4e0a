// Package codec turns values and keys into bytes, and describes their types so that
// stored state can be checked and read without the job's code.
//
// Values are CBOR (RFC 8949) with struct fields by name. A value comes back exactly as it
// went in, or its type is refused beforehand. Keys have an ordered encoding of their own.
// Both are stored formats and must never change.
//
// Nexmark's q19 in Go takes 70% more CPU time if DmitriyVTitov/size estimates sizes, 15% more if fxamacker/cbor
// stores values, and 10% more if huandu/go-clone copies them. But fxamacker/cbor cannot read the stored times,
// loses a pointer to nil and shows no value by its schema, and go-clone ignores Clone methods.
//
// Everything here is safe for concurrent use.
package codec

// Info describes how values or keys of one type are stored.
type Info struct {
	// Codec names the encoding.
	Codec string `json:"codec"`
	// Type is the Go type's name, for people. Renaming a type changes nothing.
	Type string `json:"type"`
	// Schema is the type's structure.
	Schema schema `json:"schema,omitempty"`
}

const (
	valueEncoding = "cbor"
	keyEncoding   = "ordered"
)

// Codec stores values of one type. It is safe for concurrent use.
//
// Clone and HeapSize panic with an error on a value that Append would refuse, such as a cycle.
type Codec[T any] struct {
	Info   Info
	Append func(dst []byte, v *T) ([]byte, error)
	// Decode overwrites *v, and keeps no reference to src.
	Decode func(src []byte, v *T) error
	// Clone copies everything that could be changed in place. It is nil when T holds nothing of that kind.
	Clone func(v T) T
	// HeapSize estimates the bytes that v refers to, beyond its own.
	HeapSize func(v *T) int
}

// Key gives keys their canonical bytes: equal keys have equal bytes, no key's bytes start
// with another's, and bytes sort as the keys do. It is safe for concurrent use.
type Key[K any] struct {
	Info   Info
	Append func(dst []byte, k K) []byte
	// Decode takes the bytes of exactly one key; [KeyJSON] finds where one ends.
	Decode func(src []byte) (K, error)
}

// Package codec turns values and keys into bytes, and describes their types so that
// stored state can be checked and read without the job's code.
package codec

// Info describes how values or keys of one type are stored.
type Info struct {
	// Codec names the encoding.
	Codec string `json:"codec"`
	// Type is the Go type's name, for people. Renaming a type changes nothing.
	Type string `json:"type"`
}

// Codec stores values of one type. It is safe for concurrent use.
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
	Decode func(src []byte) (K, error)
}

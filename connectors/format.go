package connectors

// A Format turns values into the bytes of a message's key or value, and back. The packages avro and protobuf each
// have one. It is safe for concurrent use, and may also be a stream.Validator.
type Format[T any] interface {
	// Decode keeps no reference to data. An error that is marked by stream.Retryable is not the fault of data.
	Decode(data []byte) (T, error)
	// Encode returns bytes that the caller may keep.
	Encode(v T, to Destination) ([]byte, error)
}

// A Destination says where bytes are written, from which a schema registry's subject gets its name.
type Destination struct {
	Topic string
	// Key says that the bytes are a message's key, and not its value.
	Key bool
}

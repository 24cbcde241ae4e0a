// Package framing reads and writes what Confluent's serializers put before a message: a zero byte and the id of its
// schema, and for Protobuf also which of the schema's messages it is. It is safe for concurrent use.
package framing

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
)

const size = 5

// Append appends the frame of a schema.
func Append(dst []byte, id int) []byte {
	return binary.BigEndian.AppendUint32(append(dst, 0), uint32(id))
}

// Cut returns the id of a message's schema, and what follows it.
func Cut(data []byte) (id int, rest []byte, err error) {
	switch {
	case isFramed(data):
		return int(binary.BigEndian.Uint32(data[1:])), data[size:], nil
	case len(data) > 0 && data[0] == '{':
		return 0, nil, errors.New("the message does not start with a schema's id, and looks like JSON; read it as that")
	}
	return 0, nil, errors.New("the message does not start with a zero byte and a schema's id, as Confluent frames it; " +
		"if it was written without a registry, give its schema in place of one")
}

// NotJSON returns what is wrong with reading a message as JSON if it has a frame, and otherwise nil.
func NotJSON(data []byte) error {
	if !isFramed(data) {
		return nil
	}
	id, _, _ := Cut(data)
	return fmt.Errorf("the message is not JSON: it starts with the schema id %d, as Confluent frames Avro and Protobuf; "+
		"read it in that format, with its schema registry", id)
}

// Hint returns what to add to the error of a format that expects no frame, for a message that may have one.
func Hint(data []byte) string {
	if !isFramed(data) {
		return ""
	}
	return "; the message may start with a schema's id, as Confluent frames it, and then needs its schema registry"
}

func isFramed(data []byte) bool { return len(data) >= size && data[0] == 0 }

// AppendMessage appends the position of a Protobuf message in its file, and in each message around it.
func AppendMessage(dst []byte, message protoreflect.Descriptor) []byte {
	var indexes []int
	for d := message; d.Parent() != nil; d = d.Parent() {
		indexes = append(indexes, d.Index())
	}
	if len(indexes) == 1 && indexes[0] == 0 {
		return append(dst, 0)
	}
	dst = binary.AppendVarint(dst, int64(len(indexes)))
	for _, index := range slices.Backward(indexes) {
		dst = binary.AppendVarint(dst, int64(index))
	}
	return dst
}

var errIndexes = errors.New("the schema's id is not followed by the position of a Protobuf message; is it Avro?")

// CutIndexes reads what [AppendMessage] wrote, and appends the positions to dst.
func CutIndexes(dst []int, data []byte) (indexes []int, rest []byte, err error) {
	count, n := binary.Varint(data)
	if n <= 0 || count < 0 {
		return nil, nil, errIndexes
	}
	data = data[n:]
	if count == 0 {
		return append(dst, 0), data, nil
	}
	for range count {
		index, n := binary.Varint(data)
		if n <= 0 || index < 0 {
			return nil, nil, errIndexes
		}
		dst, data = append(dst, int(index)), data[n:]
	}
	return dst, data, nil
}

package operator

import "encoding/binary"

// AppendPosition appends bytes that sort by file or partition, and then as its records do. It reads an origin's
// binary form, since only that is the same in every process: a number, the start of a piece, and a name.
func AppendPosition(dst, origin []byte) []byte {
	if len(origin) == 0 {
		return append(dst, 0)
	}
	number, first := binary.Varint(origin)
	start, second := binary.Varint(origin[first:])
	dst = append(append(dst, origin[first+second:]...), 0)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(start)), uint64(number))
}

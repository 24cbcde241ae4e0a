package row

import (
	"iter"
	"strings"
)

// OfLargeArray is [OfArray] for elements that should not all be in memory beside the result.
// It goes through them twice, and allocates the result once.
func OfLargeArray(elements iter.Seq[Value]) Value {
	return Value{kind: Array, text: joinTwice(elements, Value.AppendJSON, "[", ",", "]")}
}

// OfLargeList is to [OfList] as [OfLargeArray] is to OfArray.
func OfLargeList(elements iter.Seq[Value]) Value {
	return Value{kind: Array, extra: packedItems, text: joinTwice(elements, Value.appendCBOR, "", "", "")}
}

func joinTwice(elements iter.Seq[Value], encode func(Value, []byte) []byte, opening, between, closing string) string {
	var scratch []byte
	size := len(opening) + len(closing)
	for element := range elements {
		scratch = encode(element, scratch[:0])
		size += len(scratch) + len(between)
	}
	var text strings.Builder
	text.Grow(size)
	text.WriteString(opening)
	separator := ""
	for element := range elements {
		scratch = encode(element, append(scratch[:0], separator...))
		text.Write(scratch)
		separator = between
	}
	text.WriteString(closing)
	return text.String()
}

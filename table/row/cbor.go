package row

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/codec"
)

// The part of CBOR (RFC 8949) that values are made of. Stored state depends on it.
// Each value is one item: a head, after at most one tag, and the bytes that the head announces.
const (
	majorUint     = 0 << 5
	majorNegative = 1 << 5
	majorBytes    = 2 << 5
	majorText     = 3 << 5
	majorTag      = 6 << 5
	majorMask     = 7 << 5

	itemFalse = 0xf4
	itemTrue  = 0xf5
	itemNull  = 0xf6
	itemFloat = 0xfb

	openArray = "\x9f"
	openMap   = "\xbf"
	closer    = "\xff"

	tagTime = "\xc0"
	// tagPacked, number 24, marks the bytes of a CBOR array or map, which can so be skipped at once.
	tagPacked = "\xd8\x18"
	// tagDate, number 100, marks days since 1970.
	tagDate = "\xd8\x64"
	// tagJSON, number 262, marks the bytes of an array, an object or a number as it was written.
	tagJSON = "\xd9\x01\x06"
	// tagDuration and tagTimeOfDay mark nanoseconds.
	tagDuration  = "\xd9\x57\x44"
	tagTimeOfDay = "\xd9\x57\x45"
	// tagTimestamp and tagInstant mark microseconds since 1970 or, where those are too coarse, RFC 3339.
	tagTimestamp = "\xd9\x57\x46"
	tagInstant   = "\xd9\x57\x47"
	// tagDecimal marks a decimal's digits with their point.
	tagDecimal = "\xd9\x57\x48"
	// tagEntries marks the bytes of a CBOR array of keys and values that alternate.
	tagEntries = "\xd9\x57\x49"
)

// cutHead returns the argument of the item that data starts with, and the size of its head.
func cutHead(data string) (n uint64, size int) {
	n = uint64(data[0] &^ majorMask)
	if n < 24 {
		return n, 1
	}
	size = 1 + 1<<(n-24)
	n = 0
	for i := 1; i < size; i++ {
		n = n<<8 | uint64(data[i])
	}
	return n, size
}

func appendText(dst []byte, text string) []byte {
	return append(codec.AppendHead(dst, majorText, uint64(len(text))), text...)
}

func appendEmbedded(dst []byte, text string) []byte {
	return append(codec.AppendHead(append(dst, tagJSON...), majorBytes, uint64(len(text))), text...)
}

func (v Value) appendCBOR(dst []byte) []byte {
	switch {
	case v.kind == String:
		return appendText(dst, v.text)
	case v.kind == Null:
		return append(dst, itemNull)
	case v.kind == Bool:
		return append(dst, itemFalse+byte(v.n))
	case v.isPacked():
		return v.appendPacked(dst)
	case v.kind == Bytes:
		return append(codec.AppendHead(dst, majorBytes, uint64(len(v.text))), v.text...)
	case v.kind == Decimal:
		return appendText(append(dst, tagDecimal...), v.Text())
	case v.text != "":
		return appendEmbedded(dst, v.text)
	case v.kind == Int:
		return codec.AppendInt(dst, v.n)
	case v.kind == Float:
		return binary.BigEndian.AppendUint64(append(dst, itemFloat), uint64(v.n))
	}
	return v.appendTimeItem(dst)
}

func (v Value) appendPacked(dst []byte) []byte {
	tag, opener := tagPacked, openArray
	switch v.kind {
	case Object:
		opener = openMap
	case Map:
		tag = tagEntries
	}
	dst = codec.AppendHead(append(dst, tag...), majorBytes, uint64(len(v.text)+2))
	return append(append(append(dst, opener...), v.text...), closer...)
}

var timeTags = [...]string{
	Time: tagTime, Duration: tagDuration, Date: tagDate, TimeOfDay: tagTimeOfDay, Timestamp: tagTimestamp, Instant: tagInstant,
}

func (v Value) appendTimeItem(dst []byte) []byte {
	dst = append(dst, timeTags[v.kind]...)
	switch {
	case v.kind == Time:
		if v.extra%60 != 0 {
			v.extra = 0 // RFC 3339 cannot spell the offsets of the 19th century.
		}
		return appendText(dst, v.Text())
	case v.kind != Timestamp && v.kind != Instant:
		return codec.AppendInt(dst, v.n)
	case v.extra%1000 == 0:
		return codec.AppendInt(dst, v.n*1e6+int64(v.extra/1e3))
	}
	return appendText(dst, v.Time().Format(time.RFC3339Nano))
}

func packItems(values []Value) string {
	var space [512]byte
	items := space[:0]
	for _, v := range values {
		items = v.appendCBOR(items)
	}
	return string(items)
}

func eachItem(items string, yield func(Value) bool) {
	for items != "" {
		var item string
		item, items = cutItem(items)
		if !yield(ofItem(item)) {
			return
		}
	}
}

func cutItem(items string) (item, rest string) {
	n, end := cutHead(items)
	major := items[0] & majorMask
	if major == majorTag {
		var size int
		major = items[end] & majorMask
		n, size = cutHead(items[end:])
		end += size
	}
	if major == majorText || major == majorBytes {
		end += int(n)
	}
	return items[:end], items[end:]
}

// cutValue is [cutItem] and [ofItem], with one look at the head of the most common kinds.
func cutValue(items string) (v Value, rest string) {
	switch n, start := cutHead(items); items[0] & majorMask {
	case majorText:
		return OfString(items[start : start+int(n)]), items[start+int(n):]
	case majorUint:
		return OfInt(int64(n)), items[start:]
	}
	if strings.HasPrefix(items, tagTimestamp) && items[len(tagTimestamp)]&majorMask == majorUint {
		micros, size := cutHead(items[len(tagTimestamp):])
		return Value{kind: Timestamp, n: int64(micros / 1e6), extra: int32(micros % 1e6 * 1e3)}, items[len(tagTimestamp)+size:]
	}
	item, rest := cutItem(items)
	return ofItem(item), rest
}

// cutField splits the first field off a record's body.
func cutField(body string) (name, item, rest string) {
	length, start := cutHead(body)
	end := start + int(length)
	item, rest = cutItem(body[end:])
	return body[start:end], item, rest
}

func embeddedJSON(item string) (string, bool) {
	content, ok := strings.CutPrefix(item, tagJSON)
	if !ok {
		return "", false
	}
	_, start := cutHead(content)
	return content[start:], true
}

func ofItem(item string) Value {
	n, start := cutHead(item)
	switch major := item[0] & majorMask; {
	case major == majorText:
		return OfString(item[start:])
	case major == majorUint:
		return OfInt(int64(n))
	case major == majorNegative:
		return OfInt(^int64(n))
	case major == majorBytes:
		return OfBytes(item[start:])
	case major == majorTag:
		return ofTagged(item[:start], ofItem(item[start:]))
	case item[0] == itemFalse || item[0] == itemTrue:
		return OfBool(item[0] == itemTrue)
	case item[0] == itemFloat:
		return Value{kind: Float, n: int64(n)}
	}
	return Value{}
}

func ofTagged(tag string, content Value) Value {
	switch tag {
	case tagJSON:
		return ofJSON(content.text)
	case tagPacked, tagEntries:
		v := Value{kind: Array, extra: packedItems, text: content.text[1 : len(content.text)-1]}
		if tag == tagEntries {
			v.kind = Map
		} else if content.text[:1] == openMap {
			v.kind = Object
		}
		return v
	case tagDecimal:
		return ofDecimalText(content.text)
	case tagDuration:
		return Value{kind: Duration, n: content.n}
	case tagTimeOfDay:
		return Value{kind: TimeOfDay, n: content.n}
	case tagDate:
		return Value{kind: Date, n: content.n}
	}
	t := time.UnixMicro(content.n).UTC()
	if content.kind == String {
		t, _ = time.Parse(time.RFC3339Nano, content.text) // appendTimeItem wrote it.
	}
	switch tag {
	case tagTimestamp:
		return OfTimestamp(t)
	case tagInstant:
		return OfInstant(t)
	}
	return OfTime(t)
}

// MarshalCBOR stores the value.
func (v Value) MarshalCBOR() ([]byte, error) { return v.appendCBOR(nil), nil }

// AppendCBOR appends what MarshalCBOR returns.
func (v Value) AppendCBOR(dst []byte) []byte { return v.appendCBOR(dst) }

// UnmarshalCBOR reverses MarshalCBOR. It reads a row of format 1 as a record.
func (v *Value) UnmarshalCBOR(data []byte) error {
	if record, ok := recordOfFormat1(string(data)); ok {
		*v = record
		return nil
	}
	item, rest, ok := checkedItem(string(data))
	if !ok || rest != "" {
		return errDamaged
	}
	*v = ofItem(item)
	return nil
}

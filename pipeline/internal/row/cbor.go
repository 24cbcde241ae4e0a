package row

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/codec"
)

// The part of CBOR (RFC 8949) that rows are made of. Stored state depends on it.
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

	openMap  = "\xbf"
	closeMap = "\xff"
	// withOrigin opens an array of an origin's bytes and a map.
	withOrigin = "\x82"

	tagTime = "\xc0"
	// tagJSON, number 262, marks the bytes of an array, an object or a number as it was written.
	tagJSON = "\xd9\x01\x06"
	// tagDuration marks nanoseconds.
	tagDuration = "\xd9\x57\x44"
)

var errDamaged = errors.New("the bytes are not a pipeline record")

// cutHead returns the argument of the item that data starts with, and the size of its head.
func cutHead(data string) (n uint64, size int) {
	if n = uint64(data[0] &^ majorMask); n < 24 {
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
	case v.text != "":
		return appendEmbedded(dst, v.text)
	case v.kind == Int:
		return codec.AppendInt(dst, v.n)
	case v.kind == Float:
		return binary.BigEndian.AppendUint64(append(dst, itemFloat), uint64(v.n))
	case v.kind == Bool:
		return append(dst, itemFalse+byte(v.n))
	case v.kind == Time:
		if v.zone%60 != 0 {
			v.zone = 0 // RFC 3339 cannot spell the offsets of the 19th century.
		}
		return appendText(append(dst, tagTime...), v.Text())
	case v.kind == Duration:
		return codec.AppendInt(append(dst, tagDuration...), v.n)
	}
	return append(dst, itemNull)
}

// cutField splits the first field off a row's body.
func cutField(body string) (name, item, rest string) {
	length, start := cutHead(body)
	name, body = body[start:start+int(length)], body[start+int(length):]
	n, end := cutHead(body)
	major := body[0] & majorMask
	if major == majorTag {
		major = body[end] & majorMask
		n, start = cutHead(body[end:])
		end += start
	}
	if major == majorText || major == majorBytes {
		end += int(n)
	}
	return name, body[:end], body[end:]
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
	case item[0] == itemFalse || item[0] == itemTrue:
		return OfBool(item[0] == itemTrue)
	case item[0] == itemFloat:
		return Value{kind: Float, n: int64(n)}
	case item[:start] == tagTime:
		t, _ := time.Parse(time.RFC3339Nano, ofItem(item[start:]).text) // appendCBOR wrote it.
		return OfTime(t)
	case item[:start] == tagDuration:
		return OfDuration(time.Duration(ofItem(item[start:]).n))
	}
	if text, ok := embeddedJSON(item); ok {
		return ofJSON(text)
	}
	return Value{}
}

func checkedHead(data string) (n uint64, size int, ok bool) {
	if data == "" {
		return 0, 0, false
	}
	if info := data[0] &^ majorMask; info > 27 || info >= 24 && len(data) <= 1<<(info-24) {
		return 0, 0, false
	}
	n, size = cutHead(data)
	return n, size, true
}

// checkedItem splits off the item that data starts with, and fails unless [ofItem] can read it.
func checkedItem(data string) (item, rest string, ok bool) {
	tag := ""
	if data != "" && data[0]&majorMask == majorTag {
		for _, known := range [...]string{tagJSON, tagTime, tagDuration} {
			if strings.HasPrefix(data, known) {
				tag = known
			}
		}
	}
	content := data[len(tag):]
	n, end, ok := checkedHead(content)
	if !ok {
		return "", "", false
	}
	switch major := content[0] & majorMask; {
	case major == majorUint || major == majorNegative:
		ok = n <= math.MaxInt64 && (tag == "" || tag == tagDuration)
	case major == majorText && (tag == "" || tag == tagTime), major == majorBytes && tag == tagJSON:
		if ok = n <= uint64(len(content)-end); ok {
			ok = tag != tagJSON || isCompactJSON(content[end:end+int(n)])
			end += int(n)
		}
	default:
		ok = tag == "" && (content[0] >= itemFalse && content[0] <= itemNull || content[0] == itemFloat)
	}
	return data[:len(tag)+end], content[end:], ok
}

func isCompactJSON(text string) bool {
	s := scanner{text: text}
	if end := s.value(0, 0); end >= 0 {
		return end == len(text) && !s.spaced
	}
	// Steps may have nested a value deeper than input is allowed to.
	return json.Valid([]byte(text)) && compact(text) == text
}

// MarshalCBOR stores the value.
func (v Value) MarshalCBOR() ([]byte, error) { return v.appendCBOR(nil), nil }

// UnmarshalCBOR reverses MarshalCBOR.
func (v *Value) UnmarshalCBOR(data []byte) error {
	item, rest, ok := checkedItem(string(data))
	if !ok || rest != "" {
		return errDamaged
	}
	*v = ofItem(item)
	return nil
}

// MarshalCBOR stores the row as a map, which follows its origin if it has one.
func (r Row) MarshalCBOR() ([]byte, error) {
	return r.AppendCBOR(make([]byte, 0, len(r.body)+2)), nil
}

// AppendCBOR appends what MarshalCBOR returns.
func (r Row) AppendCBOR(dst []byte) []byte {
	var space [128]byte
	if origin, _ := r.Origin.AppendBinary(space[:0]); len(origin) > 0 { // It cannot fail.
		dst = append(codec.AppendHead(append(dst, withOrigin...), majorBytes, uint64(len(origin))), origin...)
	}
	return append(append(append(dst, openMap...), r.body...), closeMap...)
}

// UnmarshalCBOR reverses MarshalCBOR.
func (r *Row) UnmarshalCBOR(data []byte) error {
	var origin connectors.Origin
	body, hasOrigin := strings.CutPrefix(string(data), withOrigin)
	if hasOrigin {
		length, start, ok := checkedHead(body)
		if !ok || length > uint64(len(body)-start) || origin.UnmarshalBinary(data[len(withOrigin)+start:][:length]) != nil {
			return errDamaged
		}
		body = body[start+int(length):]
	}
	body, opened := strings.CutPrefix(body, openMap)
	body, closed := strings.CutSuffix(body, closeMap)
	ok := opened && closed
	for rest := body; ok && rest != ""; {
		rest, ok = checkedField(rest)
	}
	if !ok {
		return errDamaged
	}
	*r = Row{body: body, Origin: origin}
	return nil
}

func checkedField(data string) (rest string, ok bool) {
	name, rest, ok := checkedItem(data)
	if !ok || name[0]&majorMask != majorText {
		return "", false
	}
	_, rest, ok = checkedItem(rest)
	return rest, ok
}

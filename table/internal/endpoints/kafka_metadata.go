package endpoints

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/table/row"
)

// JSON has neither bytes nor repeated names, so each travels as an object with one of these as its only member.
// A sink turns them back, while it writes any other object or array as JSON.
const (
	bytesTag    = "$base64"
	repeatedTag = "$repeated"
)

// metadata has what gives each of [plan.MetadataKinds].
var metadata = map[string]func(kafka.Record) row.Value{
	"key":        func(m kafka.Record) row.Value { return textOrBytes(m.Key) },
	"keyBase64":  func(m kafka.Record) row.Value { return base64Of(m.Key) },
	"headers":    headersByName,
	"headerList": headerList,
	"timestamp":  func(m kafka.Record) row.Value { return row.OfString(m.Timestamp.UTC().Format(time.RFC3339Nano)) },
	"topic":      func(m kafka.Record) row.Value { return row.OfString(m.Topic) },
	"tombstone":  func(m kafka.Record) row.Value { return row.OfBool(m.Value == nil) },
	"partition":  func(m kafka.Record) row.Value { return row.OfInt(int64(m.Partition)) },
	"offset":     func(m kafka.Record) row.Value { return row.OfInt(m.Offset) },
}

func tagged(tag string, v row.Value) row.Value {
	return row.OfFields(func(yield func(string, row.Value) bool) { yield(tag, v) }).AsJSON()
}

func untagged(tag string, v row.Value) (inner row.Value, ok bool) {
	if v.Kind() != row.Object {
		return inner, false
	}
	for name, member := range v.Members() {
		if name != tag {
			return inner, false
		}
		inner, ok = member, true
	}
	return inner, ok
}

func base64Of(data []byte) row.Value {
	if data == nil {
		return row.Value{}
	}
	return row.OfString(base64.StdEncoding.EncodeToString(data))
}

// textOrBytes loses nothing: [wireBytes] gives data back.
func textOrBytes(data []byte) row.Value {
	switch {
	case data == nil:
		return row.Value{}
	case utf8.Valid(data):
		return row.OfString(string(data))
	}
	return tagged(bytesTag, base64Of(data))
}

// wireBytes gives nil for null, text as it is, tagged bytes decoded, and anything else as canonical JSON.
func wireBytes(v row.Value) ([]byte, error) {
	encoded, isBytes := untagged(bytesTag, v)
	switch {
	case v.IsNull(), isBytes && encoded.IsNull():
		return nil, nil
	case isBytes:
		data, err := base64.StdEncoding.DecodeString(encoded.Text())
		if err != nil || encoded.Kind() != row.String {
			return nil, fmt.Errorf("%s holds %s, which is not Base64", bytesTag, encoded.Describe())
		}
		return data, nil
	case v.Kind() == row.Bytes:
		return []byte(v.Bytes()), nil
	case v.IsNumber() || v.Kind() == row.Array || v.Kind() == row.Object:
		return v.AppendCanonical(nil), nil
	}
	return []byte(v.Text()), nil
}

func headersByName(m kafka.Record) row.Value {
	var names []string
	values := map[string][]row.Value{}
	for _, header := range m.Headers {
		// The protocol defines names as text. Only [headerList] keeps the bytes of one that is not.
		name := strings.ToValidUTF8(header.Key, "\uFFFD")
		if values[name] == nil {
			names = append(names, name)
		}
		values[name] = append(values[name], textOrBytes(header.Value))
	}
	return row.OfFields(func(yield func(string, row.Value) bool) {
		for _, name := range names {
			v := values[name][0]
			if len(values[name]) > 1 {
				v = tagged(repeatedTag, row.OfArray(values[name]))
			}
			if !yield(name, v) {
				return
			}
		}
	}).AsJSON()
}

func headerList(m kafka.Record) row.Value {
	list := make([]row.Value, len(m.Headers))
	for i, header := range m.Headers {
		list[i] = row.OfFields(func(yield func(string, row.Value) bool) {
			_ = yield("key", textOrBytes([]byte(header.Key))) && yield("value", textOrBytes(header.Value))
		}).AsJSON()
	}
	return row.OfArray(list)
}

// appendHeader is the reverse of [headersByName], for one name.
func appendHeader(headers []kafka.Header, name string, v row.Value) ([]kafka.Header, error) {
	values, isRepeated := untagged(repeatedTag, v)
	if !isRepeated {
		value, err := wireBytes(v)
		if value != nil {
			headers = append(headers, kafka.Header{Key: name, Value: value})
		}
		return headers, err
	}
	if values.IsNull() {
		return headers, nil
	}
	if values.Kind() != row.Array {
		return nil, fmt.Errorf("%s holds %s, but must hold an array", repeatedTag, values.Describe())
	}
	for element := range values.Elements() {
		value, err := wireBytes(element)
		if err != nil {
			return nil, err
		}
		headers = append(headers, kafka.Header{Key: name, Value: value})
	}
	return headers, nil
}

// listedHeaders is the reverse of [headerList].
func listedHeaders(list row.Value) (headers []kafka.Header, err error) {
	if list.IsNull() {
		return nil, nil
	}
	if list.Kind() != row.Array {
		return nil, fmt.Errorf("it is %s, but must be an array of {key, value}", list.Describe())
	}
	for element := range list.Elements() {
		if element.Kind() != row.Object || element.Member("key").IsNull() {
			return nil, fmt.Errorf("it holds %s, but each element must be {key, value}", element.Describe())
		}
		name, err := wireBytes(element.Member("key"))
		if err != nil {
			return nil, err
		}
		value, err := wireBytes(element.Member("value"))
		if err != nil {
			return nil, err
		}
		headers = append(headers, kafka.Header{Key: string(name), Value: value})
	}
	return headers, nil
}

// Package json is the format of records that are JSON objects.
package json

import (
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
)

// Format reads a line of a file, or a message, that is known to be UTF-8.
func Format(s formats.Selection) formats.Decoder[[]byte] { return row.NewDecoder(s.Paths).Decode }

// Append appends a record.
func Append(dst []byte, record row.Value) []byte { return record.AppendJSON(dst) }

// Columns returns what appends the record in which each name has the value at its position.
func Columns(names []string, positions []int) func(dst []byte, values []row.Value) []byte {
	labels := make([][]byte, len(names))
	for i, name := range names {
		if i > 0 {
			labels[i] = []byte{','}
		}
		labels[i] = append(row.OfString(name).AppendJSON(labels[i]), ':')
	}
	return func(dst []byte, values []row.Value) []byte {
		dst = append(dst, '{')
		for i, label := range labels {
			dst = values[positions[i]].AppendJSON(append(dst, label...))
		}
		return append(dst, '}')
	}
}

const changeField = "_op"

// AppendChange appends a record with the kind of its change as its first field, in place of any field of that name.
func AppendChange(dst []byte, record row.Value, change row.Change) []byte {
	if _, taken := record.Lookup(changeField); taken {
		record = new(row.Builder).Without(record, []string{changeField})
	}
	dst = append(append(append(dst, `{"`+changeField+`":"`...), change.String()...), '"')
	opener := len(dst)
	dst = record.AppendJSON(dst)
	if len(dst) == opener+len("{}") {
		return append(dst[:opener], '}')
	}
	dst[opener] = ','
	return dst
}

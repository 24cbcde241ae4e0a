package plan

import (
	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
)

// A Decoding is a front end's own way of reading a source's records. It returns a decoder for one goroutine, which
// need only give values to those of [Source.Declared] that are wanted.
type Decoding func(wanted []bool) func(Reading) (Decoded, error)

// A Picking is a shorter way than a [Decoding] to some parts of [Source.Declared], for a source whose rows are only
// added. It returns a decoder for one goroutine, or nil if it cannot reach those parts.
type Picking func(parts []Part) Pick

// A Pick gives a value to each of its parts, and reports whether what was read is a row.
type Pick func(in *Reading, values []row.Value) (isRow bool, err error)

// A Reading is what a connector has read.
type Reading struct {
	// Record has just a Value if it is from a file, and just an Offset, which counts from zero, if it is generated.
	kafka.Record
	// Cursor takes the place of Record for a file that is not text.
	Cursor formats.Cursor
	Origin connectors.Origin
	// IsUTF8 says that the connector has checked the Value.
	IsUTF8 bool
}

// Decoded has the rows that a record adds and removes, each with the declared fields, or nil.
// They last until the decoder's next call. Where the source has a key, a removed row need hold no more than that.
type Decoded struct{ Added, Removed []row.Value }

// A LineEncoding appends a sink's record as a line without its end. It is safe for concurrent use.
type LineEncoding func(dst []byte, record row.Value, change row.Change) ([]byte, error)

// A FieldEncoding is a [LineEncoding] that is lent the values of the record's fields, in their order.
type FieldEncoding func(dst []byte, fields []row.Value, change row.Change) ([]byte, error)

// OfRecords returns the encoding for records that have been put together.
func (encode FieldEncoding) OfRecords() LineEncoding {
	return func(dst []byte, record row.Value, change row.Change) ([]byte, error) {
		fields := make([]row.Value, 0, 8)
		for _, v := range record.Members() {
			fields = append(fields, v)
		}
		return encode(dst, fields, change)
	}
}

// A MessageEncoding makes a message of a sink's record. It is safe for concurrent use.
type MessageEncoding func(record row.Value, change row.Change) (kafka.Record, error)

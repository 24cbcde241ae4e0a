package formats

import (
	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/registry"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A Codec is a format of messages that is both read and written. Once package catalog lists it, YAML and SQL
// offer it for keys, for values and inside Debezium's events. Making one does no I/O.
type Codec interface {
	// Decoder is a [Format]. An error that is a retry.Passing is not the fault of the message.
	Decoder(Selection) Decoder[[]byte]
	// Encoder refuses a target that it can tell will not fit.
	Encoder(Target) (Encoder, error)
}

// An Encoder appends a record, or a single value. It is safe for concurrent use.
type Encoder func(dst []byte, v row.Value) ([]byte, error)

// A Target says what is written, and where.
type Target struct {
	connectors.Destination
	// Type is a Row in SQL, where all is known. In YAML it says as much as is declared.
	Type types.Type
}

// Settings is what users say about a codec. Each may be empty.
type Settings struct {
	// Schema is in the format's own language, and Message chooses among the types that it defines.
	Schema, Message string
	// Registry, if it has a URL, says that each message starts with the id of its schema.
	Registry registry.Config
	// Defaults reads a field that is not set as its default, where it would be null.
	Defaults bool
	// NoLocalTimes writes a TIMESTAMP as the point in time that it is in UTC, as Flink does by default.
	NoLocalTimes bool
}

// ValueField is the field that holds a message which is a single value, and not a record.
const ValueField = "value"

// Sole returns the value of a record's only field, and any other value as it is.
// It is for a format that is to write a single value.
func Sole(v row.Value) row.Value {
	sole, count := v, 0
	for _, member := range v.Members() {
		sole, count = member, count+1
	}
	if v.Kind() != row.Object || count != 1 {
		return v
	}
	return sole
}

// Record returns the whole record for input that is a single value.
func (s Selection) Record(single row.Value) row.Value {
	if s.Single == "" {
		return single
	}
	return new(row.Builder).Of([]string{s.Single}, []row.Value{single})
}

// Package catalog lists the formats of messages, from which YAML and SQL take their names. It never changes.
package catalog

import (
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/formats/avro"
	"github.com/weirstream/weir/table/formats/protobuf"
	"github.com/weirstream/weir/table/formats/raw"
)

// An Entry is one format.
type Entry struct {
	// Name is the one in YAML.
	Name string
	New  func(formats.Settings) (formats.Codec, error)
	// HasSchemas says that it takes a schema or a registry. SQL then offers it under its name in lower case, as
	// NAME-confluent and as debezium-NAME-confluent.
	HasSchemas bool
}

// All has every format but JSON, which each front end reads by its own rules.
var All = []Entry{
	{"Avro", avro.New, true},
	{"Protobuf", protobuf.New, true},
	{"Raw", raw.New, false},
}

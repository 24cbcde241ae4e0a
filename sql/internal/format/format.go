// Package format reads and writes rows as Flink's formats do. It has the rules of json, csv and raw,
// in which a column's type decides what a text means, and takes any other format from package formats.
//
// A Format is safe for concurrent use. Each of its decoders belongs to one goroutine.
//
// With encoding/csv, a query that filters a file takes only about 5% more CPU time. But that library has nothing
// for the options quote-character, disable-quote-character and escape-character.
package format

import (
	"errors"
	"fmt"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A Format is a way to spell rows.
type Format interface {
	// NewDecoder returns a decoder of rows with those fields, which may leave null the ones that are not wanted.
	NewDecoder(fields types.Schema, wanted []bool) Decoder
	// Append appends a row. Where dst is nil and stays so, the message is a tombstone.
	Append(dst []byte, fields types.Schema, values []row.Value, change row.Change) ([]byte, error)
}

// Destination says where a format writes.
type Destination = connectors.Destination

// A Bound format must know where it writes before it can append.
type Bound interface {
	WritingTo(to Destination, fields types.Schema) (Format, error)
}

// A Decoder reads a line or a message, which is nil in a tombstone. It keeps no reference to data.
type Decoder func(data []byte) (plan.Decoded, error)

var errNotUTF8 = errors.New("the text is not UTF-8")

func inField(name string, err error) error { return fmt.Errorf("field %q: %w", name, err) }

// Package formats is the seam between connectors and the ways in which records are written. Each format is a
// package below it that has a [Format] or, if it is one of messages, a [Codec]. Types, metadata, event time,
// envelopes and primary keys are added on top, so that no format knows of them.
//
// A Format is safe for concurrent use. Each of its decoders belongs to one goroutine.
package formats

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Selection says what is wanted of each record.
type Selection struct {
	// Paths leads to each value. An empty path stands for the whole record.
	Paths [][]string
	// Read names the fields that the job reads, and Declared has those with a type.
	// They are hints for a format whose names or values are open to more than one reading.
	Read     []string
	Declared types.Schema
	// Single is the field that stands for input which is a single value. Without it, that value is the whole record.
	Single string
}

// A Decoder reads one record into a value for each path, which is null where the record has no such part.
// The values keep no reference to memory that the record's reader reuses.
type Decoder[In any] func(in In, values []row.Value) error

// A Format makes decoders of the records that a connector hands over as In: the bytes of a line or a message, say.
type Format[In any] func(Selection) Decoder[In]

// Objects is the format of records that are values already.
func Objects(s Selection) Decoder[row.Value] {
	var b row.Builder
	return func(object row.Value, values []row.Value) error {
		for i, path := range s.Paths {
			if len(path) == 0 {
				values[i] = b.With(object, nil, nil)
			} else {
				values[i] = object.Reach(path)
			}
		}
		return nil
	}
}

// Typed returns a format whose records have each declared field, as a value of its type.
func Typed[In any](format Format[In], declared types.Schema) Format[In] {
	if len(declared) == 0 {
		return format
	}
	return func(s Selection) Decoder[In] {
		overlay := NewOverlay(s.Paths, declared.Names())
		s.Paths, s.Declared = slices.Clip(s.Paths), declared
		for _, field := range declared {
			s.Paths = append(s.Paths, []string{field.Name})
		}
		decode, all := format(s), make([]row.Value, len(s.Paths))
		return func(in In, values []row.Value) (err error) {
			if err := decode(in, all); err != nil {
				return err
			}
			fields := all[copy(values, all):]
			for i, field := range declared {
				fields[i], err = cast.To(fields[i], field.Type)
				if err != nil {
					return fmt.Errorf("field %q: %w", field.Name, err)
				}
			}
			overlay.Apply(values, fields)
			return nil
		}
	}
}

// An Overlay gives some fields of a record other values after it has been decoded.
type Overlay struct {
	paths   [][]string
	names   []string
	builder row.Builder
	// from has, for each path, the position of the name that it starts with, or -1.
	from []int
}

// NewOverlay returns an overlay of the named fields, for the values of those paths.
func NewOverlay(paths [][]string, names []string) *Overlay {
	o := &Overlay{paths: paths, names: names, from: make([]int, len(paths))}
	for i, path := range paths {
		if len(path) > 0 {
			o.from[i] = slices.Index(names, path[0])
		}
	}
	return o
}

// Apply changes the values to what they would be if the record had had those fields.
func (o *Overlay) Apply(values, fields []row.Value) {
	for i, path := range o.paths {
		if len(path) == 0 {
			values[i] = o.builder.With(values[i], o.names, fields)
		} else if from := o.from[i]; from >= 0 {
			values[i] = fields[from].Reach(path[1:])
		}
	}
}

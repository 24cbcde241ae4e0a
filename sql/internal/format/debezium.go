package format

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Debezium has a change event for each row that is added, removed or updated.
type Debezium struct {
	JSON
	// Coded, if set, is the format of the events in place of JSON.
	Coded *Coded
	// Wrapped says that each event is the payload of an object that also has its schema.
	Wrapped bool
	// Keyed says that the table has a primary key, so that an update need not have the row that it replaces.
	Keyed bool
	// Metadata has keys of [DebeziumMetadata]. Their values follow each row's fields.
	Metadata []string
}

var (
	text    = types.Of(types.String)
	instant = types.Type{Kind: types.Instant, Precision: 3}
)

// DebeziumMetadata has the types of what an event has besides its rows.
var DebeziumMetadata = map[string]types.Type{
	"schema": text, "ingestion-timestamp": instant, "source.timestamp": instant,
	"source.database": text, "source.schema": text, "source.table": text, "source.properties": types.MapOf(text, text),
}

var metadataPaths = map[string]string{
	"ingestion-timestamp": "ts_ms", "source.timestamp": "source.ts_ms", "source.database": "source.db",
	"source.schema": "source.schema", "source.table": "source.table", "source.properties": "source",
}

func (d Debezium) path(dotted string) []string {
	if d.Wrapped {
		dotted = "payload." + dotted
	}
	return strings.Split(dotted, ".")
}

// An image is the row before or after an event.
type image struct {
	name string
	// found has the whole row, and then its wanted fields.
	found, values []row.Value
}

type debeziumDecoder struct {
	Debezium
	fields        types.Schema
	wanted        []bool
	parse         formats.Decoder[[]byte]
	convert       conversion
	before, after image
	// found has the op, the two images and the metadata.
	found []row.Value
}

// NewDecoder implements [Format].
func (d Debezium) NewDecoder(fields types.Schema, wanted []bool) Decoder {
	paths := [][]string{d.path("op")}
	for _, name := range []string{"before", "after"} {
		paths = append(append(paths, d.path(name)), pathsOf(d.path(name), fields, wanted)...)
	}
	size := len(paths) / 2
	for _, key := range d.Metadata {
		if key == "schema" {
			paths = append(paths, []string{key})
		} else {
			paths = append(paths, d.path(metadataPaths[key]))
		}
	}
	found, width := make([]row.Value, len(paths)), len(fields)+len(d.Metadata)
	decoder := &debeziumDecoder{
		Debezium: d, fields: fields, wanted: wanted, found: found,
		before: image{"before", found[1:], make([]row.Value, width)},
		after:  image{"after", found[1+size:], make([]row.Value, width)},
	}
	if d.Coded != nil {
		decoder.parse = d.Coded.Decoder(formats.Selection{Paths: paths, Declared: eventFields(fields)})
		decoder.convert = CastColumn
		return leniency(d.Coded.IgnoreErrors).records(decoder.decode)
	}
	parser := row.NewDecoder(paths)
	decoder.parse = func(data []byte, found []row.Value) error { return parse(parser, data, found) }
	decoder.convert = d.read
	return leniency(d.IgnoreErrors).records(decoder.decode)
}

// eventFields returns those of an event whose rows have these.
func eventFields(fields types.Schema) types.Schema {
	image := types.RowOf(fields)
	return types.Schema{{Name: "before", Type: image}, {Name: "after", Type: image}, {Name: "op", Type: text}}
}

func (d *debeziumDecoder) decode(data []byte) (rows plan.Decoded, err error) {
	if trimmed := bytes.TrimSpace(data); len(trimmed) == 0 || string(trimmed) == "null" {
		return rows, nil // a tombstone, which follows a delete
	}
	if err := d.parse(data, d.found); err != nil {
		return rows, err
	}
	op := d.found[0]
	switch {
	case op.IsNull() && d.Coded != nil:
		return rows, errors.New("the message has no `op`, so it is not a Debezium event; use a format without debezium-")
	case op.IsNull():
		return rows, fmt.Errorf("the event has no `%s`; 'debezium-json.schema-include' says whether events are "+
			"wrapped in a payload", strings.Join(d.path("op"), "."))
	case !slices.Contains([]string{"c", "r", "u", "d"}, op.Text()):
		return rows, fmt.Errorf("the event's op is %s, but must be c, r, u or d", op.Describe())
	}
	hasBefore := !d.before.found[0].IsNull()
	removes := op.Text() == "d"
	if op.Text() == "u" {
		removes = hasBefore || !d.Keyed
	}
	if removes {
		if !hasBefore {
			return rows, errors.New("the event has no `before`; in PostgreSQL, set the table's REPLICA IDENTITY to FULL")
		}
		rows.Removed, err = d.rowOf(d.before)
		if err != nil {
			return rows, err
		}
	}
	if op.Text() != "d" {
		rows.Added, err = d.rowOf(d.after)
	}
	return rows, err
}

func (d *debeziumDecoder) rowOf(im image) (_ []row.Value, err error) {
	if whole := im.found[0]; whole.Kind() != row.Object {
		return nil, fmt.Errorf("the event's `%s` is %s, but must be the row", im.name, whole.Describe())
	}
	if err := readFields(d.convert, im.values, im.found[1:], d.fields, d.wanted); err != nil {
		return nil, err
	}
	for i, v := range d.found[len(d.found)-len(d.Metadata):] {
		t := DebeziumMetadata[d.Metadata[i]]
		if t.Kind == types.Instant && v.Kind() == row.Int {
			v = row.OfInstant(time.UnixMilli(v.Int()))
		} else {
			v, err = d.convert(v, t)
			if err != nil {
				return nil, inField(d.Metadata[i], err)
			}
		}
		im.values[len(d.fields)+i] = v
	}
	return im.values, nil
}

// WritingTo implements [Bound].
func (d Debezium) WritingTo(to Destination, fields types.Schema) (Format, error) {
	if d.Coded == nil {
		return d, nil
	}
	bound, err := d.Coded.WritingTo(to, eventFields(fields))
	d.Coded = new(bound.(Coded))
	return d, err
}

// Append implements [Format]. An update is written as a delete and an insert.
func (d Debezium) Append(dst []byte, fields types.Schema, values []row.Value, change row.Change) ([]byte, error) {
	if d.Coded != nil {
		event := []row.Value{{}, recordOf(fields, values), row.OfString("c")}
		if change.Removes() {
			event = []row.Value{event[1], {}, row.OfString("d")}
		}
		return d.Coded.Append(dst, eventFields(nil), event, change)
	}
	start, end := `{"before":null,"after":`, `,"op":"c"}`
	if change.Removes() {
		start, end = `{"before":`, `,"after":null,"op":"d"}`
	}
	dst, err := d.JSON.Append(append(dst, start...), fields, values, change)
	return append(dst, end...), err
}

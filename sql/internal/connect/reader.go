package connect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/sql/internal/format"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/typed"
	"github.com/weirstream/weir/table/types"
)

// metadata is something that a connector knows of a record besides its content.
type metadata struct {
	types.Type
	get func(in plan.Reading) (row.Value, error)
}

// missingMetadata is what only Flink's connectors know.
var missingMetadata = []string{"file.size", "file.modification-time", "leader-epoch", "timestamp-type"}

// A derived column is one that no format fills.
type derived struct {
	column int
	// get also has the fields that the value's format gave.
	get func(in plan.Reading, fields []row.Value) (row.Value, error)
	// cast is over one column, what get gave.
	cast *expr.Program
}

// of returns the column's value. The frame has room for one column.
func (c derived) of(frame *expr.Frame, in plan.Reading, fields []row.Value) (v row.Value, err error) {
	frame.Columns[0], err = c.get(in, fields)
	if err != nil {
		return v, err
	}
	return c.cast.Eval(frame)
}

// A reader puts a table's rows together from formats and metadata.
type reader struct {
	*Table
	value part
	// key has no format where messages' keys are not read.
	key     part
	derived []derived
	// upserts says that a tombstone deletes the row with its key.
	upserts bool
}

func (t *Table) cast(c syntax.Column, e *expr.Expr, to types.Type) *expr.Expr {
	converted, err := typed.Cast(e, to.Nullable(), false, typed.Settings{Zone: t.Zone})
	c.Check(err)
	return converted
}

func (r *reader) derive(column int, from types.Type, get func(plan.Reading, []row.Value) (row.Value, error)) {
	c := r.Columns[column]
	cast := r.cast(c, expr.Column(types.Schema{{Name: c.Name, Type: from}}, 0), c.Type)
	r.derived = append(r.derived, derived{column, get, expr.MustCompile(cast)})
}

// addMetadata fills the metadata columns from what the connector has, and from what the format has under the prefix.
func (r *reader) addMetadata(known map[string]metadata, formatPrefix string) {
	for i, c := range r.Columns {
		if c.Metadata == "" {
			continue
		}
		key, hasPrefix := strings.CutPrefix(c.Metadata, formatPrefix)
		events, isDebezium := r.value.format.(format.Debezium)
		if t, found := format.DebeziumMetadata[key]; found && hasPrefix && isDebezium {
			at := len(r.value.fields) + len(events.Metadata)
			events.Metadata = append(events.Metadata, key)
			r.value.format = events
			r.derive(i, t, func(_ plan.Reading, fields []row.Value) (row.Value, error) { return fields[at], nil })
			continue
		}
		m, found := known[c.Metadata]
		if slices.Contains(missingMetadata, c.Metadata) {
			c.Fail("the metadata '%s' is not supported", c.Metadata)
		}
		if !found {
			c.Fail("the table has no metadata '%s'; %s", c.Metadata, spelling.Hint(c.Metadata, slices.Sorted(maps.Keys(known))))
		}
		r.derive(i, m.Type, func(in plan.Reading, _ []row.Value) (row.Value, error) { return m.get(in) })
	}
}

func (t *Table) refuseMetadata(why string) {
	for _, c := range t.Columns {
		if c.Metadata != "" {
			c.Fail("%s is a metadata column, but %s", c.Name, why)
		}
	}
}

func (r *reader) source(connector plan.SourceConnector) *plan.Source {
	source := plan.NewSource(connector, r.Schema())
	source.Decoding, source.Picking = r.newDecoder, r.newPicker
	if r.upserts || r.value.hasChanges() {
		source.Table = &plan.Table{Key: r.PrimaryKey, Unkeyed: len(r.PrimaryKey) == 0, Debezium: !r.upserts}
	}
	return source
}

// A rowDecoder is one goroutine's use of a reader.
type rowDecoder struct {
	*reader
	wanted                 []bool
	decodeValue, decodeKey format.Decoder
	added, removed         []row.Value
	frame                  expr.Frame
}

func (r *reader) newDecoder(wanted []bool) func(plan.Reading) (plan.Decoded, error) {
	d := &rowDecoder{
		reader: r, wanted: wanted, decodeValue: r.value.newDecoder(wanted),
		added: make([]row.Value, len(r.Columns)), removed: make([]row.Value, len(r.Columns)),
	}
	d.frame.Columns = make([]row.Value, 1)
	if r.key.format != nil {
		d.decodeKey = r.key.newDecoder(wanted)
	}
	return d.decode
}

func (d *rowDecoder) decode(in plan.Reading) (rows plan.Decoded, err error) {
	var key, value plan.Decoded
	if d.decodeKey != nil {
		key, err = d.decodeKey(in.Key)
		if err != nil {
			return rows, fmt.Errorf("the message's key: %w", err)
		}
	}
	if d.upserts && in.Value == nil {
		if key.Added == nil {
			return rows, nil
		}
		return plan.Decoded{Removed: d.removed}, d.fill(d.removed, in, key.Added, nil)
	}
	value, err = d.decodeValue(in.Value)
	if err != nil {
		return rows, err
	}
	if value.Removed != nil {
		rows.Removed, err = d.removed, d.fill(d.removed, in, key.Added, value.Removed)
		if err == nil && len(d.PrimaryKey) == 0 {
			err = d.checkNulls(d.removed)
		}
	}
	if value.Added == nil || err != nil {
		return rows, err
	}
	if err := d.fill(d.added, in, key.Added, value.Added); err != nil {
		return rows, err
	}
	rows.Added = d.added
	return rows, d.checkNulls(d.added)
}

// fill makes a row of the fields of a key and of a value, either of which may be nil.
func (d *rowDecoder) fill(whole []row.Value, in plan.Reading, key, value []row.Value) (err error) {
	clear(whole)
	if key != nil {
		d.key.place(whole, key)
	}
	if value != nil {
		d.value.place(whole, value)
	}
	for _, c := range d.derived {
		if !d.wanted[c.column] {
			continue
		}
		whole[c.column], err = c.of(&d.frame, in, value)
		if err != nil {
			return fmt.Errorf("column %s: %w", d.Columns[c.column].Name, err)
		}
	}
	return nil
}

func (d *rowDecoder) checkNulls(whole []row.Value) error {
	for i, v := range whole {
		if c := &d.Columns[i]; v.IsNull() && d.wanted[i] && c.Type.NotNull {
			return nullIn(c)
		}
	}
	return nil
}

func nullIn(c *syntax.Column) error {
	return fmt.Errorf("%s is missing or null, but its type is %v", c.Name, c.Type)
}

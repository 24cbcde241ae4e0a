package connect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A wholeFormat is one whose files are not lines. Only the connector filesystem has them.
type wholeFormat struct {
	file.Format
	// applied and ignored list its options.
	applied, ignored string
	compression      func(options) file.Compression
	// stored, if set, gives the type that a column has in the files.
	stored func(options, types.Type) types.Type
}

var wholeFormats = map[string]wholeFormat{
	"avro": {
		Format: file.Avro, applied: "codec encoding timestamp_mapping.legacy", compression: avroCompression, stored: avroType,
	},
	"parquet": {
		Format: file.Parquet, applied: "compression", compression: parquetCompression,
		ignored: `batch-size block.size page.size dictionary.page.size enable.dictionary writer.version
			utc-timezone timestamp.time.unit write.int64.timestamp`,
	},
}

// wholeFormat returns the table's format if it is such a one, and that format's options.
func (o options) wholeFormat() (f wholeFormat, own options, is bool) {
	name := strings.ToLower(o.text("format", ""))
	f, is = wholeFormats[name]
	return f, o.under(name + "."), is
}

func parquetCompression(o options) file.Compression {
	return map[string]file.Compression{
		"SNAPPY": file.Snappy, "ZSTD": file.Zstd, "GZIP": file.Gzip, "LZ4": file.LZ4, "LZ4_RAW": file.LZ4,
		"BROTLI": file.Brotli, "UNCOMPRESSED": file.Uncompressed,
	}[o.oneOf("compression", "SNAPPY", "ZSTD", "GZIP", "LZ4", "LZ4_RAW", "BROTLI", "UNCOMPRESSED")]
}

// newCursorDecoder is the [plan.Decoding] of a whole-file format.
func (r *reader) newCursorDecoder(wanted []bool) func(plan.Reading) (plan.Decoded, error) {
	var selection formats.Selection
	var columns []int
	for i, f := range r.value.fields {
		if at := r.value.columns[i]; wanted[at] {
			columns, selection.Paths = append(columns, at), append(selection.Paths, []string{f.Name})
			selection.Declared = append(selection.Declared, types.Field{Name: f.Name, Type: f.Type})
		}
	}
	d := &rowDecoder{reader: r, wanted: wanted, added: make([]row.Value, len(r.Columns))}
	d.frame.Columns = make([]row.Value, 1)
	decode, values := declaredColumns(selection), make([]row.Value, len(columns))
	// The derived columns are alike in all rows of a file, so they are filled once for each cursor.
	var filledFor formats.Cursor
	return func(in plan.Reading) (rows plan.Decoded, err error) {
		if in.Cursor != filledFor {
			filledFor = nil
			if err := d.fill(d.added, in, nil, nil); err != nil {
				return rows, err
			}
			filledFor = in.Cursor
		}
		if err := decode(in.Cursor, values); err != nil {
			return rows, err
		}
		for i, at := range columns {
			d.added[at] = values[i]
		}
		if len(r.derived) > 0 {
			err = d.checkNulls(d.added)
		}
		return plan.Decoded{Added: d.added}, err
	}
}

// newCursorPicker is the [plan.Picking] of a whole-file format, for parts that are whole columns of the file.
func (r *reader) newCursorPicker(parts []plan.Part) plan.Pick {
	var selection formats.Selection
	for _, part := range parts {
		at := slices.Index(r.value.columns, part.Column)
		if at < 0 || len(part.Path) > 0 || len(r.derived) > 0 {
			return nil
		}
		field := r.value.fields[at]
		selection.Paths, selection.Declared = append(selection.Paths, []string{field.Name}), append(selection.Declared, field)
	}
	decode := declaredColumns(selection)
	return func(in *plan.Reading, values []row.Value) (isRow bool, err error) {
		err = decode(in.Cursor, values)
		return err == nil, err
	}
}

// declaredColumns returns a decoder of a selection that declares each of its paths, which gives them those types.
func declaredColumns(selection formats.Selection) formats.Decoder[formats.Cursor] {
	decode := formats.Cursors(selection)
	return func(c formats.Cursor, values []row.Value) (err error) {
		if err := decode(c, values); err != nil {
			return err
		}
		for i := range values {
			field := &selection.Declared[i]
			if cast.IsPlainly(values[i], field.Type.Kind) {
				continue
			}
			values[i], err = asDeclared(values[i], field.Type)
			if err != nil {
				return fmt.Errorf("column %s: %w", field.Name, err)
			}
		}
		return nil
	}
}

// asDeclared guesses at no unit of time, as a cast of a number would.
func asDeclared(v row.Value, t types.Type) (row.Value, error) {
	if v.IsNumber() && (t.Kind == types.Timestamp || t.Kind == types.Instant) {
		return v, fmt.Errorf("the file has %s, which has no unit of time; "+
			"declare the column BIGINT, and convert it with TO_TIMESTAMP_LTZ", v.Describe())
	}
	return cast.To(v, t)
}

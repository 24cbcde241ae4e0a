package file

import (
	"bytes"
	"errors"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/internal/csvfile"
	"github.com/weirstream/weir/connectors/internal/jsonvalue"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/internal/retry"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream"
)

// A recordDecoder decodes the records of one split.
type recordDecoder[T any] struct {
	Decoder[T]
	// source is the source's path.
	source string
	// layout is nil for JSON.
	layout *csvfile.Layout
	cells  []string
	warned bool
}

// setDefault supplies the function that the file needs, unless the user has.
func (d *recordDecoder[T]) setDefault() error {
	if d.JSON == nil {
		d.JSON = func(line []byte, _ connectors.Origin) (T, error) { return jsonvalue.Decode[T](line) }
	}
	hasHeader := d.layout != nil && d.layout.Header != nil
	if d.CSV != nil || d.Text != nil || !hasHeader {
		return nil
	}
	decode, err := csvfile.Decoder[T](d.layout.Header)
	if err != nil {
		return fault{err}
	}
	d.CSV = func(row Row, _ connectors.Origin) (T, error) { return decode(row) }
	return nil
}

func (d *recordDecoder[T]) decode(record []byte, isUTF8 bool, at connectors.Origin, out *stream.Records[T]) (err error) {
	var v T
	switch {
	case d.layout != nil && d.Text != nil && record != nil:
		v, err = d.Text(record, at)
	case len(bytes.TrimSpace(record)) == 0:
		return nil
	case !isUTF8:
		return csvfile.ErrNotUTF8
	case d.layout == nil:
		v, err = d.JSON(record, at)
		if err != nil && !retry.IsPassing(err) {
			v, err = d.decodeFinite(record, at, err)
		}
	default:
		var row Row
		row, err = d.layout.Row(record, d.cells)
		if err != nil || row.Cells == nil {
			return err
		}
		d.cells = row.Cells
		v, err = d.CSV(row, at)
	}
	if err == nil {
		out.Add(v)
	} else if errors.Is(err, readhook.ErrSkip) {
		return nil
	}
	return err
}

// decodeFinite looks for NaN only in a record that has been refused, so that good records cost nothing more.
func (d *recordDecoder[T]) decodeFinite(record []byte, at connectors.Origin, refusal error) (v T, err error) {
	finite, changed := jsonvalue.NullNonFinite(record)
	if !changed {
		return v, refusal
	}
	v, err = d.JSON(finite, at)
	if err == nil && !d.warned {
		d.warned = true
		warning.Once("NonFiniteNumber", d.source, "JSON has no NaN or Infinity, so they are read as null, first in %v.", at)
	}
	return v, err
}

// hint names the likely cause of a bad line of JSON.
func hint(line []byte) string {
	line = bytes.TrimSpace(line)
	switch {
	case bytes.HasPrefix(line, []byte("[")):
		return "; a JSON array is read only if it is the whole file and holds objects"
	case string(line) == "{":
		return "; the file seems to hold pretty-printed JSON, not one record a line, and jq -c . converts it"
	case bytes.HasSuffix(line, []byte("},")):
		return "; JSON Lines has no comma between records"
	case bytes.HasPrefix(line, []byte("//")), bytes.HasPrefix(line, []byte("#")), bytes.HasPrefix(line, []byte("```")):
		return "; JSON Lines has no comments or code fences"
	}
	return ""
}

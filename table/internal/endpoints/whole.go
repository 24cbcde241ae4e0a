package endpoints

import (
	"time"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/wholefile"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/formats/avro"
	"github.com/weirstream/weir/table/formats/parquet"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// wholeDecoders returns how a source reads each format whose files are not text.
func wholeDecoders[Out any](decode decodeFunc[formats.Cursor, Out]) map[file.Format]wholefile.Decoder[Out, connectors.Origin] {
	return map[file.Format]wholefile.Decoder[Out, connectors.Origin]{
		file.Parquet: parquet.Files(decode),
		file.Avro:    avro.Files(decode),
	}
}

// withoutSpellingCheck leaves slips to the format, which knows its columns without fetching them all.
func withoutSpellingCheck[Out any](s *source, decode decodeFunc[formats.Cursor, Out]) decodeFunc[formats.Cursor, Out] {
	return func(c formats.Cursor, origin connectors.Origin) (Out, error) {
		s.spellingChecked.Do(func() {})
		return decode(c, origin)
	}
}

// wholeEncoding returns nil for a format of lines.
func (s sink) wholeEncoding(c *plan.FileOutput) *wholefile.Encoding[row.Row] {
	record := s.Record.Type
	if c.Schema != nil {
		record = types.RowOf(c.Schema)
	}
	var records *wholefile.Encoding[row.Value]
	switch c.Format {
	case file.Parquet:
		records = parquet.Encoding(record)
	case file.Avro:
		records = avro.Encoding(record)
	default:
		return nil
	}
	appendRow := func(dst []byte, r row.Row) ([]byte, error) {
		err := s.withRecord(r, time.Time{}, func(frame *expr.Frame) (err error) {
			dst, err = records.Append(dst, frame.Columns[0])
			return err
		})
		return dst, err
	}
	return &wholefile.Encoding[row.Row]{
		Format: records.Format, Packing: records.Packing, Header: records.Header, Append: appendRow,
	}
}

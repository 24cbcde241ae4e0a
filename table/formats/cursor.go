package formats

import "github.com/weirstream/weir/table/row"

// A Cursor is at one record of a file that is not text, such as Parquet. It is the same for all records of one piece.
type Cursor interface {
	// Select returns what decodes the record that the cursor is at, whenever it is called, as a [Decoder] does.
	Select(Selection) func(values []row.Value) error
}

// Cursors is the format of all such files.
func Cursors(s Selection) Decoder[Cursor] {
	var (
		last   Cursor
		decode func([]row.Value) error
	)
	return func(c Cursor, values []row.Value) error {
		if c != last {
			last, decode = c, c.Select(s)
		}
		return decode(values)
	}
}

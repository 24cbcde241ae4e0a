// Package wholefile is the seam between the file connector and the formats whose files are not lines of text,
// such as Parquet. The connector finds files, keeps positions and commits output; a format knows only bytes.
//
// A [Decoder] and an [Encoding] are safe for concurrent use. What they open belongs to one goroutine.
package wholefile

import "io"

// A File is one version of a stored file. An error of its ReadAt is the storage's, which the connector
// notices by itself, so a format may report it as it does damage.
type File struct {
	io.ReaderAt
	Size int64
	// ReadSize is how much is worth asking for at once, since each read is a request.
	ReadSize int
	// Folders has the folders named name=value that lead to the file, outermost first.
	Folders []Folder
}

// A Folder gives all records below it one value of a column.
type Folder struct {
	Name, Value string
	Null        bool
}

// A Decoder opens files whose records become values of T. Origin is always connectors.Origin, which is in a
// room above this one. An error is one bad record that stands for the file, and need not name it.
type Decoder[T, Origin any] func(File) (Contents[T, Origin], error)

// Contents is an open file.
type Contents[T, Origin any] interface {
	// Pieces cuts the file about every size bytes, and returns the pieces after the first, which is the zero Piece.
	// They must depend on the content and the size alone. A format that cannot be cut returns none.
	Pieces(size int64) ([]Piece, error)
	// Records reads a piece, but for its first skip records. It ends at the next piece's Start, or with the file at 0.
	Records(piece Piece, end, skip int64) (Records[T, Origin], error)
}

// A Piece is a part of a file that one task reads.
type Piece struct {
	// Start is the piece's first byte, and Before the number of records ahead of it.
	Start, Before int64
}

// Records reads one piece.
type Records[T, Origin any] interface {
	// Next returns the next record, and io.EOF after the last. A [Damage] ends the piece with a bad record.
	// Any other error makes just this record a bad one.
	Next(at Origin) (T, error)
	// Left estimates how much of the piece is still to be read.
	Left() (bytes, records int64)
	Close()
}

// A Damage is an error after which no more records can be read.
type Damage struct{ Cause error }

func (d Damage) Error() string { return d.Cause.Error() }

// Package file reads and writes files, on local disk or on S3. For az://, gs:// and hdfs:// paths,
// also import connectors/azure, connectors/gcs or connectors/hdfs.
//
// A source reads JSON Lines, JSON arrays and CSV, plain or compressed. It resumes only where it can tell that
// the file has not changed under its position. A sink writes JSON Lines or CSV exactly once:
// a file named part-* is committed and never changes, and all else stays in the hidden folder .weir.
//
// The functions in a [Decoder] or an [Encoder] are called concurrently.
package file

import (
	"time"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/internal/csvfile"
	"github.com/weirstream/weir/internal/wholefile"
	"github.com/weirstream/weir/stream"
)

// Source reads a file, a folder or a glob, given as a local path or a URL.
//
// JSON Lines are decoded by encoding/json. CSV columns fill the struct fields of the same name,
// or of the name in their csv or json tag; any other T is decoded from the row as a JSON object.
func Source[T any](path string, opts ...SourceOption) stream.Source[T] {
	return SourceWith(path, Decoder[T]{}, opts...)
}

// SourceWith is like [Source], with decoding of your own.
func SourceWith[T any](path string, dec Decoder[T], opts ...SourceOption) stream.Source[T] {
	return newSource(path, dec, opts)
}

// A Decoder turns input into records. A nil function decodes as [Source] does.
// An error makes a bad record, and need not repeat the origin. One marked by [stream.Retryable] is tried again instead.
type Decoder[T any] struct {
	// JSON gets a line of valid UTF-8 that is not blank, or an element of a file that is one array.
	// Its bytes are reused after the call. If it refuses NaN or Infinity, it is called again with null for them.
	JSON func(line []byte, at connectors.Origin) (T, error)
	// CSV gets a row that is not empty.
	CSV func(row Row, at connectors.Origin) (T, error)
	// Text, if set, takes the place of CSV. It gets each row as it is written, even a blank one, which with
	// [Quote] 0 is each line. Its bytes are reused after the call.
	Text func(row []byte, at connectors.Origin) (T, error)
	// Whole is set by Weir's packages for formats that are not text, such as parquet.
	Whole map[Format]wholefile.Decoder[T, connectors.Origin]
}

// A Row is a row of a CSV file.
//
// Its fields Header and Cells are string slices of one length. Header is shared by the rows of a
// split and must not be changed. Cells is reused after the call, but its strings may be kept.
//
// AppendCell(dst, i) appends a cell as the JSON number, boolean, null or string that it spells,
// and AppendJSON(dst) the whole row as a JSON object. Both refuse a number that is ambiguous.
type Row = csvfile.Row

// Sink writes records as JSON Lines, or as [CSV], into a folder, given as a local path or a URL.
func Sink[T any](path string, opts ...SinkOption) stream.Sink[T] {
	return SinkWith(path, Encoder[T]{}, opts...)
}

// SinkWith is like [Sink], with encoding or partitions of your own.
func SinkWith[T any](path string, enc Encoder[T], opts ...SinkOption) stream.Sink[T] {
	return newSink(path, enc, opts)
}

// An Encoder says how and where a record is written. An error fails the job.
type Encoder[T any] struct {
	// JSON appends a record to dst as one line, without a line end. Nil means encoding/json.
	JSON func(dst []byte, v T) ([]byte, error)
	// PartitionBy puts each record in folders name=value, outermost first.
	PartitionBy []Partition[T]
	// Whole takes the place of JSON. It is set by Weir's packages for formats that are not text, such as parquet.
	Whole *wholefile.Encoding[T]
}

// A Partition is one level of folders below a sink's path.
type Partition[T any] struct {
	// Name holds letters, digits, '_' and '-', and starts with a letter.
	Name string
	// Value may return any text, which is escaped as Hive does. It returns "" for null.
	Value func(v T, eventTime time.Time) (string, error)
}

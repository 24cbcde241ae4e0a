package parquetfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// DuckDB writes the deltas between 32-bit integers with up to 33 bits, which the library misreads without an error.
// Deltas are stored alike for both widths, so such a column is read as one of 64 bits, and then narrowed.

// isNarrowDeltas reports whether all of a chunk's pages hold deltas of 32-bit integers. RLE is for their levels.
func isNarrowDeltas(chunk *format.ColumnMetaData) bool {
	isOther := func(e format.Encoding) bool { return e != format.DeltaBinaryPacked && e != format.RLE }
	return chunk.Type == format.Int32 && slices.Contains(chunk.Encoding, format.DeltaBinaryPacked) &&
		!slices.ContainsFunc(chunk.Encoding, isOther)
}

// widened opens a file again, as if another footer followed it, in which all 32-bit integers have 64.
func widened(file *parquet.File, readSize int) (*parquet.File, error) {
	metadata := *file.Metadata()
	metadata.Schema = slices.Clone(metadata.Schema)
	for i, element := range metadata.Schema {
		if element.Type == thrift.New(format.Int32) {
			metadata.Schema[i] = format.SchemaElement{
				Name: element.Name, RepetitionType: element.RepetitionType, Type: thrift.New(format.Int64),
			}
		}
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &metadata)
	if err != nil {
		return nil, err
	}
	footer = append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...)
	return openChecked(extended{file, bytes.NewReader(footer)}, file.Size()+int64(len(footer)), readSize)
}

// extended is a file with more bytes after its end. No read spans both.
type extended struct {
	file *parquet.File
	more io.ReaderAt
}

func (e extended) ReadAt(p []byte, offset int64) (int, error) {
	if offset >= e.file.Size() {
		return e.more.ReadAt(p, offset-e.file.Size())
	}
	return e.file.ReadAt(p, offset)
}

func narrow(values []parquet.Value) {
	for i, v := range values {
		if !v.IsNull() {
			values[i] = parquet.Int32Value(int32(v.Int64())).Level(v.RepetitionLevel(), v.DefinitionLevel(), v.Column())
		}
	}
}

// Package avrofile reads and writes Avro container files, with the options and the promises of package file.
//
// Struct fields match by their name or their avro tag, as in github.com/twmb/avro, which does the encoding.
package avrofile

import (
	"github.com/twmb/avro"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/avroblocks"
	"github.com/weirstream/weir/internal/avroschema"
	"github.com/weirstream/weir/internal/wholefile"
	"github.com/weirstream/weir/stream"
)

// Source reads a file, a folder or a glob. A field of T that a file's schema lacks stays zero.
func Source[T any](path string, opts ...file.SourceOption) stream.Source[T] {
	whole := map[file.Format]wholefile.Decoder[T, connectors.Origin]{file.Avro: avroblocks.Decoder(reading[T])}
	return file.SourceWith(path, file.Decoder[T]{Whole: whole}, append([]file.SourceOption{file.Avro}, opts...)...)
}

func reading[T any](schema *avro.Schema, _ []wholefile.Folder) avroblocks.Reading[T, connectors.Origin] {
	var nowhere any = new(any)
	if schema.Root().Type == "record" {
		nowhere = new(struct{})
	}
	return avroblocks.Reading[T, connectors.Origin]{
		Measure: func(data []byte) (int, error) {
			rest, err := schema.Decode(data, nowhere, avro.SkipUnknown())
			return len(data) - len(rest), err
		},
		Decode: func(record []byte, _ connectors.Origin) (v T, err error) {
			_, err = schema.Decode(record, &v, avro.SkipUnknown())
			return v, err
		},
	}
}

// Sink writes records into a folder, exactly once, with the schema of their Go type. Blocks are compressed with
// [file.Snappy] unless an option says otherwise, and files grow across checkpoints as [file.Roll] says.
func Sink[T any](path string, opts ...file.SinkOption) stream.Sink[T] {
	return SinkWith(path, Encoder[T]{}, opts...)
}

// An Encoder says how and where records are written.
type Encoder[T any] struct {
	// Schema is the text of an .avsc file. The default is the schema of the Go type.
	Schema string
	// PartitionBy puts each record in folders name=value, outermost first.
	PartitionBy []file.Partition[T]
}

// SinkWith is like [Sink], with a schema or partitions of your own.
func SinkWith[T any](path string, enc Encoder[T], opts ...file.SinkOption) stream.Sink[T] {
	schema, err := avroschema.GivenOrOf[T](enc.Schema)
	if err == nil {
		enc.Schema = schema.String()
	}
	whole := avroblocks.Encoding(enc.Schema, err, func(dst []byte, v T) ([]byte, error) {
		return schema.AppendEncode(dst, &v)
	})
	return file.SinkWith(path, file.Encoder[T]{Whole: whole, PartitionBy: enc.PartitionBy}, opts...)
}

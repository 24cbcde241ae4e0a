// Package parquet reads and writes Parquet files, with the options and the promises of package file.
// It is a package of its own so that other jobs do not link it.
//
// A struct's fields are the columns. Each is named by its parquet tag, its json tag or else as in Go,
// and the parquet tag may also choose the type that is written:
//
//	type Order struct {
//		ID     int64     `parquet:"id"`
//		Total  string    `parquet:"total,decimal(10,2)"`
//		Placed time.Time `parquet:"placed,millis"`
//		Note   *string   `parquet:"note"`
//	}
//
// A time.Time is an instant in microseconds, unless its tag has date, millis, nanos or local.
// A map[string]any as the record has all of a file's columns, and is written with the types of its values.
package parquet

import (
	"fmt"
	"reflect"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/parquetfile"
	"github.com/weirstream/weir/internal/wholefile"
	"github.com/weirstream/weir/stream"
)

// Source reads a file, a folder or a glob, and fetches only the columns that T has fields for.
// A folder named name=value stands for a column that its files lack.
//
// Names match whatever their case, spaces and punctuation, and null leaves a field zero. A file in which
// no column fits a field is a bad record, unless the field is a pointer or its tag says omitempty.
func Source[T any](path string, opts ...file.SourceOption) stream.Source[T] {
	decoder := parquetfile.Decoder(func(r *parquetfile.Row) (func(connectors.Origin) (T, error), error) {
		fill, err := bindRecord(reflect.TypeFor[T](), r)
		return func(connectors.Origin) (v T, err error) {
			err = fill(reflect.ValueOf(&v).Elem())
			return v, err
		}, err
	})
	whole := map[file.Format]wholefile.Decoder[T, connectors.Origin]{file.Parquet: decoder}
	return file.SourceWith(path, file.Decoder[T]{Whole: whole}, append([]file.SourceOption{file.Parquet}, opts...)...)
}

// Sink writes records into a folder, exactly once. Files are compressed with [file.Snappy] unless an option
// says otherwise, and grow across checkpoints as [file.Roll] says: by default to 128 MiB or for 15 minutes.
func Sink[T any](path string, opts ...file.SinkOption) stream.Sink[T] {
	return PartitionedSink[T](path, nil, opts...)
}

// PartitionedSink is like [Sink], and puts each record in folders name=value, outermost first.
func PartitionedSink[T any](path string, by []file.Partition[T], opts ...file.SinkOption) stream.Sink[T] {
	return file.SinkWith(path, file.Encoder[T]{Whole: encodingOf[T](), PartitionBy: by}, opts...)
}

func encodingOf[T any]() *wholefile.Encoding[T] {
	t := reflect.TypeFor[T]()
	record, stage, err := stagerOf(t, "", typing{inferred: isObject(t)})
	if err == nil && record.Kind != parquetfile.Struct {
		err = fmt.Errorf("a %v has no columns; write a struct or a map[string]any", t)
	}
	encoding := parquetfile.Encoding(record.Fields, record.Open, func(dst []byte, v T) ([]byte, error) {
		return stage(dst, reflect.ValueOf(&v).Elem())
	})
	if err != nil {
		encoding.Header = func(string) ([]byte, error) { return nil, err }
	}
	return encoding
}

// isObject reports whether t is a map that can stand for a struct.
func isObject(t reflect.Type) bool {
	return t.Kind() == reflect.Map && t.Key().Kind() == reflect.String
}

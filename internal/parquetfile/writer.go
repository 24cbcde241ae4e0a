package parquetfile

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

const (
	// rowGroupSize is in staged bytes, and bounds what a Writer holds in memory.
	rowGroupSize = 16 << 20
	// The library gets values in batches of this many records or bytes.
	batchRecords, batchSize = 128, 256 << 10
	// pagesSize is what the columns' open pages share, though each has between the other two.
	pagesSize, minPageSize, maxPageSize = 4 << 20, 8 << 10, 256 << 10
	maxDictionarySize                   = 256 << 10
	maxBoundSize                        = 4 << 10
)

// codecs goes by the names of file.Compression.
var codecs = map[string]compress.Codec{
	"": &parquet.Snappy, "Snappy": &parquet.Snappy, "None": &parquet.Uncompressed, "Gzip": &parquet.Gzip,
	"Zstd": &parquet.Zstd, "LZ4": &parquet.Lz4Raw, "Brotli": &parquet.Brotli,
}

func codecOf(compression string) (compress.Codec, error) {
	if codec, known := codecs[compression]; known {
		return codec, nil
	}
	return nil, fmt.Errorf("compression is %q; use Snappy, Zstd, Gzip, LZ4, Brotli or None for Parquet", compression)
}

// A Schema is the columns of a file.
type Schema struct {
	root    Field
	checker *shredder
}

// NewSchema returns a schema with those columns. If it is open, records may have further members.
func NewSchema(columns []Field, open bool) (*Schema, error) {
	root := Field{Name: "record", Kind: Struct, Required: true, Fields: columns, Open: open}
	if err := root.validate(); err != nil {
		return nil, err
	}
	return &Schema{root, newShredder(root, root, 0, 0, nil)}, nil
}

// Check returns why a staged record cannot be written.
func (s *Schema) Check(record []byte) error { return s.checker.shred((*items)(&record).next(), 0) }

// A Writer writes one file.
type Writer struct {
	dst      io.Writer
	codec    compress.Codec
	schema   *parquet.Schema
	file     *parquet.GenericWriter[any]
	shredder *shredder
	columns  []*columnBatch
	// batch holds the records that the columns' values point into.
	batch            []byte
	batched, inGroup int
}

// NewWriter starts a file. The schema must be neither open nor have a field of the kind Any.
// The compression is Snappy, which is the default, Zstd, Gzip, LZ4, Brotli or None.
func NewWriter(dst io.Writer, schema *Schema, compression string) (*Writer, error) {
	if !schema.root.isSettled() {
		return nil, errors.New("a column has no type")
	}
	return newWriter(dst, schema.root, schema.root, compression)
}

func newWriter(dst io.Writer, declared, settled Field, compression string) (*Writer, error) {
	codec, err := codecOf(compression)
	if err != nil {
		return nil, err
	}
	w := &Writer{dst: dst, codec: codec, schema: parquet.NewSchema("schema", settled.bareNode())}
	w.shredder = newShredder(declared, settled, 0, 0, &w.columns)
	return w, nil
}

// begin waits for the first batch. The library puts a column's least and greatest value in the footer whole,
// so a column that starts with long ones gets no bounds.
func (w *Writer) begin() {
	options := []parquet.WriterOption{
		w.schema, parquet.Compression(w.codec),
		parquet.DataPageVersion(1), // which every reader takes
		parquet.DataPageStatistics(false), parquet.DeprecatedDataPageStatistics(false),
		parquet.DictionaryMaxBytes(maxDictionarySize),
		parquet.PageBufferSize(min(max(pagesSize/len(w.columns), minPageSize), maxPageSize)),
	}
	isLong := func(v parquet.Value) bool { return v.Kind() == parquet.ByteArray && len(v.ByteArray()) > maxBoundSize }
	for i, path := range w.schema.Columns() {
		if slices.ContainsFunc(w.columns[i].values, isLong) {
			options = append(options, parquet.SkipPageBounds(path...))
		}
	}
	w.file = parquet.NewGenericWriter[any](w.dst, options...)
}

// Write adds a staged record, and keeps no reference to it. An error spoils the file, so ask [Schema.Check] first.
func (w *Writer) Write(record []byte) error {
	start := len(w.batch)
	w.batch = append(w.batch, record...)
	kept := items(w.batch[start:])
	if err := w.shredder.shred(kept.next(), 0); err != nil {
		return err
	}
	w.batched++
	w.inGroup += len(record)
	if w.batched < batchRecords && len(w.batch) < batchSize {
		return nil
	}
	if err := w.passBatch(); err != nil || w.inGroup < rowGroupSize {
		return err
	}
	w.inGroup = 0
	return w.file.Flush()
}

func (w *Writer) passBatch() error {
	if w.file == nil {
		w.begin()
	}
	for i, column := range w.file.ColumnWriters() {
		c := w.columns[i]
		if _, err := column.WriteRowValues(c.values); err != nil {
			return err
		}
		c.values = c.values[:0]
	}
	w.batch, w.batched = w.batch[:0], 0
	return nil
}

// Size estimates how large the file is so far.
func (w *Writer) Size() int64 {
	if w.file == nil {
		return int64(len(w.batch))
	}
	return w.file.Size() + int64(len(w.batch))
}

// Close ends the file.
func (w *Writer) Close() error {
	if err := w.passBatch(); err != nil {
		return err
	}
	return w.file.Close()
}

// Statistics describes one leaf column of a whole file.
type Statistics struct {
	Field Field
	// Size is in stored bytes. Values counts nulls and NaNs too.
	Size, Values, Nulls, NaNs int64
	// Min and Max are as Parquet stores the value: numbers little-endian in 4 or 8 bytes, text and bytes as they are,
	// and a decimal of over 18 digits big-endian. They are nil where there is no bound.
	Min, Max []byte
}

// Statistics describes the leaf columns of a closed file, depth first.
func (w *Writer) Statistics() []Statistics {
	all := make([]Statistics, len(w.columns))
	for i, c := range w.columns {
		s, t := Statistics{Field: c.field, NaNs: c.nans}, c.field.bareNode().Type()
		compare := func(a, b []byte) int { return t.Compare(t.Kind().Value(a), t.Kind().Value(b)) }
		bounded := true
		for _, group := range w.file.File().Metadata().RowGroups {
			chunk := group.Columns[i].MetaData
			least, most, nulls := chunk.Statistics.MinValue, chunk.Statistics.MaxValue, chunk.Statistics.NullCount
			s.Size, s.Values, s.Nulls = s.Size+chunk.TotalCompressedSize, s.Values+chunk.NumValues, s.Nulls+nulls
			if least == nil || most == nil {
				bounded = bounded && nulls == chunk.NumValues
				continue
			}
			if s.Min == nil || compare(least, s.Min) < 0 {
				s.Min = least
			}
			if s.Max == nil || compare(most, s.Max) > 0 {
				s.Max = most
			}
		}
		if !bounded {
			s.Min, s.Max = nil, nil
		}
		all[i] = s
	}
	return all
}

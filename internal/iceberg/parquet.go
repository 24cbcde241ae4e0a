package iceberg

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/parquetfile"
)

const microDigits = 6

var parquetKinds = [...]parquetfile.Kind{
	Boolean: parquetfile.Bool, Int: parquetfile.Int32, Long: parquetfile.Int64,
	Float: parquetfile.Float32, Double: parquetfile.Float64, Decimal: parquetfile.Decimal,
	Date: parquetfile.Date, Time: parquetfile.Time, Timestamp: parquetfile.Timestamp, TimestampTZ: parquetfile.Instant,
	String: parquetfile.Text, UUID: parquetfile.UUID, Binary: parquetfile.Bytes, Fixed: parquetfile.Bytes,
	Struct: parquetfile.Struct, List: parquetfile.List, Map: parquetfile.Map,
}

var codecs = map[string]string{
	"zstd": "Zstd", "snappy": "Snappy", "gzip": "Gzip", "lz4": "LZ4", "lz4_raw": "LZ4", "brotli": "Brotli",
	"uncompressed": "None",
}

func codecOf(properties map[string]string) (string, error) {
	const property = "write.parquet.compression-codec"
	if codec, known := codecs[strings.ToLower(cmp.Or(properties[property], "zstd"))]; known {
		return codec, nil
	}
	return "", fmt.Errorf("the property %s is %q; use zstd, snappy, gzip, lz4, brotli or uncompressed",
		property, properties[property])
}

func parquetFields(fields Fields) (converted []parquetfile.Field) {
	for _, f := range fields {
		t := f.Type
		c := parquetfile.Field{Name: f.Name, ID: f.ID, Required: f.Required, Kind: parquetKinds[t.Kind]}
		c.Precision, c.Scale, c.Fields = cmp.Or(t.Precision, t.Length), t.Scale, parquetFields(t.Fields)
		if t.Kind == Time || t.Kind == Timestamp || t.Kind == TimestampTZ {
			c.Precision = microDigits
		}
		converted = append(converted, c)
	}
	return converted
}

func appendParquet(dst []byte, v Value, t *Type) []byte {
	if !v.Present {
		return parquetfile.AppendNull(dst)
	}
	switch t.Kind {
	case Boolean:
		return parquetfile.AppendBool(dst, v.N != 0)
	case Int, Long:
		return parquetfile.AppendInt(dst, v.N)
	case Float, Double:
		return parquetfile.AppendFloat(dst, v.float())
	case Decimal:
		return parquetfile.AppendDecimal(dst, v.unscaled(), t.Scale)
	case Date:
		return parquetfile.AppendMoment(dst, parquetfile.Date, dateOf(v.N))
	case Time, Timestamp, TimestampTZ:
		return parquetfile.AppendMoment(dst, parquetKinds[t.Kind], time.UnixMicro(v.N))
	case String:
		return parquetfile.AppendText(dst, v.Bytes)
	case UUID, Binary, Fixed:
		return parquetfile.AppendBytes(dst, v.Bytes)
	}
	dst, start := parquetfile.Begin(dst, parquetKinds[t.Kind])
	for i, part := range v.Parts {
		dst = appendParquet(dst, part, &t.Fields[i%len(t.Fields)].Type)
	}
	return parquetfile.End(dst, start)
}

// A localFile is a Parquet file that is yet to be uploaded.
type localFile struct {
	*parquetfile.Writer
	file     *os.File
	buffered *bufio.Writer
	row      *Type
	rows     int64
	gauges   []gauge
	staged   []byte
}

func newLocalFile(row *Type, properties map[string]string) (*localFile, error) {
	codec, err := codecOf(properties)
	if err != nil {
		return nil, err
	}
	schema, err := parquetfile.NewSchema(parquetFields(row.Fields), false)
	if err != nil {
		return nil, err
	}
	f := &localFile{row: row, gauges: gauges(row.Fields, properties, "", nil), buffered: bufio.NewWriterSize(nil, 32<<10)}
	f.Writer, err = parquetfile.NewWriter(f.buffered, schema, codec)
	if err != nil {
		return nil, err
	}
	f.file, err = scratchFile()
	if err != nil {
		return nil, err
	}
	f.buffered.Reset(f.file)
	return f, nil
}

func (f *localFile) add(row Value) error {
	f.rows++
	for i := range f.gauges {
		g := &f.gauges[i]
		g.add(row.at(g.path), &g.field.Type)
	}
	f.staged = appendParquet(f.staged[:0], row, f.row)
	return f.Write(f.staged)
}

// finish ends the content, and describes it. The file stays open.
func (f *localFile) finish() (dataFile, error) {
	if err := f.Close(); err != nil {
		return dataFile{}, err
	}
	if err := f.buffered.Flush(); err != nil {
		return dataFile{}, err
	}
	info, err := f.file.Stat()
	if err != nil {
		return dataFile{}, err
	}
	described := dataFile{Format: "PARQUET", Rows: f.rows, Size: info.Size()}
	for i := range f.gauges {
		f.gauges[i].report(&described)
	}
	return described, nil
}

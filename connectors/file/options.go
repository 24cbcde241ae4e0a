package file

import (
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/connectors/internal/csvfile"
)

// A SourceOption adjusts a source.
type SourceOption interface{ applyToSource(*sourceConfig) }

// A SinkOption adjusts a sink.
type SinkOption interface{ applyToSink(*sinkConfig) }

type sourceConfig struct {
	s3          access
	format      Format
	compression Compression
	watch       *time.Duration
	splitSize   *int64
	encoding    string
	csv         csvfile.Dialect
}

type sinkConfig struct {
	s3           access
	format       Format
	compression  Compression
	rollSize     int64
	rollInterval time.Duration
	byCheckpoint bool
	extension    string
	csv          CSVOutput
	success      *SuccessMarker
}

type sourceOption func(*sourceConfig)

func (o sourceOption) applyToSource(c *sourceConfig) { o(c) }

type sinkOption func(*sinkConfig)

func (o sinkOption) applyToSink(c *sinkConfig) { o(c) }

// S3 is an option that says how to reach an s3:// path. What it leaves empty comes from the
// usual AWS_ variables of the environment, which in a cluster are those of the checkpoint storage.
type S3 struct {
	Endpoint, Region string
	// The credentials go together: with an AccessKeyID, none of them comes from the environment.
	AccessKeyID, SecretAccessKey, SessionToken string
	// CAFile names a PEM file of authorities to trust.
	CAFile string
}

func (s S3) applyToSource(c *sourceConfig) { c.s3.S3 = s }
func (s S3) applyToSink(c *sinkConfig)     { c.s3.S3 = s }

// A Format is an option that says what files hold. By default a source goes by their extensions,
// and a sink writes JSON Lines.
type Format string

// The formats. Parquet and Avro need the sources and sinks of their own packages.
const (
	JSONLines Format = "JSONLines"
	CSV       Format = "CSV"
	Parquet   Format = "Parquet"
	Avro      Format = "Avro"
)

func (f Format) applyToSource(c *sourceConfig) { c.format = f }
func (f Format) applyToSink(c *sinkConfig)     { c.format = f }

// Watch keeps looking for new files at this interval, which makes the source endless.
// Each file is read once, so write it elsewhere or under a hidden name, and move it in.
func Watch(interval time.Duration) SourceOption {
	return sourceOption(func(c *sourceConfig) { c.watch = &interval })
}

// SplitSize sets the size of the pieces in which tasks share a big file. The default is 64 MiB for plain text,
// and 8 MiB for Parquet, which is cut between row groups. Each piece has its own watermark and its own entry
// in every checkpoint.
func SplitSize(bytes int64) SourceOption {
	return sourceOption(func(c *sourceConfig) { c.splitSize = &bytes })
}

// Encoding names the character set of files without a byte-order mark, such as "windows-1252".
// The default is UTF-8.
func Encoding(name string) SourceOption {
	return sourceOption(func(c *sourceConfig) { c.encoding = name })
}

// Separator sets the ASCII character between CSV cells. By default a file's first lines
// decide between comma, semicolon, tab and '|'.
func Separator(r rune) SourceOption {
	return sourceOption(func(c *sourceConfig) { c.csv.Separator = r })
}

// Quote sets the ASCII character around CSV cells that hold a separator or a line break. The default is '"'.
// With 0 no character quotes, as in most tab-separated files.
func Quote(r rune) SourceOption {
	return sourceOption(func(c *sourceConfig) { c.csv.Quote = &r })
}

// SkipLines says how many lines, such as a title, stand above a CSV file's header.
// Without it, a file that seems to start with a title is refused.
func SkipLines(n int) SourceOption {
	return sourceOption(func(c *sourceConfig) { c.csv.SkipLines = &n })
}

// Columns names the columns of CSV files that have no header.
func Columns(names ...string) SourceOption {
	return sourceOption(func(c *sourceConfig) { c.csv.Columns = names })
}

// Nulls lists the CSV cells that mean null besides the empty one, such as "NA".
func Nulls(spellings ...string) SourceOption {
	return sourceOption(func(c *sourceConfig) { c.csv.Nulls = spellings })
}

// TextColumns names CSV columns whose cells are text even when they look like numbers or booleans.
func TextColumns(names ...string) SourceOption {
	return sourceOption(func(c *sourceConfig) { c.csv.TextColumns = names })
}

// Decimal sets the decimal mark of CSV numbers to '.' or ','; the other may then group thousands.
// Without it the mark is '.', and a cell such as 12,5 or 1,234 is a bad record.
func Decimal(mark rune) SourceOption {
	return sourceOption(func(c *sourceConfig) { c.csv.Decimal = mark })
}

// A Compression is an option that says how files are compressed.
// By default a source goes by each file's extension, and a sink writes plain files.
type Compression string

// The compressions. A sink adds .gz or .zst to the name of a text file. The others are for formats such as Parquet,
// which are compressed within.
const (
	Uncompressed Compression = "None"
	Gzip         Compression = "Gzip"
	Zstd         Compression = "Zstd"
	Snappy       Compression = "Snappy"
	LZ4          Compression = "LZ4"
	Brotli       Compression = "Brotli"
)

func (z Compression) applyToSource(c *sourceConfig) { c.compression = z }
func (z Compression) applyToSink(c *sinkConfig)     { c.compression = z }

func (z Compression) validate() error {
	if !slices.Contains([]Compression{"", Uncompressed, Gzip, Zstd}, z) {
		return fmt.Errorf("compression is %q; use None, Gzip or Zstd for text", z)
	}
	return nil
}

// Extension ends the names of a sink's files in place of ".jsonl", for an [Encoder] that writes other lines.
func Extension(extension string) SinkOption {
	return sinkOption(func(c *sinkConfig) { c.extension = extension })
}

// Roll keeps a sink's files growing across checkpoints, until they hold size bytes before
// compression or are interval old. Records become visible that much later. A zero stands for
// 128 MiB or 15 minutes, unless both are zero.
//
// By default a file ends at every checkpoint, and at 16 MiB, which a worker's file sink tasks share.
// Parquet and Avro files always roll.
func Roll(size int64, interval time.Duration) SinkOption {
	return sinkOption(func(c *sinkConfig) { c.rollSize, c.rollInterval = size, interval })
}

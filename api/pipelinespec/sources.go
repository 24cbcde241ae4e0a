package pipelinespec

import "k8s.io/apimachinery/pkg/api/resource"

// PipelineSource reads records from files, Kafka, PostgreSQL or a generator.
// +kubebuilder:validation:XValidation:rule="(has(self.file)?1:0)+(has(self.kafka)?1:0)+(has(self.postgres)?1:0)+(has(self.generator)?1:0)==1",message="set exactly one of file, kafka, postgres and generator"
type PipelineSource struct {
	// Name is how steps refer to this source. It identifies the source's position across upgrades.
	Name StepName `json:"name"`
	// File reads files of JSON Lines, CSV, Parquet or Avro.
	// +optional
	File *FileSource `json:"file,omitempty"`
	// Kafka reads messages in JSON, Avro or Protobuf.
	// +optional
	Kafka *KafkaSource `json:"kafka,omitempty"`
	// Postgres reads a table of PostgreSQL and its changes. It needs no primaryKey.
	// +optional
	Postgres *PostgresSource `json:"postgres,omitempty"`
	// Generator makes up records, the same ones on every run.
	// +optional
	Generator *GeneratorSource `json:"generator,omitempty"`
	// Schema gives fields SQL's types, as in "id BIGINT, total DECIMAL(10, 2)". Other fields stay as they are read.
	// A record with a value that does not fit is a bad record.
	// +kubebuilder:validation:MaxLength=16384
	// +optional
	Schema string `json:"schema,omitempty"`
	// PrimaryKey names the fields that identify a row, which makes the source a table: a later row
	// replaces the one with its key, and a Kafka tombstone deletes it.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	PrimaryKey *[]string `json:"primaryKey,omitempty"` // A pointer keeps the struct comparable.
	// Envelope is Debezium where each record is one of its change events. It needs primaryKey.
	// +kubebuilder:validation:Enum=Debezium
	// +optional
	Envelope string `json:"envelope,omitempty"`
	// ForgetDeletesAfter is how long a table remembers a deleted key, so that an older row from another file
	// or partition cannot bring it back. By default it does so forever.
	// +optional
	ForgetDeletesAfter Duration `json:"forgetDeletesAfter,omitempty"`
	// EventTime says when each record happened. Windows need it, and so do joins that go by time.
	// +optional
	EventTime *EventTime `json:"eventTime,omitempty"`
	// RateLimit is the most records a second, over the whole source. By default there is no limit.
	// +kubebuilder:validation:Minimum=1
	// +optional
	RateLimit *int64 `json:"rateLimit,omitempty"`
	// After names a source that must end first. This one then continues its stream and its watermark.
	// +optional
	After StepName `json:"after,omitempty"`
}

// EventTime says where a record's time stands and how disordered records may be.
type EventTime struct {
	// Field holds the time. Dots reach into objects.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Field string `json:"field"`
	// Format is EpochSeconds, EpochMillis, EpochMicros, EpochNanos, or a Go layout such as "02/01/2006 15:04".
	// By default it is RFC 3339 or another year-first spelling, and a number is seconds
	// or milliseconds since 1970, told apart by its size.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Format string `json:"format,omitempty"`
	// TimeZone is the zone of times that state none, such as America/New_York. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
	// MaxDelay is how far a record may trail the latest of its file or partition before it is late.
	// Without it no record is late and windows close when the input ends, so an endless source must set it
	// if a window, a join or a ttl follows. Where none does and nothing reads its late records, none is dropped.
	// +optional
	MaxDelay Duration `json:"maxDelay,omitempty"`
	// MaxAhead is how far a record's time may lie ahead of the clock. A record beyond it is a bad record,
	// and does not move the watermark. By default it is taken, with a warning.
	// +optional
	MaxAhead Duration `json:"maxAhead,omitempty"`
	// IdleTimeout is how long a file or partition may have nothing to read before windows stop
	// waiting for it. By default they wait forever.
	// +optional
	IdleTimeout Duration `json:"idleTimeout,omitempty"`
}

// FileLocation says where files are. A path in the same kind of storage as the checkpoints uses their endpoint
// and credentials unless it names its own.
type FileLocation struct {
	// Path is local or starts with s3://, az://, gs:// or hdfs://. A source takes a file, a folder or a glob,
	// and a sink a folder.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	Path string `json:"path"`
	// Endpoint is the URL of the service, or for az:// that of the storage account.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Endpoint string `json:"endpoint,omitempty"`
	// Region is an S3 bucket's region.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Region string `json:"region,omitempty"`
	// CredentialsSecretRef names a Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or
	// with the keys that checkpoint.storage takes for that kind of path.
	// +optional
	CredentialsSecretRef *PipelineSecretRef `json:"credentialsSecretRef,omitempty"`
}

// FileSource reads files of JSON Lines, of one JSON array or of CSV, plain or compressed with gzip or zstd.
type FileSource struct {
	FileLocation `json:",inline"`
	// Format is JSONLines, which also reads a JSON array of objects, CSV, Parquet or Avro.
	// By default each file's extension decides.
	// +kubebuilder:validation:Enum=JSONLines;CSV;Parquet;Avro;jsonl;json;csv;parquet;avro
	// +optional
	Format string `json:"format,omitempty"`
	// Compression is None, Gzip or Zstd. By default each file's extension decides.
	// +kubebuilder:validation:Enum=None;Gzip;Zstd;none;gzip;zstd
	// +optional
	Compression string `json:"compression,omitempty"`
	// Watch is how often to look for new files. With it the source never ends.
	// +optional
	Watch Duration `json:"watch,omitempty"`
	// SplitSize is the size of the pieces in which tasks share a big file.
	// The default is 64Mi for plain text, and 8Mi for Parquet.
	// +optional
	SplitSize *resource.Quantity `json:"splitSize,omitempty"`
	// Encoding is the character set of files without a byte-order mark, such as windows-1252. The default is UTF-8.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Encoding string `json:"encoding,omitempty"`
	// Separator is the character between CSV cells. By default a file's first lines decide.
	// +kubebuilder:validation:MaxLength=1
	// +optional
	Separator string `json:"separator,omitempty"`
	// Quote is the character around CSV cells that hold a separator or a line break. The default is the double quote.
	// With "", no character quotes, as in most tab-separated files.
	// +kubebuilder:validation:MaxLength=1
	// +optional
	Quote *string `json:"quote,omitempty"`
	// SkipLines is the number of lines, such as a title, above a CSV file's header.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	SkipLines *int32 `json:"skipLines,omitempty"`
	// Columns names the columns of CSV files that have no header.
	// +kubebuilder:validation:MaxItems=1024
	// +listType=atomic
	// +optional
	Columns []string `json:"columns,omitempty"`
	// Nulls lists the CSV cells that mean null besides the empty one, such as NA.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Nulls []string `json:"nulls,omitempty"`
	// TextColumns lists the CSV columns that stay text even where a cell looks like a number or a boolean.
	// +kubebuilder:validation:MaxItems=1024
	// +listType=atomic
	// +optional
	TextColumns []string `json:"textColumns,omitempty"`
	// Decimal is the decimal mark of CSV numbers, "." or ",". Once it is stated, the other may group thousands.
	// +kubebuilder:validation:MaxLength=1
	// +optional
	Decimal string `json:"decimal,omitempty"`
}

// GeneratorSource makes up records. They depend on these settings alone.
type GeneratorSource struct {
	// Count is the number of records. Without it the source never ends.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Count *int64 `json:"count,omitempty"`
	// Fields gives each field's expression, which may use `index` (0, 1, 2, ...), `time`, random() and pick(list).
	// Every record also has the fields `index` and `time`.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	Fields map[string]Expression `json:"fields,omitempty"`
	// Start is the `time` of the first record, in RFC 3339. The default is 2026-01-01T00:00:00Z.
	// With `now`, each record has the time at which it is made, and there is no Interval.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Start string `json:"start,omitempty"`
	// Interval is how much later each record's `time` is than the one before. The default is 1s.
	// +optional
	Interval Duration `json:"interval,omitempty"`
	// Seed chooses another run of random() and pick().
	// +optional
	Seed int64 `json:"seed,omitempty"`
}

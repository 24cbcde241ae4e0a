package pipelinespec

import "k8s.io/apimachinery/pkg/api/resource"

// PipelineSink writes records to files, to Kafka, to a database, to a lake or to standard output.
// +kubebuilder:validation:XValidation:rule="(has(self.file)?1:0)+(has(self.kafka)?1:0)+(has(self.postgres)?1:0)+(has(self.iceberg)?1:0)+(has(self.stdout)?1:0)==1",message="set exactly one of file, kafka, postgres, iceberg and stdout"
type PipelineSink struct {
	// Name identifies the sink's pending output across upgrades.
	Name StepName `json:"name"`
	// From names the sources and steps to read, which are merged. The default is the last step.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	From []StreamName `json:"from,omitempty"`
	// PrimaryKey names the fields that identify a row at the destination. The sink then writes, at each checkpoint,
	// the new row or a delete for each key that has changed.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	PrimaryKey []string `json:"primaryKey,omitempty"`
	// File writes files, exactly once.
	// +optional
	File *FileSink `json:"file,omitempty"`
	// Kafka writes messages in JSON, Avro or Protobuf.
	// +optional
	Kafka *KafkaSink `json:"kafka,omitempty"`
	// Postgres appends to a PostgreSQL table or upserts into it, exactly once.
	// +optional
	Postgres *PostgresSink `json:"postgres,omitempty"`
	// Iceberg appends to an Apache Iceberg table or upserts into it, exactly once.
	// +optional
	Iceberg *IcebergSink `json:"iceberg,omitempty"`
	// Stdout prints each record at once, so a record may be printed again after a failure.
	// +optional
	Stdout *StdoutSink `json:"stdout,omitempty"`
}

// StdoutSink prints JSON Lines. It has no settings.
type StdoutSink struct{}

// FileSink writes files named part-*. A file under such a name is committed and never changes.
type FileSink struct {
	FileLocation `json:",inline"`
	// Format is JSONLines (the default), CSV, Parquet or Avro.
	// +kubebuilder:validation:Enum=JSONLines;CSV;Parquet;Avro;jsonl;json;csv;parquet;avro
	// +optional
	Format string `json:"format,omitempty"`
	// Schema chooses the columns of any format but JSONLines, and gives them SQL's types, as in
	// "id BIGINT, total DECIMAL(10, 2)". By default a file has all fields of its records, typed by their values.
	// +kubebuilder:validation:MaxLength=16384
	// +optional
	Schema string `json:"schema,omitempty"`
	// PartitionBy sorts records into nested folders named name=value.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	PartitionBy []FilePartition `json:"partitionBy,omitempty"`
	// Roll lets a file grow across checkpoints. By default each checkpoint commits the text that was written,
	// and Parquet and Avro files grow to 128Mi or for 15m.
	// +optional
	Roll *FileRoll `json:"roll,omitempty"`
	// Compression is None (the default), Gzip or Zstd for text. Parquet also takes Snappy (its default), LZ4 and Brotli.
	// +kubebuilder:validation:Enum=None;Gzip;Zstd;Snappy;LZ4;Brotli;none;gzip;zstd;snappy;lz4;brotli
	// +optional
	Compression string `json:"compression,omitempty"`
	// Separator is the character between CSV cells. The default is a comma.
	// +kubebuilder:validation:MaxLength=1
	// +optional
	Separator string `json:"separator,omitempty"`
	// AllowFormulas writes CSV text that starts with =, +, - or @ as it is. By default it gets an apostrophe in front,
	// so that a spreadsheet does not run it.
	// +optional
	AllowFormulas bool `json:"allowFormulas,omitempty"`
	// SuccessMarker puts an empty file named _SUCCESS in each partition that is complete.
	// +optional
	SuccessMarker *FileSuccessMarker `json:"successMarker,omitempty"`
}

// FileSuccessMarker says when a partition is complete: once the watermark has passed its end.
type FileSuccessMarker struct {
	// Period is the span of event time that one partition holds, such as 1h or 1d. It must divide a day.
	// Without it, markers are written at the end of input.
	// +optional
	Period Duration `json:"period,omitempty"`
	// TimeZone is the zone whose clock the periods follow, such as Europe/Berlin. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
	// Delay is how far the watermark must be past a partition's end.
	// +optional
	Delay Duration `json:"delay,omitempty"`
}

// FilePartition is one level of folders.
type FilePartition struct {
	// Name stands before the = in the folder's name.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9_-]*$`
	Name string `json:"name"`
	// Value gives what stands after it.
	Value Expression `json:"value"`
}

// FileRoll says when a file is complete. It is committed with the next checkpoint after that.
type FileRoll struct {
	// Size completes a file that has grown this large, such as 128Mi.
	// +optional
	Size *resource.Quantity `json:"size,omitempty"`
	// Interval completes a file that has been open this long.
	// +optional
	Interval Duration `json:"interval,omitempty"`
}

package v1alpha1

import "k8s.io/apimachinery/pkg/api/resource"

// PipelineSink writes records to files, to Kafka, to a database or to standard output.
// +kubebuilder:validation:XValidation:rule="(has(self.file)?1:0)+(has(self.kafka)?1:0)+(has(self.postgres)?1:0)+(has(self.stdout)?1:0)==1",message="set exactly one of file, kafka, postgres and stdout"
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
	// File writes JSON Lines files, exactly once.
	// +optional
	File *FileSink `json:"file,omitempty"`
	// Kafka writes JSON messages.
	// +optional
	Kafka *KafkaSink `json:"kafka,omitempty"`
	// Postgres appends to a PostgreSQL table or upserts into it, exactly once.
	// +optional
	Postgres *PostgresSink `json:"postgres,omitempty"`
	// Stdout prints each record at once, so a record may be printed again after a failure.
	// +optional
	Stdout *StdoutSink `json:"stdout,omitempty"`
}

// StdoutSink prints JSON Lines. It has no settings.
type StdoutSink struct{}

// FileSink writes files named part-*.jsonl. A file under such a name is committed and never changes.
type FileSink struct {
	FileLocation `json:",inline"`
	// PartitionBy sorts records into nested folders named name=value.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	PartitionBy []FilePartition `json:"partitionBy,omitempty"`
	// Roll lets a file grow across checkpoints. By default each checkpoint commits what was written.
	// +optional
	Roll *FileRoll `json:"roll,omitempty"`
	// Compression is None (the default), Gzip or Zstd.
	// +kubebuilder:validation:Enum=None;Gzip;Zstd;none;gzip;zstd
	// +optional
	Compression string `json:"compression,omitempty"`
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

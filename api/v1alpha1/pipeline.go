package v1alpha1

import "github.com/weirstream/weir/api/pipelinespec"

// The parts of a job that its workers read. Package [pipelinespec] describes them.
type (
	AggregateStep     = pipelinespec.AggregateStep
	CallCache         = pipelinespec.CallCache
	CallStep          = pipelinespec.CallStep
	DedupeStep        = pipelinespec.DedupeStep
	Duration          = pipelinespec.Duration
	EventTime         = pipelinespec.EventTime
	Expression        = pipelinespec.Expression
	FileLocation      = pipelinespec.FileLocation
	FilePartition     = pipelinespec.FilePartition
	FileRoll          = pipelinespec.FileRoll
	FileSink          = pipelinespec.FileSink
	FileSource        = pipelinespec.FileSource
	FileSuccessMarker = pipelinespec.FileSuccessMarker
	GeneratorSource   = pipelinespec.GeneratorSource
	IcebergCatalog    = pipelinespec.IcebergCatalog
	IcebergS3         = pipelinespec.IcebergS3
	IcebergSink       = pipelinespec.IcebergSink
	JoinKeys          = pipelinespec.JoinKeys
	JoinStep          = pipelinespec.JoinStep
	KafkaConnection   = pipelinespec.KafkaConnection
	KafkaFormats      = pipelinespec.KafkaFormats
	KafkaOAuth        = pipelinespec.KafkaOAuth
	KafkaSASL         = pipelinespec.KafkaSASL
	KafkaSink         = pipelinespec.KafkaSink
	KafkaSource       = pipelinespec.KafkaSource
	KafkaTLS          = pipelinespec.KafkaTLS
	KeyRef            = pipelinespec.KeyRef
	LocalRef          = pipelinespec.LocalRef
	LookupStep        = pipelinespec.LookupStep
	MapStep           = pipelinespec.MapStep
	Pipeline          = pipelinespec.Pipeline
	PipelineSecretRef = pipelinespec.PipelineSecretRef
	PipelineSink      = pipelinespec.PipelineSink
	PipelineSource    = pipelinespec.PipelineSource
	PipelineStep      = pipelinespec.PipelineStep
	PostgresLookup    = pipelinespec.PostgresLookup
	PostgresSink      = pipelinespec.PostgresSink
	PostgresSource    = pipelinespec.PostgresSource
	PostgresTable     = pipelinespec.PostgresTable
	SchemaRegistry    = pipelinespec.SchemaRegistry
	StdoutSink        = pipelinespec.StdoutSink
	StepName          = pipelinespec.StepName
	StreamName        = pipelinespec.StreamName
	TopNStep          = pipelinespec.TopNStep
	UnnestStep        = pipelinespec.UnnestStep
	Variable          = pipelinespec.Variable
	VariableSource    = pipelinespec.VariableSource
	Window            = pipelinespec.Window
)

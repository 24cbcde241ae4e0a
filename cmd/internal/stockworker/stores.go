package stockworker

// Pipelines, scripts and the commands of weir reach every kind of storage.
import (
	_ "github.com/weirstream/weir/connectors/azure"
	_ "github.com/weirstream/weir/connectors/gcs"
	_ "github.com/weirstream/weir/connectors/hdfs"
)

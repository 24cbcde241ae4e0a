package workload

// A workload runs on every kind of storage.
import (
	_ "github.com/weirstream/weir/connectors/azure"
	_ "github.com/weirstream/weir/connectors/gcs"
	_ "github.com/weirstream/weir/connectors/hdfs"
)

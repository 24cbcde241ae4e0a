package stream_test

import (
	"regexp"
	"strings"
	"testing"
)

// optional has, for each connector that brings much code with it, the packages that only its importers may link.
var optional = map[string]string{
	"avro":     `twmb/avro`,
	"azure":    `connectors/azure`,
	"gcs":      `connectors/gcs|oauth2/google`,
	"hdfs":     `colinmarc/hdfs|jcmturner`,
	"iceberg":  `internal/iceberg`,
	"kafka":    `franz-go/pkg/kgo`,
	"parquet":  `parquet-go`,
	"postgres": `jackc`,
	"protobuf": `connectors/protobuf|protocompile`,
}

func TestAJobLinksOnlyTheConnectorsThatItImports(t *testing.T) {
	for connector, needs := range map[string]string{
		"file": "", "generator": "", "stdout": "",
		"azure": "azure", "gcs": "gcs", "hdfs": "hdfs", "kafka": "kafka", "postgres": "postgres",
		"avro": "avro", "avrofile": "avro", "protobuf": "protobuf", "parquet": "parquet",
		"iceberg": "iceberg parquet avro",
	} {
		packages := goCommand(t, "..", "list", "-deps", "./stream", "./connectors/"+connector)
		for other, pattern := range optional {
			isLinked := regexp.MustCompile(pattern).MatchString(packages)
			if want := strings.Contains(needs, other); isLinked != want {
				t.Errorf("a job that imports %s links the code of %s: %t, want %t", connector, other, isLinked, want)
			}
		}
	}
}

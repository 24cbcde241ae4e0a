// Package formats tests Avro and Protobuf in whole jobs of Go, YAML and SQL, on franz-go's stand-ins for Kafka and for
// a schema registry. With the tag reference it also exchanges messages and files with Python's libraries.
package formats

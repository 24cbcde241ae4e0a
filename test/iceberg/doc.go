// Package iceberg tests the Iceberg sink on Apache's own REST catalog, and reads its tables with Apache's reader.
// `make test-iceberg` runs it.
package iceberg

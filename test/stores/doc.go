// Package stores tests az://, gs:// and hdfs:// on Azurite, fake-gcs-server and Apache's HDFS.
// Its tests have the tag stores, and `make test-stores` runs them.
package stores

// Package kafka tests the Kafka connector on Apache Kafka itself: three brokers and a KRaft controller, as
// processes on loopback. `make test-kafka` fetches their jars and runs the tests, which have the build tag "kafka".
//
// All tests share one cluster. Those that harm it run alone, and leave it whole again.
package kafka

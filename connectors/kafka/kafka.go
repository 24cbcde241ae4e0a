// Package kafka reads and writes Kafka topics.
//
// A source's offsets live in the job's checkpoints; a consumer group only gets a copy, for lag
// monitors. An exactly-once sink writes one transaction per task and checkpoint, which is committed
// once the checkpoint is complete, by the same process or by the one that restores it.
//
// Functions that decode or encode records are called concurrently.
package kafka

import (
	"errors"
	"time"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/internal/jsonvalue"
	"github.com/weirstream/weir/internal/framing"
	"github.com/weirstream/weir/stream"
)

// A Record is a Kafka record.
type Record struct {
	// Topic, Partition and Offset say where a source read the record. A sink ignores them.
	Topic     string
	Partition int32
	Offset    int64

	Key []byte
	// Value is nil in a tombstone.
	Value     []byte
	Headers   []Header
	Timestamp time.Time
}

// A Header is one of a record's headers. Keys may repeat.
type Header struct {
	Key   string
	Value []byte
}

// Source reads records whose values are JSON. A tombstone is a bad record.
func Source[T any](cfg SourceConfig) stream.Source[T] {
	return SourceWith(cfg, func(r Record, _ connectors.Origin) (v T, err error) {
		if r.Value == nil {
			return v, errors.New("the record is a tombstone, which has no JSON; decode it with kafka.SourceWith")
		}
		if err := framing.NotJSON(r.Value); err != nil {
			return v, err
		}
		return jsonvalue.Decode[T](r.Value)
	})
}

// SourceWith reads records through decode, which sees tombstones too. An error makes a bad record.
// The record's slices may be kept, but they keep their whole batch in memory, so copy what goes into state.
func SourceWith[T any](cfg SourceConfig, decode func(r Record, at connectors.Origin) (T, error)) stream.Source[T] {
	return newSource(cfg, decode)
}

// Sink writes records as JSON values without a key.
func Sink[T any](cfg SinkConfig) stream.Sink[T] {
	return SinkWith(cfg, func(v T, _ time.Time) (Record, error) {
		value, err := jsonvalue.Append(nil, v)
		return Record{Value: value}, err
	})
}

// SinkWith writes the records that encode returns, and keeps their slices. An error fails the job, but
// one marked by [stream.Retryable] is first tried again.
// Keys pick partitions as in Kafka's Java client. A zero Timestamp becomes the time of writing.
func SinkWith[T any](cfg SinkConfig, encode func(v T, eventTime time.Time) (Record, error)) stream.Sink[T] {
	return newSink(cfg, encode)
}

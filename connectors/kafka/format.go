package kafka

import (
	"cmp"
	"errors"
	"time"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/stream"
)

// SourceOf reads records whose values have a format, such as that of package avro. A tombstone is a bad record.
// To read keys or tombstones, call the formats from [SourceWith].
func SourceOf[T any](cfg SourceConfig, values connectors.Format[T]) stream.Source[T] {
	s := newSource(cfg, func(r Record, _ connectors.Origin) (v T, err error) {
		if r.Value == nil {
			return v, errors.New("the record is a tombstone, which has no value; decode it with kafka.SourceWith")
		}
		return values.Decode(r.Value)
	})
	s.badFormat = checkFormat(values)
	return s
}

// SinkOf writes records as values in a format, without a key.
func SinkOf[T any](cfg SinkConfig, values connectors.Format[T]) stream.Sink[T] {
	s := newSink(cfg, func(v T, _ time.Time) (r Record, err error) {
		r.Value, err = values.Encode(v, connectors.Destination{Topic: cfg.Topic})
		return r, err
	})
	s.badFormat = checkFormat(values)
	return s
}

// KeyedSinkOf is like [SinkOf], and gives each record the key that keyOf returns. For tombstones, call the
// formats from [SinkWith].
func KeyedSinkOf[K, T any](
	cfg SinkConfig, keyOf func(T) K, keys connectors.Format[K], values connectors.Format[T],
) stream.Sink[T] {
	s := newSink(cfg, func(v T, _ time.Time) (r Record, err error) {
		r.Key, err = keys.Encode(keyOf(v), connectors.Destination{Topic: cfg.Topic, Key: true})
		if err == nil {
			r.Value, err = values.Encode(v, connectors.Destination{Topic: cfg.Topic})
		}
		return r, err
	})
	s.badFormat = cmp.Or(checkFormat(keys), checkFormat(values))
	return s
}

func checkFormat[T any](format connectors.Format[T]) error {
	if format == nil {
		return errors.New("the format is nil")
	}
	if v, ok := format.(stream.Validator); ok {
		return v.Validate()
	}
	return nil
}

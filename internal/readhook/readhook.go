// Package readhook lets Weir's own front ends adjust a source in ways that package stream does not offer.
//
// Package stream registers itself when it is initialised. After that, [Option] is safe for concurrent use.
package readhook

import "errors"

// ErrSkip is what a decoder of files or Kafka messages returns for input that is no record, and no fault either.
var ErrSkip = errors.New("there is no record here")

// Hooks adjusts a source whose records are of type T. Its functions may be nil, and are called concurrently.
type Hooks[T any] struct {
	// KeepLate passes late records on with the others, each with its own event time, and does not count them.
	// Whoever sets it also decides whether the source needs a maxDelay.
	KeepLate bool
	// Stamp is given each record that has an event time, and its split's watermark as it was just before that
	// record. The record is late if its time is at or before that watermark.
	Stamp func(record *T, watermark int64)
	// Describe names a record for a warning or an error. An empty origin stands for its split.
	Describe func(record T) (origin string, data []byte)
	// Warm is given records that are about to be passed on, to pull them into the cache of its core.
	Warm func(records []T)
	// Spent is given records that have been passed on, so that memory which they only lent can be used again.
	Spent func(records []T)
	// Advice is the way out for a bad record that nothing reads, in the terms of the front end.
	Advice string
}

// wrap is untyped because its type names stream.ReadOption, and package stream imports this one.
var wrap any

// Register is for package stream alone.
func Register[ReadOption any](option func(hooks any) ReadOption) { wrap = option }

// Option returns the hooks as an option of stream.Read. ReadOption is stream.ReadOption.
func Option[ReadOption, T any](hooks Hooks[T]) ReadOption { return wrap.(func(any) ReadOption)(hooks) }

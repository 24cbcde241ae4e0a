// Package seam is what package streamtest needs of package stream beyond its API: a way to put records
// into a source, and to take them from a sink, without opening either.
package seam

import "context"

// Records is the buffer in a source's chunk. B is stream.BadRecord.
type Records[T, B any] struct {
	Values   []T
	Rejected []B
	// Split names where the records come from.
	Split string
}

// Capture receives what a sink would have been given.
type Capture func(sink string, record any, eventTime int64)

type captureKey struct{}

// WithCapture returns an attempt's context in which sinks stay closed, and capture gets their records.
func WithCapture(ctx context.Context, capture Capture) context.Context {
	return context.WithValue(ctx, captureKey{}, capture)
}

// CaptureFrom returns the context's Capture, or nil.
func CaptureFrom(ctx context.Context) Capture {
	capture, _ := ctx.Value(captureKey{}).(Capture)
	return capture
}

type backgroundKey struct{}

// WithCallsInBackground returns a context in which asynchronous steps do not wait for their calls after each batch.
func WithCallsInBackground(ctx context.Context) context.Context {
	return context.WithValue(ctx, backgroundKey{}, true)
}

// CallsInBackground reports whether the context came from [WithCallsInBackground].
func CallsInBackground(ctx context.Context) bool { return ctx.Value(backgroundKey{}) != nil }

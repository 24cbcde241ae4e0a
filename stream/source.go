package stream

import "context"

// A Source is a set of splits that can each be read from a position: files, partitions, ranges.
// Weir spreads the splits over tasks, checkpoints their positions and keeps a watermark for each.
//
// Its methods are called concurrently. A Source may also be a [SplitAcknowledger] or an [io.Closer],
// which is closed when an attempt ends and must work again afterwards.
type Source[T any] interface {
	// Discover lists the splits that exist now. One worker calls it at the start of each attempt
	// until the listing is complete, and again after [Listing.Again].
	// Splits must depend on the input alone, never on the number of tasks.
	Discover(ctx context.Context, d Discovery) (Listing, error)
	// Open returns a reader that continues after the split's position.
	// The context lasts as long as the reader.
	Open(ctx context.Context, split Split) (Reader[T], error)
}

// A Reader reads one split, on a goroutine of its own.
type Reader[T any] interface {
	// Read adds records until out is full or the next one would mean waiting, and waits only while
	// out is empty. It may return with none. At the end of the split it returns io.EOF,
	// with or without records. Any other error fails the job.
	Read(ctx context.Context, out *Records[T]) error
	// Position says where to continue after everything read so far. Weir keeps the slice.
	Position() []byte
	Close() error
}

// A SplitAcknowledger is a [Source] that is told the positions in each completed checkpoint,
// for example to show them to a lag monitor. An error is logged and fails nothing.
type SplitAcknowledger interface {
	Acknowledge(ctx context.Context, splits []Split) error
}

package graph

import "context"

// A Log is a source that reads a database's transactions. It has one endless split, which the first task reads,
// and so in the lead's process. No barrier passes before its first chunk, nor after one that is [Chunk.Unfinished].
type Log interface {
	// Vet refuses a job that could not go on from a position, which is nil for a new one. The lead calls it
	// at the start of each attempt, before anything is written.
	Vet(ctx context.Context, position []byte) error
	// Retain is told the positions in all checkpoints that can still be restored, after each one completes.
	Retain(positions [][]byte)
	// Lag returns the bytes of log that the database keeps for the job, if they are known.
	Lag() (bytes int64, known bool)
}

// An Opening is what the reader of a [Log] is told of its job.
type Opening struct {
	Attempt
	// Restored reports whether a step has state from a checkpoint.
	Restored func(step string) bool
}

type openingKey struct{}

// In returns the context with which the log's split is opened.
func (o Opening) In(ctx context.Context) context.Context {
	return context.WithValue(ctx, openingKey{}, o)
}

// OpeningOf returns what [Opening.In] has put into a context.
func OpeningOf(ctx context.Context) Opening { return ctx.Value(openingKey{}).(Opening) }

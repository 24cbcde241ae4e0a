package stream

import (
	"context"
	"time"
)

// A Sink takes a job's results. One that is also a [Committer], and whose writers
// hold output back until it is committed, is exactly-once.
type Sink[T any] interface {
	// Open returns the writer of one task. The context lasts as long as the writer.
	Open(ctx context.Context, task SinkTask) (Writer[T], error)
}

// A Writer is called by one goroutine. Any error fails the attempt.
// It may also be a [CommitListener] or a [WatermarkListener].
type Writer[T any] interface {
	// Write takes a record, which it must not change. The time is zero when the record has none.
	Write(v T, eventTime time.Time) error
	// Flush is called before the task waits for input, so that buffered output need not wait too.
	Flush() error
	// Prepare makes all that was written durable, and returns what is needed to commit it.
	Prepare(barrier Barrier) (Prepared, error)
	// Close releases resources. It must leave prepared output in place.
	Close() error
}

// A Committer makes prepared output visible. One worker calls it for all tasks, one call at a time.
type Committer interface {
	// Commit is called once a checkpoint that covers the tokens is complete, oldest token first.
	// It must be idempotent: a restore commits its checkpoint's tokens again, and so does
	// a job that starts from a copy of that checkpoint.
	Commit(ctx context.Context, tokens [][]byte) error
	// Abort discards what earlier attempts left uncommitted. It is called after a restore's
	// Commit and before any writer opens, and must spare this attempt and later ones.
	Abort(ctx context.Context, attempt Attempt) error
}

// A CommitListener is a [Writer] that is told when everything Ready up to a checkpoint has been
// committed. A notice may be skipped; the next one covers it.
type CommitListener interface {
	Committed(checkpoint uint64)
}

// A WatermarkListener is a [Writer] that is told its task's watermark before each Prepare. From then on, only late
// records are at or before that time. It is zero while there is none, and in the year 2262 after the end of input.
type WatermarkListener interface {
	Watermark(t time.Time)
}

// An Attempt is one run of a job, between two restores. Names of staged output must
// hold JobUID, Step and Number, so that no attempt can mistake another's for its own.
type Attempt struct {
	// Step is the sink's name, which keeps its output apart from that of the job's other sinks.
	Step   string
	JobUID string
	// Number rises with each attempt on the job's folder, also when the JobUID changes.
	Number uint64
	// FormerUIDs lists the jobs that owned the folder before. All their attempts are earlier ones.
	FormerUIDs []string
	// CheckpointInterval is how long prepared output usually waits for its commit.
	CheckpointInterval time.Duration
}

// A SinkTask says which writer is being opened.
type SinkTask struct {
	Attempt
	Index, Count int
}

// A Barrier says which checkpoint a writer is preparing for.
type Barrier struct {
	Checkpoint uint64
	// Settle is set for a savepoint, a stop and the end of input: nothing may stay Open.
	Settle bool
}

// Prepared holds tokens for [Committer.Commit]. They are kept in the checkpoint, so keep them small.
type Prepared struct {
	// Ready is committed after this checkpoint or, should it fail, after the next that completes.
	Ready [][]byte
	// Open stands for output that the writer means to extend, such as a file that is not yet full.
	// It is committed only if the job restores from this very checkpoint; see also [Inheritor].
	Open [][]byte
}

package graph

import (
	"context"
	"iter"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
)

// Source is the part of a source that needs no task.
type Source struct {
	Discover func(ctx context.Context, d Discovery) (Listing, error)
	Open     func(ctx context.Context, split Split) (Reader, error)
	// Acknowledge and Close may be nil. Close is called on every worker when an attempt ends.
	Acknowledge func(ctx context.Context, splits []Split) error
	Close       func() error
	// Log is nil unless the source is one.
	Log Log

	// Timed says that records have an event time.
	Timed bool
	// FirstTime returns the event time of a chunk's first good record, or [eventtime.None].
	FirstTime func(chunk Chunk) int64
	// MaxDelay is how far a record may trail the latest of its split. When it is nil, the watermark waits for
	// the end of the input. With NeedsMaxDelay, the worker refuses that for an input that has no end.
	MaxDelay      *time.Duration
	NeedsMaxDelay bool
	// Awaited says that some step waits for this source's watermark.
	Awaited bool
	// KeepsLate says that late records go on with the others.
	KeepsLate bool
	// IdleTimeout is how long a split may have nothing to read before it stops holding the watermark. Zero means forever.
	IdleTimeout time.Duration
	// RateLimit is in records a second over all tasks. Zero means none.
	RateLimit float64
	// After is a source that must end first. This one's splits start from that one's last watermark.
	After *Node
	// Preload keeps all other sources waiting until every task has processed this one's initial content.
	Preload bool
}

// Split is a part of a source's input.
type Split struct {
	Name     string
	Position []byte
	Size     int64
}

// Discovery is what is known of a source when it is listed.
type Discovery struct {
	First bool
	Known func(name string) bool
	// Splits yields each known split, and whether it is finished.
	Splits iter.Seq2[Split, bool]
	State  []byte
}

// Listing is the splits that exist now.
type Listing struct {
	Splits []Split
	// Again is the time until the next listing, or zero for never.
	Again   time.Duration
	Endless bool
	// Forget names finished splits to drop, and State replaces [Discovery.State] unless it is nil.
	Forget []string
	State  []byte
}

// Reader reads one split on a goroutine of its own. A panic there is caught by the worker.
type Reader interface {
	// Read returns at most about limit records, and stops early once they hold limitBytes.
	// With io.EOF it returns the last chunk, which may be empty.
	Read(ctx context.Context, limit, limitBytes int) (Chunk, error)
	Close() error
}

// Chunk is what one Read returned.
type Chunk struct {
	// Records is a typed buffer that only the source's [Operator.Emit] looks into.
	Records any
	Len     int
	// Bytes estimates the memory that the records hold.
	Bytes int
	// Position is where to continue after these records.
	Position []byte
	// Backlog is the number of records that wait behind these, or -1.
	Backlog int64
	// Done is how much of the split's size has been read.
	Done     int64
	CaughtUp bool
	// Unfinished says that the chunk of a [Log] ends inside a transaction.
	Unfinished bool
}

// SplitClock is one split's watermark. It moves with each record, so which records
// are late does not depend on how they were batched.
type SplitClock struct {
	// Latest is the greatest event time so far.
	Latest    int64
	Watermark int64
	// MaxDelay is nil when the watermark stays put.
	MaxDelay *time.Duration
}

// Admit takes note of a record's time, and returns false if the record is late.
func (c *SplitClock) Admit(t int64) bool {
	if t <= c.Watermark {
		return t == eventtime.None
	}
	if t > c.Latest {
		c.Latest = t
		if c.MaxDelay != nil {
			c.Watermark = max(c.Watermark, eventtime.Add(t, -*c.MaxDelay-1))
		}
	}
	return true
}

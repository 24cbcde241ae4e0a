package graph

import (
	"context"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/ledger"
	"github.com/weirstream/weir/statebackend"
)

// Inlet is a func(record T, eventTime int64) for some T that both its ends know.
type Inlet any

// Env is what a node's part of one task is made from.
type Env struct {
	// Context ends with the attempt.
	Context context.Context
	Attempt Attempt
	// Task is this task's index, out of Tasks.
	Task, Tasks int
	// KeyGroups is the job's maxParallelism.
	KeyGroups int
	// State is nil for a node that has no key and declares no state.
	State *statebackend.Backend
	// Stored returns any step of the job as [Graph.Restorable] gave it, or nil if that step starts empty.
	Stored func(step string) *checkpoint.Step
	// Outputs holds, for each port, everything that reads it.
	Outputs [][]Inlet
	// Now is processing time.
	Now func() int64
	// Watermark returns the one that has passed all of the task's steps. It is nil outside a worker.
	Watermark func() int64
	// Wake has the task call [Waiting.Resume] soon. It may be called from any goroutine, and does not block.
	Wake func()
	// Await blocks the task, in the middle of the node's code, until it has received from woken.
	// It panics when the attempt ends.
	Await func(woken <-chan struct{})
	// Running is shared by fused nodes. Each points it at itself while its code runs, and puts it
	// back on a normal return, so that a panic can be laid at the right step's door.
	Running  **Node
	Counters *Counters
}

// Counters belong to the task's goroutine, which publishes them between batches.
type Counters struct {
	// Records counts what a source read, or what a step or sink took in.
	Records, Late, Bad int64
	// Unmatched counts removals of rows that the step did not have.
	Unmatched int64
}

// Attempt identifies a run of the job between two restores.
type Attempt struct {
	JobUID             string
	Number             uint64
	FormerUIDs         []string
	CheckpointInterval time.Duration
	// Job is the job's name, and Durable says that its checkpoints outlast its processes.
	Job     string
	Durable bool
}

// Operator is a node's part of one task. All of it is called on the task's goroutine, and any of it may be nil.
// It fails the task by panicking with an error; the worker adds the step's name.
type Operator struct {
	// Inlets take fused input, by slot.
	Inlets []Inlet
	// Consume takes a batch that was made by the Link of an input of that slot.
	Consume func(slot int, batch Batch)
	// OnTimer is called with the timer's key current in the state backend.
	OnTimer func(timer statebackend.Timer)

	// Waiting is set for a step that emits later than it takes a record.
	Waiting Waiting

	// InputEnded is set before the last event-time timers fire, so that one that sets itself again can stop.
	InputEnded bool

	// Open is called once state is restored, before any record.
	Open func()
	// Flush is called before the task waits, and now and then while it is busy.
	Flush func()
	// Prepare is called at a barrier, before state is cut. It must not emit.
	Prepare func(barrier Barrier) checkpoint.SinkState
	// Committed is called after a checkpoint's sink commits.
	Committed func(checkpoint uint64)
	// Close is called when the attempt ends, for whatever reason.
	Close func()

	// Emit is a source's: it passes on the records of a chunk that the node's readers made.
	// Each record's time goes through [SplitClock.Admit].
	Emit func(chunk Chunk, clock *SplitClock)
}

// Waiting is the part of an operator that emits what it has held back. [Hooks] calls it.
type Waiting interface {
	// EndBatch must cost next to nothing if the operator has had no record or timer since the last call.
	EndBatch()
	// Resume does what another goroutine has woken the operator for, and returns false if none has.
	Resume() (woken bool)
	BeforeBarrier()
	EndInput()
	// Hold returns the event time that the watermark must stay before, or eventtime.End.
	Hold() int64
}

// Barrier separates the records of a checkpoint from later ones.
type Barrier struct {
	Checkpoint uint64 `json:"checkpoint"`
	// Settle asks sinks to leave nothing open.
	Settle bool `json:"settle,omitempty"`
}

// Sink is the part of a sink that the lead runs. Commit and Abort are nil for a sink without commits,
// and the rest are optional.
type Sink struct {
	Commit func(ctx context.Context, tokens [][]byte) error
	Abort  func(ctx context.Context, attempt Attempt) error
	// Keeper takes the place of Commit and Abort for a sink whose destination records its commits.
	Keeper ledger.Keeper
	// Inherit takes over the Open output of another job.
	Inherit func(ctx context.Context, heir Attempt, tokens [][]byte) error
	// Destination is equal for sinks that write to the same place. It does no I/O.
	Destination func() string
	// OldestUncommitted names the oldest output that any job's sink of this name left in an attempt, or returns "".
	OldestUncommitted func(ctx context.Context, attempt uint64) (what string, since time.Time, err error)
}

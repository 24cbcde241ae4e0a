// Package graph is a job as workers see it: steps, and the routes between them. It is not
// part of Weir's Go API; package stream builds it.
//
// Nothing here knows a record's type. Types are erased once per batch, and once per
// connection when a task is wired up, never per record.
package graph

import (
	"time"

	"github.com/weirstream/weir/checkpoint"
)

// Graph lists a job's nodes, each after its inputs. It serves any number of attempts.
type Graph struct {
	Nodes []*Node
}

// Node is a source, a step or a sink.
type Node struct {
	// StepInfo holds a name that is unique in the graph. A node with a Key takes only Keyed and Broadcast inputs.
	checkpoint.StepInfo
	Inputs []Input
	// Ports is the number of outputs: the main one, and side outputs.
	Ports int
	// WatermarkLag holds the watermark back after a keyed step that emits records that much after their time.
	WatermarkLag time.Duration
	// Advice, if set, says what to do about a bad record that nothing reads.
	Advice string

	// Inherit is set on a step with a Layout, which is the one that it has when it starts empty. It returns the layout
	// after taking over a stored step and sentences about what starts empty, or else why the step cannot.
	Inherit func(stored checkpoint.StepInfo) (layout *checkpoint.Layout, notes []string, err error)
	// ChangesFrom names the sources and steps that will take back rows which they gave this step earlier.
	// That is sound only if this step and all of those keep their state, or none does.
	ChangesFrom []string

	// Source is set on sources, and Sink on sinks.
	Source *Source
	Sink   *Sink
	// New makes the node's part of one task. Env.State is not restored yet, and must only be declared.
	New func(env *Env) (*Operator, error)
}

// Route says which task of a step gets a record.
type Route int

// The routes.
const (
	// Forward keeps a record in the task with the same index, as a direct call where possible.
	Forward Route = iota
	// Keyed sends a record to the owner of its key group.
	Keyed
	// Rebalance deals records out in turn.
	Rebalance
	// Broadcast sends a record to the first task of every worker, which applies it for the
	// worker's other tasks too. It carries no watermark.
	Broadcast
)

// Input connects one port of a node to one slot of another. Several inputs may share a slot, which merges them.
type Input struct {
	From  *Node
	Port  int
	Slot  int
	Route Route
	// Untimed keeps the watermark of From away from the node.
	Untimed bool
	// Link carries the records when the two nodes are not fused.
	Link Link
}

// The ports that every node has. Its side outputs follow.
const (
	MainPort = iota
	LatePort
	BadPort
)

// Carries names the records of an input that are late or bad, and is empty for others.
func (in Input) Carries() string { return map[int]string{LatePort: "late", BadPort: "bad"}[in.Port] }

// CarriesWatermark reports whether the node waits for the watermark of this input.
func (in Input) CarriesWatermark() bool { return in.Route != Broadcast && !in.Untimed }

// Link packs records of one type into batches.
type Link interface {
	NewSender(out Outbox) Sender
	// Decode reverses [Batch.Encode], and keeps no reference to data. It is called concurrently.
	Decode(data []byte) (Batch, error)
}

// Sender fills one batch per target, and sends it when it holds [Outbox.Limit] records or [Outbox.LimitBytes].
type Sender interface {
	Inlet() Inlet
	// Flush sends every batch that is not empty.
	Flush()
	// Holds reports whether the batch for a target has records, and FlushTo sends it if so.
	Holds(target int) bool
	FlushTo(target int)
}

// Outbox is the worker's end of a [Sender].
type Outbox interface {
	// Targets is 1 for Forward, and the number of workers for Broadcast, where each gets every record.
	Targets() int
	// Owner returns the target for a key with this hash.
	Owner(hash uint64) int
	// Limit is the batch size that target wants now. Read it once per batch.
	Limit(target int) int
	// LimitBytes is the memory at which a batch is full whatever its size. It does not change.
	LimitBytes() int
	// Send hands a batch over. It waits while the target is behind.
	Send(target int, batch Batch)
}

// Batch is records with their times and, on a Keyed route, their keys.
type Batch interface {
	Len() int
	// Bytes estimates the memory that the batch holds when it is sent.
	Bytes() int
	Encode(dst []byte) ([]byte, error)
	// Release gives the batch back for reuse. The worker calls it after Consume or Encode.
	Release()
}

// Kind is Source, Step or Sink.
func (n *Node) Kind() string {
	switch {
	case n.Source != nil:
		return "Source"
	case n.Sink != nil:
		return "Sink"
	default:
		return "Step"
	}
}

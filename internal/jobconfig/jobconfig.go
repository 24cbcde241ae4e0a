// Package jobconfig is a job's settings as plain data, with no trace of Kubernetes.
//
// The operator and the command line both reduce their input to a [Config]. It travels to
// workers of other releases as JSON, so fields may be added but never renamed.
package jobconfig

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/weirstream/weir/internal/keygroup"
)

// Config is everything that a worker needs to know of its job. It holds no credentials:
// those reach a worker through its environment and its mounted Secrets.
type Config struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Cluster identifies the Kubernetes cluster, and is empty on a laptop.
	Cluster string `json:"cluster,omitempty"`
	// UID is the StreamJob's uid, and is empty on a laptop.
	UID string `json:"uid,omitempty"`
	// Revision names the version of the spec. Checkpoints record it.
	Revision string `json:"revision,omitempty"`

	// MaxParallelism is the number of key groups.
	MaxParallelism int `json:"maxParallelism"`
	// Slots is the number of tasks per step in each worker.
	Slots int `json:"slots"`
	// Pipeline is spec.pipeline, which only the stock worker reads.
	Pipeline json.RawMessage `json:"pipeline,omitempty"`
	// SQL is spec.sql, which takes the place of Pipeline.
	SQL string `json:"sql,omitempty"`
	// Variables is spec.variables, which names the values of Secrets but does not hold them.
	Variables json.RawMessage `json:"variables,omitempty"`

	State      State      `json:"state"`
	Checkpoint Checkpoint `json:"checkpoint"`
	Restore    Restore    `json:"restore"`
}

// Backend says whether state may leave memory.
type Backend string

// The backends.
const (
	Pebble Backend = "Pebble"
	Heap   Backend = "Heap"
)

// State configures one worker's state engine.
type State struct {
	Backend Backend `json:"backend"`
	// MemoryBytes is the budget for hot tier, memtables and block cache together.
	MemoryBytes int64 `json:"memoryBytes"`
	// MemoryFraction, when set, replaces MemoryBytes with that share of the container's limit.
	MemoryFraction float64 `json:"memoryFraction,omitempty"`
	// DiskBytes bounds the local disk. Zero means no bound.
	DiskBytes int64  `json:"diskBytes,omitempty"`
	Tuning    Tuning `json:"tuning"`
}

// Tuning overrides what the engine would choose by itself. Zero values leave the choice to it.
type Tuning struct {
	BlockCacheBytes   int64 `json:"blockCacheBytes,omitempty"`
	WriteBufferBytes  int64 `json:"writeBufferBytes,omitempty"`
	WriteBufferCount  int   `json:"writeBufferCount,omitempty"`
	CompactionThreads int   `json:"compactionThreads,omitempty"`
	// BloomBits is the filter's size per key. Zero bits turn the filter off.
	BloomBits *int `json:"bloomBits,omitempty"`
	// Compression is None, Snappy or Zstd.
	Compression string `json:"compression,omitempty"`
}

// Checkpoint says when checkpoints are taken and where they go.
type Checkpoint struct {
	Interval time.Duration `json:"interval"`
	// Timeout fails a checkpoint that takes longer.
	Timeout time.Duration `json:"timeout"`
	// ProgressDeadline is zero for the default; see [Checkpoint.Deadline].
	ProgressDeadline time.Duration `json:"progressDeadline,omitempty"`
	Retain           int           `json:"retain"`
	// URL is the storage root; the job's folder is <URL>/<Namespace>/<Name>. When it is
	// empty, barriers still flow so that sinks commit, but nothing is kept.
	URL string `json:"url,omitempty"`
	// Scratch says that a local run removes that storage when it ends.
	Scratch bool `json:"-"`
}

// Deadline returns how long the job may go without a checkpoint.
func (c Checkpoint) Deadline() time.Duration {
	return cmp.Or(c.ProgressDeadline, max(30*time.Minute, 2*(c.Interval+c.Timeout)))
}

// Restore says where state comes from when the job's own folder is not the answer.
type Restore struct {
	// URL names a savepoint or another job's folder.
	URL string `json:"url,omitempty"`
	// Empty starts without state.
	Empty bool `json:"empty,omitempty"`
	// Checkpoint goes back to a retained checkpoint of the job's own folder.
	Checkpoint uint64 `json:"checkpoint,omitempty"`
	// Generation applies URL, Empty or Checkpoint once more when it is higher than the last one applied.
	Generation int64 `json:"generation,omitempty"`
	// Now applies them whatever the generation, as --fresh does.
	Now bool `json:"now,omitempty"`
	// IfChanged applies them unless they are the ones last applied, so that repeating a command never rewinds.
	IfChanged bool `json:"ifChanged,omitempty"`
	// Required refuses to start without state.
	Required bool `json:"required,omitempty"`
	// DropState names steps whose stored state may be left behind.
	DropState []string `json:"dropState,omitempty"`
	// ResetWatermarks forgets the stored watermarks, once for each generation. ResetWatermarksNow does so in any case.
	ResetWatermarks    bool `json:"resetWatermarks,omitempty"`
	ResetWatermarksNow bool `json:"resetWatermarksNow,omitempty"`
	// AcceptDestinations goes on although a sink's destination is ahead of the restored state, or behind it.
	AcceptDestinations bool `json:"acceptDestinations,omitempty"`
	// TakeOver claims a folder that a job in another cluster owns.
	TakeOver bool `json:"takeOver,omitempty"`
}

// WithDefaults fills in what c leaves unset.
func (c Config) WithDefaults() Config {
	c.Namespace = cmp.Or(c.Namespace, "default")
	c.MaxParallelism = cmp.Or(c.MaxParallelism, keygroup.DefaultCount)
	c.Slots = cmp.Or(c.Slots, 1)
	c.State.Backend = cmp.Or(c.State.Backend, Pebble)
	c.State.MemoryBytes = cmp.Or(c.State.MemoryBytes, 256<<20)
	c.Checkpoint.Interval = cmp.Or(c.Checkpoint.Interval, 10*time.Second)
	c.Checkpoint.Timeout = cmp.Or(c.Checkpoint.Timeout, 10*time.Minute)
	c.Checkpoint.Retain = cmp.Or(c.Checkpoint.Retain, 3)
	return c
}

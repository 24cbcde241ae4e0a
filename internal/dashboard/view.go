package dashboard

import (
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/keygroup"
)

// Overview lists a source's jobs.
type Overview struct {
	// Scope says in a few words where the jobs were looked for.
	Scope string    `json:"scope"`
	Jobs  []Summary `json:"jobs,omitempty"`
}

// Summary is a job's row in the list.
type Summary struct {
	Namespace  string                   `json:"namespace"`
	Name       string                   `json:"name"`
	Phase      string                   `json:"phase"`
	Message    string                   `json:"message"`
	Size       int                      `json:"size"`
	Restarts   int                      `json:"restarts"`
	Checkpoint *control.CheckpointStats `json:"checkpoint,omitempty"`
	// KeepsNothing means that the job has no storage, so that its checkpoints are lost at once.
	KeepsNothing bool `json:"keepsNothing,omitempty"`
}

// Job is all that the page shows of one job.
type Job struct {
	Summary
	// Local means that the job runs in this process, and so has no savepoints and no Events.
	Local bool `json:"local"`
	// Ended means that nothing will change, and that the server may go away.
	Ended bool `json:"ended,omitempty"`
	// Restored is the checkpoint that the job last started from, or zero.
	Restored uint64   `json:"restored,omitempty"`
	Location string   `json:"location"`
	Notices  []Notice `json:"notices,omitempty"`
	Script   Script   `json:"script,omitzero"`

	// Counts stands in for Steps once the job's workers are gone.
	Counts      *Counts                   `json:"counts,omitempty"`
	Steps       []Step                    `json:"steps,omitempty"`
	Workers     []Worker                  `json:"workers,omitempty"`
	Points      []Point                   `json:"points,omitempty"`
	Checkpoints []control.CheckpointStats `json:"checkpoints,omitempty"`

	// Savepoints and Events come newest first.
	Savepoints []Savepoint `json:"savepoints,omitempty"`
	Events     []Event     `json:"events,omitempty"`
}

// Counts sums up a job's records.
type Counts struct {
	Read    int64 `json:"read"`
	Written int64 `json:"written"`
	Late    int64 `json:"late"`
	Bad     int64 `json:"bad"`
}

// Script is a job's SQL, with no credentials in it, and its plan.
type Script struct {
	Text string `json:"text"`
	Plan string `json:"plan"`
}

// Notice is something amiss with a job, or a part of it that could not be read.
type Notice struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Step is a source, step or sink, summed over its tasks.
type Step struct {
	Name   string  `json:"name"`
	Kind   string  `json:"kind"`
	Inputs []Input `json:"inputs,omitempty"`
	Stage  int     `json:"stage"`

	Records    int64 `json:"records"`
	Late       int64 `json:"late"`
	Bad        int64 `json:"bad"`
	StateBytes int64 `json:"stateBytes"`
	// Watermark is that of the task that is furthest behind. It is zero before the first, and after the end.
	Watermark time.Time `json:"watermark,omitzero"`
	// HeldBy names the source and the split that the watermark waits for.
	HeldBy string `json:"heldBy,omitempty"`
	// Backlog and Progress are set for the sources that know them.
	Backlog  *int64   `json:"backlog,omitempty"`
	Progress *float64 `json:"progress,omitempty"`
	// LagBytes is how much of its log a database keeps for a source.
	LagBytes *int64 `json:"lagBytes,omitempty"`
	// Load is nil until there are two samples to compare.
	Load *Load `json:"load,omitempty"`
	// Slow means that the step takes most of the time of a task that has none to spare.
	Slow bool `json:"slow,omitempty"`
}

// Input is an edge of the graph.
type Input struct {
	From string `json:"from"`
	// Carries is "late" or "bad" for such records, and otherwise empty.
	Carries string `json:"carries,omitempty"`
}

// Load is what a step did lately. All but Rate are shares of time, each of the task where it is highest.
// Fused steps share Busy and Blocked, and Own is this step's part of Busy.
type Load struct {
	Rate    float64 `json:"rate"`
	Busy    float64 `json:"busy"`
	Own     float64 `json:"own"`
	Blocked float64 `json:"blocked"`
}

// Worker is a pod, or the part of this process that stands in for one.
type Worker struct {
	Name       string         `json:"name"`
	KeyGroups  keygroup.Range `json:"keyGroups"`
	StateBytes int64          `json:"stateBytes"`
	// Busy is that of its busiest task, and nil until there are two samples to compare.
	Busy *float64 `json:"busy,omitempty"`
}

// Point is one moment of the plots.
type Point struct {
	Time       time.Time `json:"time"`
	Read       float64   `json:"read"`
	Written    float64   `json:"written"`
	StateBytes int64     `json:"stateBytes"`
	Backlog    *int64    `json:"backlog,omitempty"`
	// Delay is the number of seconds by which the sinks' watermark trails the clock.
	Delay *float64 `json:"delay,omitempty"`
	// AfterGap means that nothing is known of the time just before.
	AfterGap bool `json:"afterGap,omitempty"`
}

// Savepoint is a row of the table of savepoints.
type Savepoint struct {
	Name      string    `json:"name"`
	Phase     string    `json:"phase"`
	Created   time.Time `json:"created"`
	SizeBytes int64     `json:"sizeBytes"`
	// Detail is its location once it has completed, and before that what it waits for or why it failed.
	Detail string `json:"detail"`
}

// Event is something that the operator reported of a job.
type Event struct {
	Time    time.Time `json:"time"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Warning bool      `json:"warning"`
	// Scaling marks a decision of the autoscaler, or a change of size.
	Scaling bool `json:"scaling"`
}

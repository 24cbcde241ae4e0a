// Package peer is the protocol between the lead and the workers of one attempt, its own included.
//
// Orders reach a worker's tasks in the order sent. That is what puts a split either wholly
// before a barrier or wholly after it.
package peer

import (
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/worker/graph"
)

const (
	// Silence is how long either side waits for a message before it takes the other for lost.
	Silence = 6 * time.Second
	// JoinWithin is how long the workers of a deployment have to find each other.
	JoinWithin = 20 * time.Second
)

// ReportEvery bounds how stale the lead's view of watermarks is. It grows with the job, so that the lead of
// up to 100 workers gets no more than 200 routine reports a second.
func ReportEvery(workers int) time.Duration {
	const perWorker, shortest, longest = 5 * time.Millisecond, 50 * time.Millisecond, 500 * time.Millisecond
	return min(max(time.Duration(workers)*perWorker, shortest), longest)
}

// ViewAge covers the age of what the lead says of other tasks.
func ViewAge(workers int) time.Duration { return 6 * ReportEvery(workers) }

// Order goes from the lead to a worker. Its fields take effect in the order in which they stand.
type Order struct {
	Start *Start `json:"start,omitempty"`
	// Assign gives splits to tasks.
	Assign []Assignment `json:"assign,omitempty"`
	// Sources holds the lead's view of each source, by name.
	Sources map[string]SourceView `json:"sources,omitempty"`
	// Go lets tasks open their sinks and begin: what earlier attempts left has been dealt with.
	Go bool `json:"go,omitempty"`
	// Lost names state files that are gone from storage, and that the next checkpoint must upload again.
	Lost    []string `json:"lost,omitempty"`
	Trigger *Trigger `json:"trigger,omitempty"`
	// Committed is a checkpoint whose sink commits are done.
	Committed uint64 `json:"committed,omitempty"`
	// Resume ends a hold.
	Resume bool `json:"resume,omitempty"`
	// MayExit answers [Report.Draining].
	MayExit bool `json:"mayExit,omitempty"`
}

// Start makes a worker restore its tasks.
type Start struct {
	Attempt graph.Attempt `json:"attempt"`
	// Steps holds the state to restore, by step.
	Steps map[string]*checkpoint.Step `json:"steps,omitempty"`
}

// Trigger starts a checkpoint.
type Trigger struct {
	Barrier graph.Barrier `json:"barrier"`
	// Hold stops the sources after the barrier.
	Hold bool `json:"hold,omitempty"`
	// Calm says that a hold is near, so that files which compactions write now would lengthen the pause.
	Calm bool `json:"calm,omitempty"`
}

// Assignment adds splits to a source's task.
type Assignment struct {
	Source string                  `json:"source"`
	Task   int                     `json:"task"`
	Splits []checkpoint.SplitState `json:"splits"`
}

// SourceView is what a source's task cannot know by itself.
type SourceView struct {
	// Waiting keeps splits unopened, until the tables of the job are loaded.
	Waiting bool `json:"waiting,omitempty"`
	// Complete means that every split has been assigned.
	Complete bool `json:"complete,omitempty"`
	// Endless means that splits do not end, so all must be open at once.
	Endless bool `json:"endless,omitempty"`
	// Watermark is the whole source's. A task follows it while none of its own splits holds one.
	Watermark int64 `json:"watermark"`
	// Idle means that the whole source has had nothing to read for its idle timeout.
	Idle bool `json:"idle,omitempty"`
	// Slowest is the least event time that a busy split has reached, of all sources whose records meet this one's.
	Slowest int64 `json:"slowest"`
	// Partners is the least [SourceReport.Front] of the sources that this one must keep close to.
	Partners int64 `json:"partners"`
	// Active is the number of splits that share the rate limit.
	Active int `json:"active"`
}

// Report goes from a worker to the lead.
type Report struct {
	Failure  *control.Failure `json:"failure,omitempty"`
	Draining bool             `json:"draining,omitempty"`
	// Routine means that only the clock has caused the report.
	Routine bool         `json:"routine,omitempty"`
	Tasks   []TaskReport `json:"tasks,omitempty"`
	Ack     *Ack         `json:"ack,omitempty"`
}

// TaskReport is the state of one task of one stage.
type TaskReport struct {
	Stage   int  `json:"stage"`
	Task    int  `json:"task"`
	Running bool `json:"running,omitempty"`
	// Ended means that the last record and the last timer have been handled.
	Ended bool `json:"ended,omitempty"`
	// Cut is the newest checkpoint for which the task has prepared its sinks and cut its state.
	Cut  uint64 `json:"cut,omitempty"`
	Call Call   `json:"call,omitzero"`
	// Steps is in the order of the stage's nodes.
	Steps  []control.TaskStats `json:"steps"`
	Source SourceReport        `json:"source,omitzero"`
}

// Call says which step's code a task is in, and for how long the task has not waited. It is zero while it waits.
type Call struct {
	Step string        `json:"step"`
	For  time.Duration `json:"for"`
}

// SourceReport sums up the splits of a source's task.
type SourceReport struct {
	// Splits counts all that the task has been given, and Unfinished those still to be read.
	Splits     int `json:"splits"`
	Unfinished int `json:"unfinished"`
	// Active counts the unfinished splits that are not idle, and Least is their least watermark.
	Active int   `json:"active"`
	Least  int64 `json:"least"`
	// Holder names the split that has it.
	Holder string `json:"holder,omitempty"`
	// Slowest is the least event time that a split which is delivering records has reached,
	// and Front the least of one that has more to catch up on.
	Slowest int64 `json:"slowest"`
	Front   int64 `json:"front"`
	// Greatest is the greatest watermark, and Latest the greatest event time, of all splits.
	Greatest int64 `json:"greatest"`
	Latest   int64 `json:"latest"`
	// Loading counts the splits that have not delivered their initial content.
	Loading int `json:"loading"`
	// Backlog is in records, and -1 when no split knows its own. Done is in the unit of the splits' sizes.
	Backlog int64 `json:"backlog"`
	Done    int64 `json:"done"`
}

// Ack is a worker's share of a checkpoint. Sinks' output is in it even when it failed.
type Ack struct {
	Checkpoint uint64           `json:"checkpoint"`
	Failure    *control.Failure `json:"failure,omitempty"`
	Steps      []StepShare      `json:"steps"`
	// Usage is taken after the worker's uploads, and UploadedBytes counts from the start of the attempt.
	Usage         checkpoint.Usage `json:"usage"`
	UploadedBytes int64            `json:"uploadedBytes"`
}

// StepShare is one task's share of one step's state.
type StepShare struct {
	Step   string                  `json:"step"`
	Task   int                     `json:"task"`
	Part   *checkpoint.Part        `json:"part,omitempty"`
	Splits []checkpoint.SplitState `json:"splits,omitempty"`
	Sink   checkpoint.SinkState    `json:"sink,omitzero"`
}

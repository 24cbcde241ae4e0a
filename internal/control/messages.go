// Package control is the protocol between the operator and workers.
//
// Every message states a whole wish or a whole status, so sending one twice is harmless.
// Messages are JSON over gRPC: each side ignores fields that it does not know.
package control

import (
	"time"

	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/warning"
)

// Version rises when a message changes in a way that an older worker must not ignore.
const Version = 1

// Deployment tells a worker its part in an attempt. Recovery, rescaling and upgrading
// are all a deployment with a higher Sequence, sent to every peer.
type Deployment struct {
	Version int `json:"version"`
	// Sequence orders a job's deployments. A worker ignores its own again and refuses a lower one,
	// and so does the job's head in storage.
	Sequence uint64 `json:"sequence"`
	// Peers holds every worker's host:port. The first is the lead.
	Peers []string         `json:"peers"`
	Index int              `json:"index"`
	Job   jobconfig.Config `json:"job"`
	// RollBackFrom makes the claim fail with [ReasonRollbackRefused] if that revision has checkpointed.
	RollBackFrom string `json:"rollBackFrom,omitempty"`
	// RollBackFromEarlier names more such revisions. See [Status.GuardsEarlier].
	RollBackFromEarlier []string `json:"rollBackFromEarlier,omitempty"`
}

// Preparation asks a worker, without disturbing any attempt, to build the job, check it against
// the stored state, and fetch the files that it would own. It claims nothing.
type Preparation struct {
	Version int `json:"version"`
	// ID is echoed in [Status.Prepared]. The same ID again starts nothing new.
	ID      string           `json:"id"`
	Workers int              `json:"workers"`
	Index   int              `json:"index"`
	Job     jobconfig.Config `json:"job"`
}

// Wishes is all that the operator wants of the lead. Each message replaces the one before.
type Wishes struct {
	// Sequence names the deployment. Wishes for another are ignored.
	Sequence uint64 `json:"sequence"`
	// Checkpoint asks for a checkpoint with at least this ID. One that has started satisfies it.
	Checkpoint uint64 `json:"checkpoint,omitempty"`
	// Savepoints are taken once each. One whose URL already holds it completes at once.
	Savepoints []SavepointWish `json:"savepoints,omitempty"`
	// Hold, when not empty, takes a checkpoint and stops the sources there. Clearing it resumes them.
	// So does waiting for HoldFor, and so does a failure of that checkpoint; then only another text holds again.
	Hold    string        `json:"hold,omitempty"`
	HoldFor time.Duration `json:"holdFor,omitempty"`
}

// SavepointWish asks for a savepoint.
type SavepointWish struct {
	ID  string `json:"id"`
	URL string `json:"url"`
}

// Phase is where a worker's attempt stands.
type Phase string

// The phases. Held and Finished are reported by the lead alone.
const (
	Idle     Phase = "Idle" // no deployment yet
	Starting Phase = "Starting"
	Running  Phase = "Running" // on the lead: every worker has restored
	Held     Phase = "Held"
	Finished Phase = "Finished"
	Failed   Phase = "Failed" // until the next deployment
)

// Status is a worker's report. It comes at once on a change of substance, and every
// [Heartbeat] otherwise.
type Status struct {
	Version  int    `json:"version"`
	Sequence uint64 `json:"sequence"`
	Attempt  uint64 `json:"attempt,omitempty"`
	Phase    Phase  `json:"phase"`
	// GuardsEarlier means that the worker heeds [Deployment.RollBackFromEarlier], as the first release does not.
	GuardsEarlier bool `json:"guardsEarlier,omitempty"`
	// Failure is the first cause. The lead reports that of whichever worker failed.
	Failure *Failure `json:"failure,omitempty"`
	// SecretsChanged means that the attempt was built from Secrets which have changed since.
	SecretsChanged bool `json:"secretsChanged,omitempty"`
	// Draining means that the worker got SIGTERM and will exit once the job has checkpointed.
	Draining bool      `json:"draining,omitempty"`
	Prepared *Prepared `json:"prepared,omitempty"`
	// Warnings holds this worker's latest, of any attempt, oldest first.
	Warnings []warning.Warning `json:"warnings,omitempty"`
	// Lead is set on the lead alone.
	Lead *LeadStatus `json:"lead,omitempty"`
}

// Heartbeat is the longest time between two statuses of a live worker.
const Heartbeat = 500 * time.Millisecond

// Prepared is the outcome of a [Preparation].
type Prepared struct {
	ID      string   `json:"id"`
	Failure *Failure `json:"failure,omitempty"`
}

// LeadStatus is the state of the whole job.
type LeadStatus struct {
	JobName  string   `json:"jobName"`
	Workers  int      `json:"workers"`
	Restored Restored `json:"restored"`
	// RunningSince is when the last task had restored.
	RunningSince time.Time `json:"runningSince,omitzero"`

	// LastStarted is the ID of the newest checkpoint begun, whatever became of it.
	LastStarted uint64 `json:"lastStarted,omitempty"`
	// LastCheckpoint is the newest one that this attempt completed.
	LastCheckpoint *CheckpointStats `json:"lastCheckpoint,omitempty"`
	// Checkpoints and FailedCheckpoints count those of this attempt.
	Checkpoints       int `json:"checkpoints,omitempty"`
	FailedCheckpoints int `json:"failedCheckpoints,omitempty"`
	// CheckpointError is why the latest checkpoint failed. The next success clears it.
	CheckpointError string `json:"checkpointError,omitempty"`
	// StorageError says that storage does not answer, while it does not.
	StorageError string `json:"storageError,omitempty"`

	// Hold is the wish that is held now, and HeldSince when the sources stopped for it.
	Hold      string    `json:"hold,omitempty"`
	HeldSince time.Time `json:"heldSince,omitzero"`
	// ReleasedHold is the last hold that ended by itself, by expiring or because its checkpoint failed.
	ReleasedHold string `json:"releasedHold,omitempty"`

	// Savepoints holds those that are wished for and have begun, by ID.
	Savepoints map[string]SavepointStatus `json:"savepoints,omitempty"`

	// Steps lists sources, steps and sinks, each after its inputs. SampledAt is the time of their figures.
	Steps     []StepStats `json:"steps,omitempty"`
	SampledAt time.Time   `json:"sampledAt,omitzero"`
}

// Restored says what an attempt started from.
type Restored struct {
	// Checkpoint is zero for an empty start.
	Checkpoint uint64 `json:"checkpoint,omitempty"`
	// URL is set when the state came from outside the job's folder.
	URL string `json:"url,omitempty"`
	// Generation is the last restore generation applied to the job's folder.
	Generation int64 `json:"generation,omitempty"`
	// Ignored means that the restore settings differ from those last applied, but the job
	// resumed its own state because their generation is no higher.
	Ignored bool `json:"ignored,omitempty"`
	// Dropped names the steps whose state was left behind, as text for people.
	Dropped string `json:"dropped,omitempty"`
	// Finished means that the job had finished before this attempt.
	Finished bool `json:"finished,omitempty"`
}

// CheckpointStats describes a completed checkpoint.
type CheckpointStats struct {
	ID            uint64        `json:"id"`
	Time          time.Time     `json:"time"`
	SizeBytes     int64         `json:"sizeBytes"`
	UploadedBytes int64         `json:"uploadedBytes"`
	Duration      time.Duration `json:"duration"`
}

// SavepointStatus is the progress of a savepoint. Error is the cause of the last try; the
// lead tries again while the wish stands.
type SavepointStatus struct {
	Done         bool   `json:"done,omitempty"`
	Error        string `json:"error,omitempty"`
	CheckpointID uint64 `json:"checkpointID,omitempty"`
	SizeBytes    int64  `json:"sizeBytes,omitempty"`
	CopiedBytes  int64  `json:"copiedBytes,omitempty"`
}

// StepStats holds the figures of a source, step or sink. Counts run from the start of the attempt.
type StepStats struct {
	Name string `json:"name"`
	// Kind is Source, Step or Sink.
	Kind   string   `json:"kind"`
	Inputs []string `json:"inputs,omitempty"`
	// Carries has "late" or "bad" for each of the Inputs that brings such records, and otherwise "".
	Carries []string `json:"carries,omitempty"`
	// Stage numbers the group of fused steps, which share goroutines and thus their busy times.
	Stage int `json:"stage"`
	// Tasks is indexed by task.
	Tasks []TaskStats `json:"tasks"`

	// The rest is for sources. Splits counts the unfinished ones; Backlog is in records, and -1 when unknown.
	Splits  int   `json:"splits,omitempty"`
	Backlog int64 `json:"backlog,omitempty"`
	// LagBytes is how much of its log a database keeps for the source, and is nil for other sources.
	LagBytes *int64 `json:"lagBytes,omitempty"`
	// WatermarkSplit names the split that holds the source's watermark, and is empty if none does.
	WatermarkSplit string `json:"watermarkSplit,omitempty"`
	// AwaitsSplits says that the source holds its watermark although it has read all its splits, since more may come.
	AwaitsSplits bool `json:"awaitsSplits,omitempty"`
	// Progress is the share of a bounded source that has been read, and -1 for an endless one.
	Progress float64 `json:"progress,omitempty"`
}

// TaskStats holds the figures of one task of a step.
type TaskStats struct {
	// Records counts what a source read, or what a step or sink took in.
	Records int64 `json:"records"`
	Late    int64 `json:"late,omitempty"`
	Bad     int64 `json:"bad,omitempty"`
	// Unmatched counts removals of rows that the step did not have.
	Unmatched int64 `json:"unmatched,omitempty"`
	// Busy is the time spent working, and Blocked the time spent waiting for a slower step. The rest was idle.
	Busy    time.Duration `json:"busy"`
	Blocked time.Duration `json:"blocked"`
	// Own is this step's part of Busy, which fused steps share. It is found by sampling.
	Own time.Duration `json:"own,omitempty"`
	// Watermark is in nanoseconds; see package eventtime.
	Watermark  int64 `json:"watermark"`
	StateBytes int64 `json:"stateBytes,omitempty"`
}

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// JobPhase says in one word what a job is doing.
type JobPhase string

// The phases of a job.
const (
	JobPending    JobPhase = "Pending"
	JobStarting   JobPhase = "Starting"
	JobRunning    JobPhase = "Running"
	JobRescaling  JobPhase = "Rescaling"
	JobUpgrading  JobPhase = "Upgrading"
	JobRecovering JobPhase = "Recovering"
	JobSuspended  JobPhase = "Suspended"
	JobFinished   JobPhase = "Finished"
	JobFailed     JobPhase = "Failed"
	// JobUnknown is the phase of a job that no operator serves.
	JobUnknown JobPhase = "Unknown"
)

// The types of conditions. Both kinds have the first three.
const (
	// ConditionReady is true when the resource is as its spec asks. That includes a suspended or finished job.
	ConditionReady = "Ready"
	// ConditionReconciling is present while the operator works toward the spec.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is present when the operator cannot get there without a person's help.
	ConditionStalled = "Stalled"
	// ConditionRunning is true while some version of the job processes records.
	ConditionRunning = "Running"
	// ConditionCheckpointing is false while checkpoints fail or are not kept.
	ConditionCheckpointing = "Checkpointing"
	// ConditionRestored says what state the job last started from, and whether spec.restore was ignored.
	ConditionRestored = "Restored"
	// ConditionRolledBack is present while an earlier version runs because the one in the spec failed.
	ConditionRolledBack = "RolledBack"
	// ConditionAutoscaling is false while more pods would not help, or are not allowed.
	ConditionAutoscaling = "Autoscaling"
	// ConditionOutdated is present while the job runs with an image or defaults that trail the operator's.
	ConditionOutdated = "Outdated"
)

// StreamJobStatus is what a job is doing.
type StreamJobStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Phase is Pending, Starting, Running, Rescaling, Upgrading, Recovering, Suspended, Finished or Failed.
	// It is Unknown while no operator serves the job.
	// +optional
	Phase JobPhase `json:"phase,omitempty"`
	// Conditions hold the details, Ready first of all.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Parallelism is the number of pods that the job last ran on, and zero when it is suspended.
	// +optional
	Parallelism int32 `json:"parallelism"`
	// DesiredParallelism is the autoscaler's choice.
	// +optional
	DesiredParallelism int32 `json:"desiredParallelism,omitempty"`
	// Selector is the label selector of the job's pods.
	// +optional
	Selector string `json:"selector,omitempty"`
	// Workers names the pods that run the job. The first is the lead.
	// +listType=atomic
	// +optional
	Workers []string `json:"workers,omitempty"`
	// Restarts counts the times that the job was started again after a failure or the loss of a pod.
	// +optional
	Restarts int32 `json:"restarts"`
	// Location is the job's folder in storage.
	// +optional
	Location string `json:"location,omitempty"`
	// LastCheckpoint is the newest completed checkpoint. While nothing else changes it lags by up to 15 seconds, or more among hundreds of jobs.
	// +optional
	LastCheckpoint *CheckpointStatus `json:"lastCheckpoint,omitempty"`
	// Watermark says which split holds event time back, while one does. It lags as lastCheckpoint does.
	// +optional
	Watermark *WatermarkStatus `json:"watermark,omitempty"`
	// Records counts what the job has done since it last started or was rescaled. It lags as lastCheckpoint does, and stays when the job has ended.
	// +optional
	Records *RecordCounts `json:"records,omitempty"`
	// LastRescale is the latest change of parallelism.
	// +optional
	LastRescale *RescaleStatus `json:"lastRescale,omitempty"`
	// LastFailure is the latest failure, even if the job has recovered since.
	// +optional
	LastFailure *FailureStatus `json:"lastFailure,omitempty"`
	// LastScheduleTime is when a scheduled savepoint was last due.
	// +optional
	LastScheduleTime *metav1.Time `json:"lastScheduleTime,omitempty"`
	// Ledger is the operator's own memory of the job. Its form may change with any release.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Ledger *runtime.RawExtension `json:"ledger,omitempty"`
}

// CheckpointStatus describes a completed checkpoint.
type CheckpointStatus struct {
	// ID rises with each checkpoint.
	ID int64 `json:"id"`
	// Time is when it was taken.
	Time metav1.Time `json:"time"`
	// SizeBytes is the size of all its files.
	SizeBytes int64 `json:"sizeBytes"`
	// UploadedBytes is the part of that which was new.
	UploadedBytes int64 `json:"uploadedBytes"`
	// Duration is how long it took.
	Duration metav1.Duration `json:"duration"`
}

// WatermarkStatus names the split that is furthest behind in event time.
type WatermarkStatus struct {
	// Source is the name of its source.
	Source string `json:"source"`
	// Split is a partition, a file or the like.
	Split string `json:"split"`
	// Time is the source's watermark, once it has one.
	// +optional
	Time *metav1.Time `json:"time,omitempty"`
}

// RecordCounts sums up a job's records.
type RecordCounts struct {
	// Read is how many the sources have read.
	Read int64 `json:"read"`
	// Written is how many the sinks have taken in.
	Written int64 `json:"written"`
	// Late is how many were behind the watermark.
	Late int64 `json:"late"`
	// Bad is how many could not be read or processed.
	Bad int64 `json:"bad"`
}

// RescaleStatus describes a change of parallelism.
type RescaleStatus struct {
	// From is the number of pods before.
	From int32 `json:"from"`
	// To is the number of pods after.
	To int32 `json:"to"`
	// PauseMillis is the time from the stop of the old sources until every new task had restored.
	PauseMillis int64 `json:"pauseMillis"`
	// Time is when the job ran again.
	Time metav1.Time `json:"time"`
}

// FailureStatus describes why a job stopped running.
type FailureStatus struct {
	// Reason classifies the failure.
	Reason string `json:"reason"`
	// Message is its cause.
	Message string `json:"message"`
	// Time is when the operator saw it.
	Time metav1.Time `json:"time"`
}

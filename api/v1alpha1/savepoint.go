package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Savepoint is a self-contained copy of a job's state, taken once. The job may be running, suspended or finished.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=sp,categories=weir
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.spec.jobRef.name`
// +kubebuilder:printcolumn:name="Job",type=string,JSONPath=`.spec.jobRef.name`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Bytes",type=integer,JSONPath=`.status.sizeBytes`
// +kubebuilder:printcolumn:name="Location",type=string,JSONPath=`.status.location`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Savepoint struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which job to save, and where.
	Spec SavepointSpec `json:"spec"`
	// Status says how far the savepoint is.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status SavepointStatus `json:"status,omitzero"`
}

// SavepointList is a list of Savepoints.
// +kubebuilder:object:root=true
type SavepointList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Savepoint `json:"items"`
}

// DeletionPolicy says what becomes of the files of a Savepoint or a StreamJob when that is deleted.
// +kubebuilder:validation:Enum=Retain;Delete
type DeletionPolicy string

// The deletion policies.
const (
	DeletionPolicyRetain DeletionPolicy = "Retain"
	DeletionPolicyDelete DeletionPolicy = "Delete"
)

// SavepointSpec says which job to save, and where.
// +kubebuilder:validation:XValidation:rule="has(self.url) == has(oldSelf.url) && (!has(self.url) || self.url == oldSelf.url)",message="url cannot change; create another Savepoint"
type SavepointSpec struct {
	// JobRef names the StreamJob.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="jobRef cannot change; create another Savepoint"
	JobRef LocalRef `json:"jobRef"`
	// URL is the savepoint's folder, reached with the job's endpoint and credentials.
	// By default it is a new one beside the job's checkpoints.
	// +optional
	URL StorageURL `json:"url,omitempty"`
	// DeletionPolicy is Retain, which leaves the files when this object is deleted, or Delete,
	// which removes them once no job is still restoring from them.
	// +kubebuilder:default=Retain
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// SavepointPhase says in one word how far a savepoint is.
type SavepointPhase string

// The phases of a savepoint. The last two are final.
const (
	SavepointPending    SavepointPhase = "Pending"
	SavepointInProgress SavepointPhase = "InProgress"
	SavepointCompleted  SavepointPhase = "Completed"
	SavepointFailed     SavepointPhase = "Failed"
)

// SavepointStatus says how far a savepoint is.
type SavepointStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Phase is Pending, InProgress, Completed or Failed.
	// +optional
	Phase SavepointPhase `json:"phase,omitempty"`
	// Conditions hold the details, Ready first of all.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Location is the savepoint's folder, fit for spec.restore.url.
	// +optional
	Location string `json:"location,omitempty"`
	// SizeBytes is the size of its files.
	// +optional
	SizeBytes int64 `json:"sizeBytes,omitempty"`
	// CheckpointID is the checkpoint that it is a copy of.
	// +optional
	CheckpointID int64 `json:"checkpointID,omitempty"`
	// CompletionTime is when it completed or failed.
	// +optional
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// CopyJob names the Kubernetes Job that takes the savepoint, if the StreamJob was not running.
	// +optional
	CopyJob string `json:"copyJob,omitempty"`
}

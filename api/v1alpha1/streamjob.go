package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// StreamJob is a stateful stream job that runs in a few worker pods and checkpoints to object storage.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=sj,categories=weir
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.parallelism,statuspath=.status.parallelism,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Pods",type=integer,JSONPath=`.status.parallelism`
// +kubebuilder:printcolumn:name="Restarts",type=integer,JSONPath=`.status.restarts`
// +kubebuilder:printcolumn:name="Checkpoint",type=date,JSONPath=`.status.lastCheckpoint.time`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="metadata.name may have at most 63 characters, because it becomes a label"
type StreamJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what the job should do.
	Spec StreamJobSpec `json:"spec"`
	// Status is what the job is doing.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status StreamJobStatus `json:"status,omitzero"`
}

// StreamJobList is a list of StreamJobs.
// +kubebuilder:object:root=true
type StreamJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []StreamJob `json:"items"`
}

// StreamJobSpec is what a job should do.
// +kubebuilder:validation:XValidation:rule="(has(self.sql)?1:0)+(has(self.pipeline)?1:0)+(has(self.image)?1:0)==1",message="set exactly one of pipeline and image, or else sql"
// +kubebuilder:validation:XValidation:rule="!has(self.args) || has(self.image)",message="args needs image"
// +kubebuilder:validation:XValidation:rule="self.parallelism * (has(self.worker) && has(self.worker.slots) ? self.worker.slots : 1) <= self.maxParallelism",message="parallelism times worker.slots may not exceed maxParallelism"
// +kubebuilder:validation:XValidation:rule="!has(self.autoscale) || self.autoscale.max * (has(self.worker) && has(self.worker.slots) ? self.worker.slots : 1) <= self.maxParallelism",message="autoscale.max times worker.slots may not exceed maxParallelism"
type StreamJobSpec struct {
	// Parallelism is the number of worker pods. Changing it rescales the job and keeps its state.
	// With autoscale it is the size to start from.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1024
	// +optional
	Parallelism int32 `json:"parallelism,omitempty"`
	// MaxParallelism is the number of key groups, and so the most tasks that the job can ever have.
	// +kubebuilder:default=720
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=32768
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="maxParallelism cannot change, because stored state is divided by it"
	// +optional
	MaxParallelism int32 `json:"maxParallelism,omitempty"`
	// Suspend takes a checkpoint and removes the pods. Clearing it resumes the job from there.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Variables gives the values that replace ${name} in the pipeline or the script. Only these names are replaced.
	// +kubebuilder:validation:MaxItems=128
	// +listType=map
	// +listMapKey=name
	// +optional
	Variables []Variable `json:"variables,omitempty"`
	// SQL is a job written as a script in Flink's SQL, which the operator's own worker image runs.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=262144
	// +optional
	SQL string `json:"sql,omitempty"`
	// Pipeline is a job written in YAML, which the operator's own worker image runs.
	// +optional
	Pipeline *Pipeline `json:"pipeline,omitempty"`
	// Image is a job written in Go: an image whose entrypoint calls stream.Main.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^\S+$`
	// +optional
	Image string `json:"image,omitempty"`
	// Args are the arguments of the image's entrypoint.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Args []string `json:"args,omitempty"`

	// State says how each pod keeps state.
	// +optional
	State StateSpec `json:"state,omitzero"`
	// Checkpoint says when checkpoints are taken and where they go.
	// +optional
	Checkpoint CheckpointSpec `json:"checkpoint,omitzero"`
	// Worker describes the pods.
	// +optional
	Worker WorkerSpec `json:"worker,omitzero"`
	// Restore says where state comes from when the job's own folder is not the answer.
	// +optional
	Restore RestoreSpec `json:"restore,omitzero"`
	// Restart says how the job is started again after a failure.
	// +optional
	Restart RestartSpec `json:"restart,omitzero"`
	// Upgrade says how a change of the job is rolled out.
	// +optional
	Upgrade UpgradeSpec `json:"upgrade,omitzero"`
	// Autoscale sizes the job to its load. It writes status.desiredParallelism, never the spec.
	// +optional
	Autoscale *AutoscaleSpec `json:"autoscale,omitempty"`
	// Savepoints takes savepoints on a schedule.
	// +optional
	Savepoints *SavepointSchedule `json:"savepoints,omitempty"`
}

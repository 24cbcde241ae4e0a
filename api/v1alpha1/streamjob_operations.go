package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
)

// WorkerSpec describes a job's pods.
type WorkerSpec struct {
	// Slots is the number of tasks per step in each pod. About one per CPU is right. The default is 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=256
	// +optional
	Slots int32 `json:"slots,omitempty"`
	// Resources are the worker container's. By default it requests a little CPU, memory to fit state.memory,
	// and ephemeral storage to fit localStorage.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`
	// Env sets environment variables in the worker container.
	// +listType=atomic
	// +optional
	Env []corev1.EnvVar `json:"env,omitempty"`
	// EnvFrom sets environment variables from ConfigMaps and Secrets.
	// +listType=atomic
	// +optional
	EnvFrom []corev1.EnvFromSource `json:"envFrom,omitempty"`
	// ServiceAccountName is the pods' identity, for IRSA or workload identity. They get no Kubernetes API token.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// LogLevel is debug, info (the default), warn or error.
	// +kubebuilder:validation:Enum=debug;info;warn;error
	// +optional
	LogLevel string `json:"logLevel,omitempty"`
	// LocalStorage is the volume that caches state. By default it is an emptyDir with no bound.
	// +optional
	LocalStorage LocalStorage `json:"localStorage,omitzero"`
	// PodTemplate holds a pod's metadata and spec, which are merged over the operator's as `kubectl patch` would.
	// The worker's container is named "worker".
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	PodTemplate *runtime.RawExtension `json:"podTemplate,omitempty"`
}

// LocalStorage is the volume that caches state. It lives as long as its pod.
type LocalStorage struct {
	// Size bounds the cache. State beyond it lives in checkpoint storage alone.
	// +optional
	Size *resource.Quantity `json:"size,omitempty"`
	// StorageClassName gives each pod a volume claim of this class in place of an emptyDir, as for local SSD.
	// The claim asks for a quarter more than size, to leave room for compaction.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	StorageClassName string `json:"storageClassName,omitempty"`
}

// RestartSpec says how a job is started again after a failure. The first restart comes at once.
type RestartSpec struct {
	// Backoff is the wait after the second failure in a row. It doubles with each further one. The default is 1s.
	// +optional
	Backoff Duration `json:"backoff,omitempty"`
	// MaxBackoff bounds that wait. The default is 5m.
	// +optional
	MaxBackoff Duration `json:"maxBackoff,omitempty"`
	// Limit is the most restarts in a row. After it the job is Failed until its spec is edited.
	// Evictions and storage errors do not count. By default there is no limit.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	Limit *int32 `json:"limit,omitempty"`
}

// UpgradeStrategy says whether a new version's pods start before or after the old ones go.
// +kubebuilder:validation:Enum=Surge;Recreate
type UpgradeStrategy string

// The upgrade strategies.
const (
	UpgradeSurge    UpgradeStrategy = "Surge"
	UpgradeRecreate UpgradeStrategy = "Recreate"
)

// UpgradeSpec says how a change of the job is rolled out.
type UpgradeSpec struct {
	// Strategy is Surge (the default), which starts new pods while the job runs, or Recreate, which stops
	// the job and removes its pods first. Recreate pauses for longer, and needs no room for two sets of pods.
	// +optional
	Strategy UpgradeStrategy `json:"strategy,omitempty"`
	// Savepoint takes a savepoint of the running job before it is upgraded.
	// +optional
	Savepoint *bool `json:"savepoint,omitempty"`
	// AutoRollback returns to the last good version when a new one fails before its first checkpoint.
	// The default is true. An upgrade whose restore replaces the job's state is never rolled back.
	// +optional
	AutoRollback *bool `json:"autoRollback,omitempty"`
	// Timeout is how long new pods may take to start before the job counts as stalled, and how long
	// a new version may take to complete its first checkpoint before it counts as failed. The default is 10m.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
	// StableFor keeps a new version on trial for so long after its first checkpoint. If it fails meanwhile,
	// the version before takes over the newest state, provided that it can. No output is written twice.
	// +optional
	StableFor Duration `json:"stableFor,omitempty"`
}

// AutoscaleSpec sizes a job to its load.
// +kubebuilder:validation:XValidation:rule="!has(self.min) || self.min <= self.max",message="min may not exceed max"
type AutoscaleSpec struct {
	// Min is the fewest pods. The default is 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1024
	// +optional
	Min int32 `json:"min,omitempty"`
	// Max is the most pods.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1024
	Max int32 `json:"max"`
	// TargetUtilization is how busy the busiest step should be, as a share ("0.7", the default) or in percent (70).
	// +optional
	TargetUtilization *resource.Quantity `json:"targetUtilization,omitempty"`
	// Window is how long load is measured before a decision. The default is 30s.
	// +optional
	Window Duration `json:"window,omitempty"`
	// CatchUp is the time in which a backlog should drain. The default is 5m.
	// +optional
	CatchUp Duration `json:"catchUp,omitempty"`
	// ScaleDownDelay is how long load must stay low before the job shrinks. The default is 10m.
	// +optional
	ScaleDownDelay Duration `json:"scaleDownDelay,omitempty"`
	// AdviceOnly writes status.desiredParallelism and Events, but never rescales.
	// +optional
	AdviceOnly bool `json:"adviceOnly,omitempty"`
}

// SavepointSchedule takes savepoints of a running job. They outlive the job.
type SavepointSchedule struct {
	// Schedule is a cron line such as "0 3 * * *", or @hourly, @daily or "@every 6h".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Schedule string `json:"schedule"`
	// TimeZone is the schedule's zone, such as Europe/Paris. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
	// Retain is how many completed ones are kept. Older ones are deleted with their files. The default is 7.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Retain int32 `json:"retain,omitempty"`
	// URL is the folder under which each gets one of its own. By default they go beside the job's checkpoints.
	// +optional
	URL StorageURL `json:"url,omitempty"`
}

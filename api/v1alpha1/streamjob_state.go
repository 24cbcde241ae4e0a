package v1alpha1

import "k8s.io/apimachinery/pkg/api/resource"

// StateSpec says how each pod keeps state.
type StateSpec struct {
	// Backend is Pebble (the default), which spills to disk, or Heap, which keeps all state in memory.
	// It may change at any time.
	// +kubebuilder:validation:Enum=Pebble;Heap
	// +optional
	Backend string `json:"backend,omitempty"`
	// Memory is each pod's budget for state. The default is 256Mi, or 0.4 of the pod's memory limit if it has one.
	// +optional
	Memory StateMemory `json:"memory,omitzero"`
	// Tuning overrides what the engine would choose by itself.
	// +optional
	Tuning StateTuning `json:"tuning,omitzero"`
}

// StateMemory is one budget for the hot tier, write buffers and block cache.
// +kubebuilder:validation:XValidation:rule="!(has(self.size) && has(self.fraction))",message="set size or fraction, not both"
type StateMemory struct {
	// Size is the budget, such as 512Mi.
	// +optional
	Size *resource.Quantity `json:"size,omitempty"`
	// Fraction is the budget as a share of the pod's memory limit, in quotes, such as "0.4".
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.matches('^0?[.][0-9]*[1-9][0-9]*$')",message="must be a number between 0 and 1, such as \"0.4\""
	// +optional
	Fraction string `json:"fraction,omitempty"`
}

// StateTuning holds settings for experts. The engine chooses each that is unset.
type StateTuning struct {
	// BlockCacheSize fixes the part of the budget that caches blocks read from disk.
	// +optional
	BlockCacheSize *resource.Quantity `json:"blockCacheSize,omitempty"`
	// WriteBufferSize is the size of one write buffer, which becomes one sorted run.
	// +optional
	WriteBufferSize *resource.Quantity `json:"writeBufferSize,omitempty"`
	// WriteBufferCount is how many write buffers a task may hold before writes stall.
	// +kubebuilder:validation:Minimum=2
	// +kubebuilder:validation:Maximum=64
	// +optional
	WriteBufferCount int32 `json:"writeBufferCount,omitempty"`
	// CompactionThreads is the most compactions that run at once.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	// +optional
	CompactionThreads int32 `json:"compactionThreads,omitempty"`
	// BloomBits is the size of the Bloom filter per key. Zero turns the filter off.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=32
	// +optional
	BloomBits *int32 `json:"bloomBits,omitempty"`
	// Compression is None, Snappy or Zstd.
	// +kubebuilder:validation:Enum=None;Snappy;Zstd
	// +optional
	Compression string `json:"compression,omitempty"`
}

// CheckpointSpec says when checkpoints are taken and where they go.
type CheckpointSpec struct {
	// Interval is the time between checkpoints, and so how long exactly-once output waits. The default is 10s.
	// +optional
	Interval Duration `json:"interval,omitempty"`
	// Timeout fails a checkpoint that takes longer, and restarts the job if a step or sink holds it up. The default is 10m.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
	// ProgressDeadline restarts a job that has completed no checkpoint for so long. Checkpoints start at least twice
	// as often, whatever the interval. The default is 30m, or twice the sum of interval and timeout if that is more.
	// +optional
	ProgressDeadline Duration `json:"progressDeadline,omitempty"`
	// Retain is how many checkpoints are kept. The default is 3.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Retain int32 `json:"retain,omitempty"`
	// Storage is where checkpoints go. Without a url, here or in the operator's defaults,
	// nothing is kept and every restart begins empty.
	// +optional
	Storage StorageSpec `json:"storage,omitzero"`
	// DeletionPolicy is Retain (the default), which leaves the job's checkpoints when the StreamJob is deleted,
	// or Delete, which removes them. Savepoints and output stay either way. Changing it restarts nothing.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// StorageSpec says where checkpoints go and how to get there.
// +kubebuilder:validation:XValidation:rule="!(has(self.caSecretRef) && has(self.caConfigMapRef))",message="set caSecretRef or caConfigMapRef, not both"
type StorageSpec struct {
	// URL is the root under which the job has the folder <namespace>/<name>.
	// +optional
	URL StorageURL `json:"url,omitempty"`
	// Endpoint is the URL of the service, or for az:// that of the storage account. The default is the cloud's own.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@ ]+/?$') || self.matches('^https?://[^/@ ]+/[a-z0-9]+/?$')",message="must be http://host[:port] or https://host[:port], for az:// perhaps with /account, and with no credentials in it"
	// +optional
	Endpoint string `json:"endpoint,omitempty"`
	// Region is an S3 bucket's region.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Region string `json:"region,omitempty"`
	// CredentialsSecretRef names a Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and, optionally,
	// AWS_SESSION_TOKEN. For az:// it has AZURE_STORAGE_ACCOUNT and AZURE_STORAGE_KEY, for gs:// GOOGLE_CREDENTIALS,
	// and for hdfs:// HADOOP_USER_NAME. Leave it out to use the identity of worker.serviceAccountName.
	// +optional
	CredentialsSecretRef *LocalRef `json:"credentialsSecretRef,omitempty"`
	// CASecretRef names a Secret with the certificates of the endpoint's private CA.
	// +optional
	CASecretRef *CARef `json:"caSecretRef,omitempty"`
	// CAConfigMapRef names a ConfigMap with the certificates of the endpoint's private CA.
	// +optional
	CAConfigMapRef *CARef `json:"caConfigMapRef,omitempty"`
}

// CARef names PEM certificates in a Secret or ConfigMap.
type CARef struct {
	LocalRef `json:",inline"`
	// Key holds the certificates. The default is ca.crt.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	// +optional
	Key string `json:"key,omitempty"`
}

// RestoreSpec says where state comes from. Its source (savepointRef, url, empty or checkpoint) applies when
// the job's folder holds no checkpoint, and again once for each higher generation. Otherwise the job resumes its own state.
// +kubebuilder:validation:XValidation:rule="(has(self.savepointRef)?1:0)+(has(self.url)?1:0)+(has(self.empty)&&self.empty?1:0)+(has(self.checkpoint)?1:0)<=1",message="set at most one of savepointRef, url, empty and checkpoint"
// +kubebuilder:validation:XValidation:rule="!(has(self.empty) && self.empty && has(self.required) && self.required)",message="empty and required contradict each other"
type RestoreSpec struct {
	// SavepointRef names a Savepoint. The job waits until that has completed.
	// +optional
	SavepointRef *LocalRef `json:"savepointRef,omitempty"`
	// URL names a savepoint, or another job's folder, which is only read.
	// +optional
	URL StorageURL `json:"url,omitempty"`
	// Empty starts without state.
	// +optional
	Empty bool `json:"empty,omitempty"`
	// Checkpoint goes back to a retained checkpoint of the job's own folder. Output since then is written again.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Checkpoint int64 `json:"checkpoint,omitempty"`
	// Generation applies the source once more when it is higher than the last one applied.
	// So reverting a commit never rewinds state.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Generation int64 `json:"generation,omitempty"`
	// Required refuses to start without state.
	// +optional
	Required bool `json:"required,omitempty"`
	// DropState names steps whose stored state may be left behind, because they are gone or have changed.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=atomic
	// +optional
	DropState []string `json:"dropState,omitempty"`
	// ResetWatermarks makes sources and steps forget their watermarks, and keep all other state. It repairs
	// a job whose watermark a wrong event time has moved. It applies once, and again for each other generation.
	// +optional
	ResetWatermarks bool `json:"resetWatermarks,omitempty"`
	// AcceptDestinations goes on although a sink's database table holds later output than the restored state covers,
	// or has lost some. Rows are then written again, or stay missing. Remove it once the job runs.
	// +optional
	AcceptDestinations bool `json:"acceptDestinations,omitempty"`
	// TakeOver claims a folder that a job in another cluster owns, and so fences that job.
	// +optional
	TakeOver bool `json:"takeOver,omitempty"`
}

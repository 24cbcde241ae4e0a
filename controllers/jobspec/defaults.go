package jobspec

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/objstore"
)

// Defaults are the parts of a spec that the operator can give every job.
type Defaults struct {
	State      v1alpha1.StateSpec      `json:"state,omitzero"`
	Checkpoint v1alpha1.CheckpointSpec `json:"checkpoint,omitzero"`
	Worker     v1alpha1.WorkerSpec     `json:"worker,omitzero"`
	Restart    v1alpha1.RestartSpec    `json:"restart,omitzero"`
	Upgrade    v1alpha1.UpgradeSpec    `json:"upgrade,omitzero"`
}

// ParseDefaults reads a defaults file, and refuses one that would break every job.
func ParseDefaults(text []byte) (Defaults, error) {
	var defaults Defaults
	if err := yaml.UnmarshalStrict(text, &defaults); err != nil {
		return Defaults{}, err
	}
	if _, err := CheckURL("checkpoint.storage.url", defaults.Checkpoint.Storage.URL); err != nil {
		return Defaults{}, err
	}
	if err := CheckResourceNames(defaults.Worker.Resources); err != nil {
		return Defaults{}, fmt.Errorf("worker.resources: %w", err)
	}
	spec, err := defaults.Apply(&v1alpha1.StreamJobSpec{})
	if err != nil {
		return Defaults{}, err
	}
	if _, err := Config(&v1alpha1.StreamJob{Spec: *spec}); err != nil {
		return Defaults{}, err
	}
	if _, err := PolicyOf(spec); err != nil {
		return Defaults{}, err
	}
	return defaults, nil
}

// Apply returns spec with the defaults filled in, field by field. Environment variables
// merge by name, envFrom adds up, and pod templates merge as `kubectl patch` would.
func (d Defaults) Apply(spec *v1alpha1.StreamJobSpec) (*v1alpha1.StreamJobSpec, error) {
	merged := (&v1alpha1.StreamJobSpec{State: d.State, Checkpoint: d.Checkpoint, Worker: d.Worker, Restart: d.Restart, Upgrade: d.Upgrade}).DeepCopy()
	// A job that chooses one of two alternatives must not inherit the other.
	if spec.State.Memory != (v1alpha1.StateMemory{}) {
		merged.State.Memory = v1alpha1.StateMemory{}
	}
	if storage := spec.Checkpoint.Storage; storage.CASecretRef != nil || storage.CAConfigMapRef != nil {
		merged.Checkpoint.Storage.CASecretRef, merged.Checkpoint.Storage.CAConfigMapRef = nil, nil
	}
	// One cloud's endpoint and credentials mean nothing to another.
	url, usual := string(spec.Checkpoint.Storage.URL), string(d.Checkpoint.Storage.URL)
	if url != "" && objstore.KindOf(url) != objstore.KindOf(usual) {
		merged.Checkpoint.Storage = v1alpha1.StorageSpec{}
	}
	inherited := merged.Worker
	merged.Worker.Env, merged.Worker.EnvFrom, merged.Worker.PodTemplate = nil, nil, nil

	// Decoding sets only the fields that the job has set.
	own, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(own, merged); err != nil {
		return nil, err
	}

	worker := &merged.Worker
	worker.Env = append(slices.DeleteFunc(inherited.Env, func(variable corev1.EnvVar) bool {
		return slices.ContainsFunc(worker.Env, func(own corev1.EnvVar) bool { return own.Name == variable.Name })
	}), worker.Env...)
	worker.EnvFrom = append(inherited.EnvFrom, worker.EnvFrom...)
	switch {
	case worker.PodTemplate == nil:
		worker.PodTemplate = inherited.PodTemplate
	case inherited.PodTemplate != nil:
		template, err := strategicpatch.StrategicMergePatch(inherited.PodTemplate.Raw, worker.PodTemplate.Raw, corev1.PodTemplateSpec{})
		if err != nil {
			return nil, fmt.Errorf("spec.worker.podTemplate: %w", err)
		}
		worker.PodTemplate = &runtime.RawExtension{Raw: template}
	}
	return merged, nil
}

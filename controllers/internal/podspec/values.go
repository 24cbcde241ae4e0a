package podspec

import (
	"path"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/pipeline"
)

const configMapsDir = "/var/run/weir/configmaps"

// mountValues gives a worker the Secrets and ConfigMaps that its job reads. They are files rather than
// environment variables, so that pods which started at different times still agree.
func mountValues(pod *corev1.PodTemplateSpec, spec *v1alpha1.StreamJobSpec) {
	secrets, configMaps := pipeline.Mounts(spec)
	for i, name := range secrets {
		mount(pod, "weir-secret-"+strconv.Itoa(i), path.Join(secretsDir, name), secret(name))
	}
	for i, name := range configMaps {
		mount(pod, "weir-configmap-"+strconv.Itoa(i), path.Join(configMapsDir, name), configMap(name))
	}
	if len(configMaps) > 0 {
		worker := &pod.Spec.Containers[0]
		worker.Env = append(worker.Env, corev1.EnvVar{Name: control.EnvConfigMapsDir, Value: configMapsDir})
	}
}

func configMap(name string) corev1.VolumeSource {
	reference := corev1.LocalObjectReference{Name: name}
	return corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: reference}}
}

// Package podspec writes the pods that Weir runs, and reads why one does not.
//
// Unless a job's podTemplate says otherwise, every pod passes the `restricted` Pod Security level and
// gets no API token. Secrets appear by name alone. The functions are pure and safe for concurrent use.
package podspec

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
)

// TemplateLabel is equal on pods that are interchangeable.
const TemplateLabel = "weirstream.io/template"

const (
	containerName = "worker"
	user          = 65532

	tlsDir     = "/var/run/weir/tls"
	secretsDir = "/var/run/weir/secrets"
	caDir      = "/var/run/weir/storage-ca"
	loginDir   = "/var/run/weir/storage-secret"
	stateDir   = "/var/lib/weir"
	// defaultDisk is what a cache without a bound asks of its node.
	defaultDisk = 1 << 30
	// memoryOverhead is what a worker needs besides its state budget and a quarter of that.
	memoryOverhead = 64 << 20
)

// TLSSecretName names the Secret with a job's certificate.
func TLSSecretName(job types.UID) string { return "weir-tls-" + string(job) }

// ErrNoMemoryLimit is the last mistake that [Worker] looks for.
var ErrNoMemoryLimit = errors.New("spec.state.memory.fraction: the worker has no memory limit to take a share of; set spec.worker.resources.limits.memory, or use a size")

// Worker returns the template of a job's pods. The job has the operator's defaults filled in.
func Worker(job *v1alpha1.StreamJob, state jobconfig.State, stockImage string) (corev1.PodTemplateSpec, error) {
	spec := &job.Spec
	pod := base(spec)
	worker := &pod.Spec.Containers[0]
	worker.Image, worker.Args = spec.Image, spec.Args
	if spec.Pipeline != nil || spec.SQL != "" {
		worker.Image, worker.Args = stockImage, []string{"worker"}
	}
	worker.Resources = resources(spec.Worker, state)
	worker.Ports = []corev1.ContainerPort{{Name: "grpc", ContainerPort: control.Port}, {Name: "metrics", ContainerPort: control.HTTPPort}}
	worker.ReadinessProbe = &corev1.Probe{ProbeHandler: get("/readyz"), PeriodSeconds: 5, TimeoutSeconds: 3}
	worker.LivenessProbe = &corev1.Probe{ProbeHandler: get("/healthz"), InitialDelaySeconds: 60, TimeoutSeconds: 5}
	worker.Env = append(worker.Env,
		corev1.EnvVar{Name: control.EnvWorker, Value: "1"},
		corev1.EnvVar{Name: control.EnvTLSDir, Value: tlsDir},
		corev1.EnvVar{Name: control.EnvStateDir, Value: stateDir},
		corev1.EnvVar{Name: control.EnvSecretsDir, Value: secretsDir})
	if spec.Worker.LogLevel != "" {
		worker.Env = append(worker.Env, corev1.EnvVar{Name: control.EnvLogLevel, Value: spec.Worker.LogLevel})
	}
	mount(&pod, "weir-tls", tlsDir, secret(TLSSecretName(job.UID)))
	mountValues(&pod, spec)
	local, err := localVolume(spec.Worker.LocalStorage)
	if err != nil {
		return pod, err
	}
	mount(&pod, "weir-state", stateDir, local)

	worker, err = customize(&pod, spec.Worker)
	if err != nil {
		return pod, err
	}
	place(&pod, job)
	followStorageSecret(&pod, spec.Checkpoint.Storage)
	pod.Labels[v1alpha1.JobLabel], pod.Labels["app.kubernetes.io/component"] = job.Name, "worker"
	pod.Spec.RestartPolicy = corev1.RestartPolicyAlways
	limit := worker.Resources.Limits.Memory()
	switch {
	case limit.IsZero() && state.MemoryFraction != 0:
		return pod, ErrNoMemoryLimit
	case limit.IsZero():
	case state.MemoryFraction == 0 && limit.CmpInt64(state.MemoryBytes) <= 0:
		return pod, fmt.Errorf("spec.state.memory.size: the budget of %s leaves no room within the worker's memory limit of %s; lower it, or raise the limit",
			resource.NewQuantity(state.MemoryBytes, resource.BinarySI), limit)
	default:
		worker.Env = append(worker.Env, corev1.EnvVar{Name: control.EnvMemoryLimit, ValueFrom: &corev1.EnvVarSource{
			ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits.memory"},
		}})
	}
	return pod, nil
}

// base is what workers and storage tasks have in common: the job's identity and its way to storage.
func base(spec *v1alpha1.StreamJobSpec) corev1.PodTemplateSpec {
	var pod corev1.PodTemplateSpec
	pod.Spec = corev1.PodSpec{
		ServiceAccountName:           spec.Worker.ServiceAccountName,
		AutomountServiceAccountToken: new(false),
		EnableServiceLinks:           new(false),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true),
			RunAsUser:      new(int64(user)),
			RunAsGroup:     new(int64(user)),
			FSGroup:        new(int64(user)),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Containers: []corev1.Container{{
			Name:                     containerName,
			EnvFrom:                  spec.Worker.EnvFrom,
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false),
				ReadOnlyRootFilesystem:   new(true),
				Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
		}},
	}
	mount(&pod, "weir-tmp", "/tmp", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	reachStorage(&pod, spec.Checkpoint.Storage)
	return pod
}

// customize adds the user's variables and pod template, and returns the worker's container.
func customize(pod *corev1.PodTemplateSpec, spec v1alpha1.WorkerSpec) (*corev1.Container, error) {
	worker := &pod.Spec.Containers[0]
	worker.Env = append(slices.DeleteFunc(worker.Env, func(ours corev1.EnvVar) bool {
		return slices.ContainsFunc(spec.Env, func(theirs corev1.EnvVar) bool { return theirs.Name == ours.Name })
	}), spec.Env...)
	if spec.PodTemplate != nil {
		if err := patch(pod, spec.PodTemplate.Raw); err != nil {
			return nil, fmt.Errorf("spec.worker.podTemplate: %w", err)
		}
	}
	if pod.Labels == nil {
		pod.Labels = map[string]string{}
	}
	pod.Labels["app.kubernetes.io/managed-by"] = "weir"
	i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == containerName })
	if i < 0 {
		return nil, fmt.Errorf("spec.worker.podTemplate: it removes the container %q, which runs the job", containerName)
	}
	// The first container is the one that `kubectl logs` shows.
	pod.Spec.Containers[0], pod.Spec.Containers[i] = pod.Spec.Containers[i], pod.Spec.Containers[0]
	return &pod.Spec.Containers[0], nil
}

func patch(pod *corev1.PodTemplateSpec, changes []byte) error {
	original, err := json.Marshal(pod)
	if err != nil {
		return err
	}
	merged, err := strategicpatch.StrategicMergePatch(original, changes, pod)
	if err != nil {
		return err
	}
	*pod = corev1.PodTemplateSpec{}
	return yaml.UnmarshalStrict(merged, pod)
}

// resources requests what the user has neither requested nor limited.
func resources(worker v1alpha1.WorkerSpec, state jobconfig.State) corev1.ResourceRequirements {
	own := worker.Resources
	all := *own.DeepCopy()
	if all.Requests == nil {
		all.Requests = corev1.ResourceList{}
	}
	needs := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("100m"),
		corev1.ResourceMemory: *resource.NewQuantity(state.MemoryBytes+state.MemoryBytes/4+memoryOverhead, resource.BinarySI),
	}
	if worker.LocalStorage.StorageClassName == "" {
		// A node that runs short of disk first evicts the pods that use more than they have requested.
		needs[corev1.ResourceEphemeralStorage] = diskFor(worker.LocalStorage)
	}
	for name, amount := range needs {
		_, requested := own.Requests[name]
		if _, limited := own.Limits[name]; !requested && !limited {
			all.Requests[name] = amount
		}
	}
	return all
}

// diskFor leaves room for compaction beside the cache.
func diskFor(cache v1alpha1.LocalStorage) resource.Quantity {
	if cache.Size == nil {
		return *resource.NewQuantity(defaultDisk, resource.BinarySI)
	}
	size := cache.Size.Value()
	return *resource.NewQuantity(size+size/4, resource.BinarySI)
}

func localVolume(spec v1alpha1.LocalStorage) (corev1.VolumeSource, error) {
	if spec.StorageClassName == "" {
		return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}, nil
	}
	if spec.Size == nil {
		return corev1.VolumeSource{}, errors.New("spec.worker.localStorage: a storageClassName needs a size to claim")
	}
	return corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			StorageClassName: &spec.StorageClassName,
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceStorage: diskFor(spec),
			}},
		},
	}}}, nil
}

// LeaveUserOpen takes Weir's own user and group out of a pod, so that the image or the cluster chooses them.
func LeaveUserOpen(pod *corev1.PodSpec) {
	security := pod.SecurityContext
	if security == nil {
		return
	}
	for _, id := range []**int64{&security.RunAsUser, &security.RunAsGroup, &security.FSGroup} {
		if *id != nil && **id == user {
			*id = nil
		}
	}
}

func mount(pod *corev1.PodTemplateSpec, name, dir string, source corev1.VolumeSource) {
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	container := &pod.Spec.Containers[0]
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: dir})
}

func secret(name string) corev1.VolumeSource {
	return corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name}}
}

func get(path string) corev1.ProbeHandler {
	return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(control.HTTPPort)}}
}

// literal keeps the kubelet from replacing $(NAME) in text with a variable, which might be a credential.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

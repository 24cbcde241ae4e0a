package podspec

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/weirstream/weir/api/v1alpha1"
)

// Task returns a pod that runs one `weir state` command with a job's identity, credentials and volumes.
func Task(spec *v1alpha1.StreamJobSpec, stockImage string, args ...string) (corev1.PodTemplateSpec, error) {
	pod := base(spec)
	if _, err := customize(&pod, spec.Worker); err != nil {
		return pod, err
	}
	// The stock image names the same user, and OpenShift refuses a pod that does. Only a volume needs the group.
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "file://") }) {
		LeaveUserOpen(&pod.Spec)
	}
	// A sidecar would keep the pod from ever completing.
	pod.Spec.Containers = pod.Spec.Containers[:1]
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	pod.Labels["app.kubernetes.io/component"] = "storage-task"
	delete(pod.Labels, v1alpha1.JobLabel)

	task := &pod.Spec.Containers[0]
	task.Image, task.Command, task.Args = stockImage, nil, []string{"state"}
	for _, arg := range args {
		task.Args = append(task.Args, literal(arg))
	}
	task.Args = append(task.Args, "--report", corev1.TerminationMessagePathDefault)
	task.TerminationMessagePath = corev1.TerminationMessagePathDefault
	task.LivenessProbe, task.ReadinessProbe, task.StartupProbe = nil, nil, nil
	// Limits too, because a namespace with a quota may insist on them.
	task.Resources = corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("128Mi")},
		Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("512Mi")},
	}
	return pod, nil
}

// TaskReport is how a task ended.
type TaskReport struct {
	CheckpointID int64  `json:"checkpointID"`
	SizeBytes    int64  `json:"sizeBytes"`
	Error        string `json:"error"`
}

// ReportOf returns the report of a task's pod, or nil if the pod has not ended.
func ReportOf(pod *corev1.Pod) *TaskReport {
	ended := workerStatus(pod).State.Terminated
	if ended == nil {
		return nil
	}
	var report TaskReport
	err := json.Unmarshal([]byte(ended.Message), &report)
	failedSilently := ended.ExitCode != 0 && report.Error == ""
	if err != nil || failedSilently {
		report.Error = "Pod " + pod.Name + " " + describeExit(ended)
	}
	return &report
}

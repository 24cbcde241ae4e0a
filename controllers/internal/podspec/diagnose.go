package podspec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Diagnosis is what a pod's status says of its worker.
type Diagnosis struct {
	// Running means that the container runs, and Creating that the kubelet is still setting the pod up.
	Running, Creating bool
	// ScheduledAt is when the pod got its node, and Claimed means that the node has reported on it since.
	ScheduledAt time.Time
	Claimed     bool
	// Dead means that the pod will never run again.
	Dead         bool
	CrashLooping bool
	// Exit says how the container last ended, as the rest of a sentence about it.
	Exit string
	// Reason and Message say why the pod does not start, if more than time stands in its way.
	Reason, Message string
}

// Diagnose reads a pod's status.
func Diagnose(pod *corev1.Pod) Diagnosis {
	worker := workerStatus(pod)
	d := Diagnosis{
		Running:  worker.State.Running != nil,
		Creating: isCreating(worker.State.Waiting),
		Dead:     pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded,
	}
	d.Claimed = pod.Status.StartTime != nil || len(pod.Status.ContainerStatuses) > 0 || d.Dead
	if ended := cmp.Or(worker.State.Terminated, worker.LastTerminationState.Terminated); ended != nil {
		d.Exit = describeExit(ended)
		// Between tries the kubelet reports now the wait and now the exit, so the count is the steadier sign.
		if !d.Running && worker.RestartCount > 0 {
			d.CrashLooping, d.Reason, d.Message = true, "CrashLoopBackOff", fmt.Sprintf("The worker in pod %s %s", pod.Name, d.Exit)
		}
	}
	if d.Dead && pod.Status.Message != "" {
		d.Exit = "was stopped by its node: " + pod.Status.Message
	}
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type != corev1.PodScheduled:
		case condition.Status == corev1.ConditionTrue:
			d.ScheduledAt = condition.LastTransitionTime.Time
		case condition.Status == corev1.ConditionFalse:
			d.Reason, d.Message = "Unschedulable", fmt.Sprintf("Pod %s cannot be scheduled: %s", pod.Name, condition.Message)
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, []corev1.ContainerStatus{worker}) {
		waiting := container.State.Waiting
		switch {
		case waiting == nil || waiting.Message == "" || d.Reason != "":
		case strings.Contains(waiting.Reason, "Image"):
			// ErrImagePull and ImagePullBackOff take turns, and a condition should not.
			cause := waiting.Message
			if _, after, found := strings.Cut(cause, ": ErrImagePull: "); found {
				cause = after
			}
			d.Reason, d.Message = "ImagePullFailed", fmt.Sprintf("Pod %s cannot pull the image %s: %s", pod.Name, container.Image, cause)
		default:
			d.Reason, d.Message = waiting.Reason, fmt.Sprintf("Pod %s cannot start: %s", pod.Name, waiting.Message)
		}
	}
	return d
}

func isCreating(waiting *corev1.ContainerStateWaiting) bool {
	return waiting != nil && (waiting.Reason == "ContainerCreating" || waiting.Reason == "PodInitializing")
}

func workerStatus(pod *corev1.Pod) corev1.ContainerStatus {
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name == containerName {
			return container
		}
	}
	return corev1.ContainerStatus{}
}

func describeExit(ended *corev1.ContainerStateTerminated) string {
	if ended.Reason == "OOMKilled" {
		return "ran out of memory; raise spec.worker.resources.limits.memory, or lower spec.state.memory."
	}
	if words := strings.Join(strings.Fields(ended.Message), " "); words != "" {
		return fmt.Sprintf("exited with status %d. Its last output: %s", ended.ExitCode, words)
	}
	return fmt.Sprintf("exited with status %d.", ended.ExitCode)
}

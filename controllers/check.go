package controllers

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/podspec"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/jobspec"
)

// Check returns the mistake outside its pipeline or script for which a cluster would refuse a new job, or an operator
// without defaults would call it InvalidSpec. One that defaults can make up for is only a warning.
func Check(job *v1alpha1.StreamJob) (warnings []string, err error) {
	warnings, err = checkURLs(&job.Spec)
	if err != nil {
		return nil, err
	}
	slips, err := checkSettings(job, jobspec.Defaults{})
	if errors.Is(err, podspec.ErrNoMemoryLimit) {
		return append(warnings, err.Error()+", unless the operator's defaults set a limit"), nil
	}
	return append(warnings, slips...), err
}

// checkURLs stands in for the API server.
func checkURLs(spec *v1alpha1.StreamJobSpec) (warnings []string, err error) {
	urls := map[string]v1alpha1.StorageURL{
		"spec.checkpoint.storage.url": spec.Checkpoint.Storage.URL,
		"spec.restore.url":            spec.Restore.URL,
	}
	if spec.Savepoints != nil {
		urls["spec.savepoints.url"] = spec.Savepoints.URL
	}
	for _, path := range slices.Sorted(maps.Keys(urls)) {
		warning, err := jobspec.CheckURL(path, urls[path])
		if err != nil {
			return nil, err
		}
		if warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings, nil
}

// checkSettings returns the first mistake in a job, other than in its pipeline or script, or else its likely slips.
func checkSettings(job *v1alpha1.StreamJob, defaults jobspec.Defaults) (slips []string, err error) {
	policy, err := jobspec.PolicyOf(&job.Spec)
	if err != nil {
		return nil, err
	}
	settings := *job
	if job.Spec.Image == "" {
		settings.Spec.Pipeline, settings.Spec.SQL, settings.Spec.Variables = nil, "", nil
	}
	r, err := revision.New(&settings, defaults, "")
	if err != nil {
		return nil, err
	}
	if policy.StableFor > 0 && !policy.AutoRollback {
		slips = append(slips, "spec.upgrade.stableFor: it has no effect, because autoRollback is false")
	}
	if _, annotated := job.Annotations[v1alpha1.UpdatesAnnotation]; annotated && !updatedByHand(job) {
		slips = append(slips, "metadata.annotations: "+v1alpha1.UpdatesAnnotation+` has no effect unless it is "manual"`)
	}
	return append(slips, podSlips(&r.Pod.Spec)...), nil
}

// podSlips finds what the API server refuses in a pod. They are no mistakes, since a mutating webhook may mend them.
func podSlips(pod *corev1.PodSpec) []string {
	var slips []string
	worker := pod.Containers[0].Name
	for _, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		where := fmt.Sprintf("spec.worker: no pod can be made, because in the container %q", container.Name)
		if container.Image == "" && container.Name != worker {
			slips = append(slips, fmt.Sprintf("%s the image is missing; the one that runs the job is %q", where, worker))
		}
		if err := jobspec.CheckResourceNames(container.Resources); err != nil {
			slips = append(slips, fmt.Sprintf("%s %v", where, err))
		}
		for _, name := range slices.Sorted(maps.Keys(container.Resources.Limits)) {
			request, limit := container.Resources.Requests[name], container.Resources.Limits[name]
			if request.Cmp(limit) > 0 {
				slips = append(slips, fmt.Sprintf("%s the %s request of %s is above the limit of %s", where, name, &request, &limit))
			}
		}
	}
	return slips
}

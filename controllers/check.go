package controllers

import (
	"errors"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/podspec"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/jobspec"
)

// Check returns the mistake outside its pipeline or script for which an operator without defaults would call a new job
// InvalidSpec. One that defaults can make up for is only a warning.
func Check(job *v1alpha1.StreamJob) (warnings []string, err error) {
	err = checkSettings(job, jobspec.Defaults{})
	if errors.Is(err, podspec.ErrNoMemoryLimit) {
		return []string{err.Error() + ", unless the operator's defaults set a limit"}, nil
	}
	return nil, err
}

// checkSettings returns the first mistake in a job, other than in its pipeline or script.
func checkSettings(job *v1alpha1.StreamJob, defaults jobspec.Defaults) error {
	if _, err := jobspec.PolicyOf(&job.Spec); err != nil {
		return err
	}
	settings := *job
	if job.Spec.Image == "" {
		settings.Spec.Pipeline, settings.Spec.SQL, settings.Spec.Variables = nil, "", nil
	}
	_, err := revision.New(&settings, defaults, "")
	return err
}

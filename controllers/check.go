package controllers

import (
	"errors"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/podspec"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/jobspec"
)

// Check returns the mistake for which an operator without defaults would call a new job InvalidSpec.
// One that defaults can make up for is only a warning.
func Check(job *v1alpha1.StreamJob) (warnings []string, err error) {
	if _, err := jobspec.PolicyOf(&job.Spec); err != nil {
		return nil, err
	}
	_, err = revision.New(job, jobspec.Defaults{}, "")
	if errors.Is(err, podspec.ErrNoMemoryLimit) {
		return []string{err.Error() + ", unless the operator's defaults set a limit"}, nil
	}
	return nil, err
}

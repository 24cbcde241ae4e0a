package pipeline

import (
	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/planning"
)

// Examine checks the pipeline or the script of a job that has no file. Each finding starts with the path of a field.
func Examine(spec *v1alpha1.StreamJobSpec) (warnings, mistakes []string) {
	slips, found := examineJob(spec, nil)
	return sentences(slips), sentences(found)
}

func examineJob(spec *v1alpha1.StreamJobSpec, given map[string]string) (warnings, mistakes []check.Mistake) {
	switch {
	case spec.Pipeline != nil:
		return planning.Examine(spec.Pipeline, spec.Variables, given)
	case spec.SQL != "":
		return examineField(spec, given)
	default:
		return nil, nil
	}
}

func sentences(mistakes []check.Mistake) (all []string) {
	for _, mistake := range mistakes {
		all = append(all, mistake.Error())
	}
	return all
}

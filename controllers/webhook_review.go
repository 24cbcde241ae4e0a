package controllers

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/scope"
	"github.com/weirstream/weir/pipeline"
)

// reviewer makes the checks of `weir validate` on the jobs that are applied, with the operator's defaults.
type reviewer struct {
	kube
	defaults operatorDefaults
}

// findings are sentences about a job, each of which starts with the path of a field.
type findings struct{ mistakes, warnings []string }

// ValidateCreate refuses a job with a mistake.
func (r reviewer) ValidateCreate(_ context.Context, job *v1alpha1.StreamJob) (admission.Warnings, error) {
	return r.review(job).verdict()
}

// ValidateUpdate refuses only the mistakes that an edit brings, so that an invalid job can still be suspended.
func (r reviewer) ValidateUpdate(_ context.Context, old, job *v1alpha1.StreamJob) (admission.Warnings, error) {
	found := r.review(job)
	if len(found.mistakes) > 0 {
		found = found.excusing(r.review(old).mistakes, old, job)
	}
	return found.verdict()
}

// ValidateDelete refuses nothing.
func (reviewer) ValidateDelete(context.Context, *v1alpha1.StreamJob) (admission.Warnings, error) {
	return nil, nil
}

func (r reviewer) review(job *v1alpha1.StreamJob) findings {
	var found findings
	found.warnings, found.mistakes = pipeline.Examine(&job.Spec)
	standing := r.scope.Of(job.Namespace)
	unserved := standing == scope.Outside || standing == scope.Refused
	switch slips, err := checkSettings(job, r.defaults.settings); {
	case err == nil:
		found.warnings = append(found.warnings, slips...)
	case unserved || r.defaults.mistake != nil:
		found.warnings = append(found.warnings, err.Error()) // the defaults that it will get may make up for it
	default:
		found.mistakes = append(found.mistakes, err.Error())
	}
	if unserved {
		found.warnings = append(found.warnings,
			fmt.Sprintf("the Weir operator in %s does not serve the namespace %s", r.home, job.Namespace))
	}
	return found
}

// excusing turns those mistakes into warnings that the job had before an edit.
func (f findings) excusing(before []string, old, job *v1alpha1.StreamJob) findings {
	excused := findings{warnings: f.warnings}
	for _, mistake := range f.mistakes {
		known := slices.ContainsFunc(before, func(other string) bool { return gist(other) == gist(mistake) })
		// Checks stop at a first mistake, so mending one can bring to light another that was there all along.
		hidden := len(before) > 0 && sameField(fieldPath.FindString(mistake), old, job)
		if known || hidden {
			excused.warnings = append(excused.warnings, "the job is still invalid: "+mistake)
		} else {
			excused.mistakes = append(excused.mistakes, mistake)
		}
	}
	return excused
}

func (f findings) verdict() (admission.Warnings, error) {
	var warnings admission.Warnings
	for _, warning := range f.warnings {
		warnings = append(warnings, firstLine(warning)) // they travel in HTTP headers
	}
	if len(f.mistakes) > 0 {
		return warnings, errors.New(strings.Join(f.mistakes, "\n"))
	}
	return warnings, nil
}

var (
	fieldPath = regexp.MustCompile(`^spec(\.\w+|\[\d+\])*`)
	// positions matches the index in a path, and the line and column in a script.
	positions = regexp.MustCompile(`\[\d+\]|\b\d+:\d+:`)
)

// gist is what stays of a mistake when an edit elsewhere moves it.
func gist(mistake string) string { return positions.ReplaceAllString(firstLine(mistake), "") }

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func sameField(path string, a, b *v1alpha1.StreamJob) bool {
	was, now := fieldOf(path, a), fieldOf(path, b)
	return was != nil && reflect.DeepEqual(was, now)
}

// fieldOf returns what a job has at a path, as plain JSON values, or nil.
func fieldOf(path string, job *v1alpha1.StreamJob) any {
	plain, err := runtime.DefaultUnstructuredConverter.ToUnstructured(job)
	finder := jsonpath.New("field")
	if err != nil || path == "" || finder.Parse("{."+path+"}") != nil {
		return nil
	}
	found, err := finder.FindResults(plain)
	if err != nil || len(found[0]) == 0 {
		return nil
	}
	return found[0][0].Interface()
}

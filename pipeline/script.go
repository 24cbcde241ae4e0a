package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/variables"
	"github.com/weirstream/weir/pipeline/planning"
	"github.com/weirstream/weir/table/plan"
)

// ValidateScript is [Validate] for spec.sql. It also reports whether the job writes to standard output.
func ValidateScript(text string, declared ...v1alpha1.Variable) (prints bool, err error) {
	s, err := planning.ExamineScript(planning.ScriptField, text, declared, nil)
	if err != nil || s.Plan == nil {
		return false, err
	}
	return slices.ContainsFunc(s.Plan.Nodes, func(n *plan.Node) bool {
		sink, is := n.Op.(*plan.Sink)
		if is {
			_, is = sink.Connector.(plan.Stdout)
		}
		return is
	}), nil
}

// examineField checks the script in a manifest. Lines and columns count from the script's start.
func examineField(spec *v1alpha1.StreamJobSpec, given map[string]string) (warnings, mistakes []check.Mistake) {
	supply := variables.Supply{Given: given, SkipSecrets: true, SkipOthers: true}
	_, mistakes = variables.Read(spec.Variables, supply)
	if mistakes != nil {
		return nil, mistakes
	}
	s, err := planning.ExamineScript("", spec.SQL, spec.Variables, given)
	if err != nil {
		return nil, []check.Mistake{{Path: planning.ScriptField, Message: err.Error()}}
	}
	for _, warning := range s.Warnings {
		warnings = append(warnings, check.Mistake{Path: planning.ScriptField, Message: warning})
	}
	return warnings, nil
}

// inspectScript makes a job of a script's file. Each value that is given declares a variable.
func inspectScript(path string, values map[string]string) (*v1alpha1.StreamJob, []string, error) {
	data, err := readJobFile(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, nil, fmt.Errorf("cannot read the script %s: %w", path, cause.Err)
	} else if err != nil {
		return nil, nil, err
	}
	return inspectScriptText(path, data, values)
}

func inspectScriptText(path string, data []byte, values map[string]string) (*v1alpha1.StreamJob, []string, error) {
	job := &v1alpha1.StreamJob{Spec: v1alpha1.StreamJobSpec{SQL: string(data)}}
	job.Name = nameAfter(path)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		job.Spec.Variables = append(job.Spec.Variables, v1alpha1.Variable{Name: name, Value: new(values[name])})
	}
	s, err := planning.ExamineScript(path, job.Spec.SQL, job.Spec.Variables, nil)
	if err != nil {
		return nil, nil, err
	}
	job.Spec.Parallelism = int32(s.Running.Parallelism)
	if interval := s.Running.CheckpointInterval; interval > 0 {
		job.Spec.Checkpoint.Interval = v1alpha1.Duration(interval.String())
	}
	if timeout := s.Running.CheckpointTimeout; timeout > 0 {
		job.Spec.Checkpoint.Timeout = v1alpha1.Duration(timeout.String())
	}
	return job, s.Warnings, nil
}

var unfitForName = regexp.MustCompile(`[^a-z0-9]+`)

// nameAfter returns what Kubernetes would take of a file's name.
func nameAfter(path string) string {
	const longest = 63
	stem := strings.ToLower(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	name := unfitForName.ReplaceAllString(stem, "-")
	return cmp.Or(strings.Trim(name[:min(len(name), longest)], "-"), "job")
}

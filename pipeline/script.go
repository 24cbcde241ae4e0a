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
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/iceberg"
	"github.com/weirstream/weir/internal/retry"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/variables"
	"github.com/weirstream/weir/sql"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/plan"
)

const scriptField = "spec.sql"

// IsScript reports whether a file holds SQL rather than a manifest.
func IsScript(path string) bool { return strings.EqualFold(filepath.Ext(path), ".sql") }

// For returns the environment of the job in that file.
func (env Env) For(path string) Env {
	if IsScript(path) {
		env.ScriptName = path
	}
	return env
}

// A script is SQL that has been planned. It has no plan if it has a mistake that some value of a variable may mend.
type script struct {
	plan     *plan.Plan
	running  sql.Running
	warnings []string
}

// compile plans a script. Only one that has a file of its own is named otherwise than by its field.
func compile(name string, text variables.Script, options sql.Options) (s script, err error) {
	planned, err := sql.Compile(name, text.Text, options)
	if err != nil {
		return s, err
	}
	if planned.Job == nil {
		return s, errors.New(strings.TrimPrefix(name+": the script has no INSERT or SELECT, so there is no job to run; "+
			"`weir sql` runs any statement", ": "))
	}
	if s.running, s.warnings, err = sql.RunningOf(planned.Settings, !IsScript(name)); err != nil {
		return s, err
	}
	s.plan, s.warnings = planned.Job.Plan, slices.Concat(text.Warnings, planned.Warnings, s.warnings)
	if len(planned.Answers) > 0 {
		s.warnings = append(s.warnings, "a job shows no answers to SHOW, DESCRIBE and EXPLAIN; `weir sql` does")
	}
	return s, nil
}

// examineScript checks a script with the values that are at hand. Where it must guess at others, it guesses
// twice, and believes a mistake that is found both times.
func examineScript(name, text string, declared []v1alpha1.Variable, given map[string]string) (script, error) {
	values, mistakes := variables.Read(declared, variables.Supply{Given: given, SkipSecrets: true, SkipOthers: true})
	if mistakes != nil {
		return script{}, joined(mistakes)
	}
	first, err := values.ExpandScript(name, text, sql.PrivateKeys(), "x")
	if err != nil {
		return script{}, err
	}
	s, err := compile(name, first, sql.Options{Reveal: values.RevealAll})
	if err == nil {
		_, err = table.Graph(s.plan)
	}
	if err == nil || !first.Guessed {
		return s, err
	}
	second, _ := values.ExpandScript(name, text, sql.PrivateKeys(), "1") // The filler has no bearing on its mistakes.
	s, otherErr := compile(name, second, sql.Options{Reveal: values.RevealAll})
	if otherErr == nil || otherErr.Error() != err.Error() {
		return s, nil
	}
	return s, err
}

// ValidateScript is [Validate] for spec.sql. It also reports whether the job writes to standard output.
func ValidateScript(text string, declared ...v1alpha1.Variable) (prints bool, err error) {
	s, err := examineScript(scriptField, text, declared, nil)
	if err != nil || s.plan == nil {
		return false, err
	}
	return slices.ContainsFunc(s.plan.Nodes, func(n *plan.Node) bool {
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
	if _, mistakes = variables.Read(spec.Variables, supply); mistakes != nil {
		return nil, mistakes
	}
	s, err := examineScript("", spec.SQL, spec.Variables, given)
	if err != nil {
		return nil, []check.Mistake{{Path: scriptField, Message: err.Error()}}
	}
	for _, warning := range s.warnings {
		warnings = append(warnings, check.Mistake{Path: scriptField, Message: warning})
	}
	return warnings, nil
}

func planScript(text string, env Env) (*plan.Plan, error) {
	values, mistakes := variables.Read(env.Variables, env.supply())
	if mistakes != nil {
		return nil, joined(mistakes)
	}
	name := cmp.Or(env.ScriptName, scriptField)
	expanded, err := values.ExpandScript(name, text, sql.PrivateKeys(), "x")
	if err != nil {
		return nil, err
	}
	var outage error // is no mistake in the script, so the job must be tried again
	options := sql.Options{Reveal: values.RevealAll, Now: env.Now}
	if !env.SkipSecrets {
		options.Describe = func(catalog iceberg.Catalog, table iceberg.Name) (iceberg.Schema, error) {
			schema, err := iceberg.Describe(catalog, table)
			if retry.IsPassing(err) {
				outage = control.Failf(control.ReasonStepFailed, "%v", err)
			}
			return schema, err
		}
	}
	s, err := compile(name, expanded, options)
	if outage != nil {
		return nil, outage
	}
	if err == nil && !env.SkipSecrets { // The graph is going to run.
		for _, warning := range s.warnings {
			warnOf(warning)
		}
	}
	return s.plan, err
}

// inspectScript makes a job of a script's file. Each value that is given declares a variable.
func inspectScript(path string, values map[string]string) (*v1alpha1.StreamJob, []string, error) {
	data, err := readManifest(path)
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
	s, err := examineScript(path, job.Spec.SQL, job.Spec.Variables, nil)
	if err != nil {
		return nil, nil, err
	}
	job.Spec.Parallelism = int32(s.running.Parallelism)
	if interval := s.running.CheckpointInterval; interval > 0 {
		job.Spec.Checkpoint.Interval = v1alpha1.Duration(interval.String())
	}
	if timeout := s.running.CheckpointTimeout; timeout > 0 {
		job.Spec.Checkpoint.Timeout = v1alpha1.Duration(timeout.String())
	}
	return job, s.warnings, nil
}

var unfitForName = regexp.MustCompile(`[^a-z0-9]+`)

// nameAfter returns what Kubernetes would take of a file's name.
func nameAfter(path string) string {
	const longest = 63
	stem := strings.ToLower(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	name := unfitForName.ReplaceAllString(stem, "-")
	return cmp.Or(strings.Trim(name[:min(len(name), longest)], "-"), "job")
}

package planning

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/iceberg"
	"github.com/weirstream/weir/internal/retry"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/variables"
	"github.com/weirstream/weir/sql"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/plan"
)

// ScriptField names a script that has no file of its own.
const ScriptField = "spec.sql"

// A Script is SQL that has been planned. It has no plan if it has a mistake that some value of a variable may mend.
type Script struct {
	Plan     *plan.Plan
	Running  sql.Running
	Warnings []string
}

// compile plans a script. Only one that has a file of its own is named otherwise than by its field.
func compile(name string, text variables.Script, options sql.Options) (s Script, err error) {
	planned, err := sql.Compile(name, text.Text, options)
	if err != nil && len(text.Warnings) > 0 { // A variable without a value is the likely cause.
		return s, fmt.Errorf("%w\n%s", err, strings.Join(text.Warnings, "\n"))
	}
	if err != nil {
		return s, err
	}
	if planned.Job == nil {
		return s, errors.New(strings.TrimPrefix(name+": the script has no INSERT or SELECT, so there is no job to run; "+
			"`weir sql` runs any statement", ": "))
	}
	s.Running, s.Warnings, err = sql.RunningOf(planned.Settings, !IsScript(name))
	if err != nil {
		return s, err
	}
	s.Plan, s.Warnings = planned.Job.Plan, slices.Concat(text.Warnings, planned.Warnings, s.Warnings)
	if len(planned.Answers) > 0 {
		s.Warnings = append(s.Warnings, "a job shows no answers to SHOW, DESCRIBE and EXPLAIN; `weir sql` does")
	}
	return s, nil
}

// ExamineScript checks a script with the values that are at hand. Where it must guess at others, it guesses
// twice, and believes a mistake that is found both times.
func ExamineScript(name, text string, declared []pipelinespec.Variable, given map[string]string) (Script, error) {
	values, mistakes := variables.Read(declared, variables.Supply{Given: given, SkipSecrets: true, SkipOthers: true})
	if mistakes != nil {
		return Script{}, check.Join(mistakes)
	}
	first, err := values.ExpandScript(name, text, sql.PrivateKeys(), "x")
	if err != nil {
		return Script{}, err
	}
	s, err := compile(name, first, sql.Options{Reveal: values.RevealAll})
	if err == nil {
		_, err = table.Graph(s.Plan)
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

// SQL is [Pipeline] for a script.
func SQL(text string, env Env) (*plan.Plan, error) {
	values, mistakes := variables.Read(env.Variables, env.supply())
	if mistakes != nil {
		return nil, check.Join(mistakes)
	}
	name := cmp.Or(env.ScriptName, ScriptField)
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
		for _, warning := range s.Warnings {
			warnOf(warning)
		}
	}
	return s.Plan, err
}

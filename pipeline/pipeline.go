// Package pipeline turns a job written in YAML or SQL into a plan of the table engine. It is not part of Weir's Go API.
//
// What Validate accepts, Compile builds, unless a Secret is missing. Its functions are safe for concurrent use.
package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/jobyaml"
	"github.com/weirstream/weir/pipeline/internal/variables"
	"github.com/weirstream/weir/pipeline/planning"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/worker/graph"
)

// Env is what a job gets from the place where it runs.
type Env = planning.Env

// Load reads the one StreamJob in a YAML file, or makes one of a .sql file, and validates its pipeline or script.
// The error has one line per mistake, with file, line and field path.
func Load(path string) (*v1alpha1.StreamJob, error) {
	job, _, err := Inspect(path)
	return job, err
}

// Inspect is like [Load], and also warns of likely slips, and of each place that kubectl would read differently.
func Inspect(path string) (job *v1alpha1.StreamJob, warnings []string, err error) {
	return InspectWith(path, nil)
}

// InspectWith is like [Inspect], with values for some of the job's variables.
func InspectWith(path string, values map[string]string) (job *v1alpha1.StreamJob, warnings []string, err error) {
	if planning.IsScript(path) {
		return inspectScript(path, values)
	}
	data, err := readJobFile(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, nil, fmt.Errorf("cannot read the manifest %s: %w", path, cause.Err)
	} else if err != nil {
		return nil, nil, err
	}
	m, err := jobyaml.Parse(path, data)
	if err != nil {
		return nil, nil, err
	}
	return inspectParsed(m, values)
}

func inspectParsed(m *jobyaml.Parsed, values map[string]string) (*v1alpha1.StreamJob, []string, error) {
	slips, mistakes := examineJob(&m.Job.Spec, values)
	if mistakes != nil {
		return nil, nil, m.Locate(mistakes...)
	}
	for _, warning := range slips {
		m.Warnings = append(m.Warnings, m.Locate(warning).Error())
	}
	return m.Job, m.Warnings, nil
}

func readJobFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, jobyaml.MaxBytes+1))
}

// Validate finds a pipeline's mistakes without any I/O. The error has one line for each, with its field path.
// Where a variable's value is not in the manifest, it finds those that no value would mend.
func Validate(spec *v1alpha1.Pipeline, declared ...v1alpha1.Variable) error {
	_, mistakes := planning.Examine(spec, declared, nil)
	return check.Join(mistakes)
}

// Compile validates a pipeline, reads its variables and Secrets, and builds its graph.
func Compile(spec *v1alpha1.Pipeline, env Env) (*graph.Graph, error) {
	p, err := Plan(spec, env)
	if err != nil {
		return nil, err
	}
	return table.Graph(p)
}

// Plan is like [Compile], but stops at the plan.
func Plan(spec *v1alpha1.Pipeline, env Env) (*plan.Plan, error) { return planning.Pipeline(spec, env) }

// PlanJob is [Plan] for a job with a pipeline or a script. The variables are the job's.
func PlanJob(spec *v1alpha1.StreamJobSpec, env Env) (*plan.Plan, error) {
	env.Variables = spec.Variables
	switch {
	case spec.Pipeline != nil:
		return Plan(spec.Pipeline, env)
	case spec.SQL != "":
		return planning.SQL(spec.SQL, env)
	}
	return nil, errors.New("the job has neither spec.pipeline nor spec.sql")
}

// CompileJob is like [PlanJob], and builds the graph.
func CompileJob(spec *v1alpha1.StreamJobSpec, env Env) (*graph.Graph, error) {
	p, err := PlanJob(spec, env)
	if err != nil {
		return nil, err
	}
	return table.Graph(p)
}

// Mounts lists the Secrets and the ConfigMaps that a valid job's workers read, in order and each once.
func Mounts(spec *v1alpha1.StreamJobSpec) (secrets, configMaps []string) {
	values, _ := variables.Read(spec.Variables, variables.Supply{SkipSecrets: true, SkipOthers: true})
	expanded, _ := values.Expand(spec.Pipeline)
	secrets = expanded.SecretNames()
	for _, variable := range spec.Variables {
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.SecretKeyRef != nil:
			secrets = append(secrets, from.SecretKeyRef.Name)
		case from.ConfigMapKeyRef != nil:
			configMaps = append(configMaps, from.ConfigMapKeyRef.Name)
		}
	}
	slices.Sort(secrets)
	slices.Sort(configMaps)
	return slices.Compact(secrets), slices.Compact(configMaps)
}

// Presenter returns what rewrites the JSON of a pipeline's stored state in the words of its manifest,
// or nil for a state that needs none.
func Presenter(step checkpoint.StepInfo, state checkpoint.StateInfo) func(json.RawMessage) (json.RawMessage, error) {
	return table.Presenter(step, state)
}

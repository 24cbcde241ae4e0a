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
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/lower"
	"github.com/weirstream/weir/pipeline/internal/manifest"
	"github.com/weirstream/weir/pipeline/internal/variables"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/worker/graph"
)

// Env is what a pipeline gets from the place where it runs.
type Env struct {
	// SecretsDir holds a file <secret>/<key> for each value of the Secrets that the pipeline names.
	SecretsDir string
	// SkipSecrets reads none, for a graph that is only looked at.
	SkipSecrets bool
	// Variables is the job's spec.variables, and Values overrides some of them by name.
	Variables []v1alpha1.Variable
	Values    map[string]string
	// ConfigMapsDir holds a file <configmap>/<key> for each value of the ConfigMaps that variables name.
	ConfigMapsDir string
	// ScriptName stands before the lines of a script in messages. The default is spec.sql.
	ScriptName string
	// Now, if set, is the clock that a script's functions read.
	Now func() time.Time
}

func (env Env) supply() variables.Supply {
	return variables.Supply{
		Given: env.Values, SecretsDir: env.SecretsDir, ConfigMapsDir: env.ConfigMapsDir, SkipSecrets: env.SkipSecrets,
	}
}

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
	if IsScript(path) {
		return inspectScript(path, values)
	}
	data, err := readManifest(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, nil, fmt.Errorf("cannot read the manifest %s: %w", path, cause.Err)
	} else if err != nil {
		return nil, nil, err
	}
	m, err := manifest.Parse(path, data)
	if err != nil {
		return nil, nil, err
	}
	return inspectManifest(m, values)
}

func inspectManifest(m *manifest.Manifest, values map[string]string) (*v1alpha1.StreamJob, []string, error) {
	slips, mistakes := examineJob(&m.Job.Spec, values)
	if mistakes != nil {
		return nil, nil, m.Locate(mistakes...)
	}
	for _, warning := range slips {
		m.Warnings = append(m.Warnings, m.Locate(warning).Error())
	}
	return m.Job, m.Warnings, nil
}

func readManifest(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, manifest.MaxBytes+1))
}

// Validate finds a pipeline's mistakes without any I/O. The error has one line for each, with its field path.
// Where a variable's value is not in the manifest, it finds those that no value would mend.
func Validate(spec *v1alpha1.Pipeline, declared ...v1alpha1.Variable) error {
	_, mistakes := examine(spec, declared, nil)
	return joined(mistakes)
}

// examine checks a pipeline with the values that are at hand.
func examine(spec *v1alpha1.Pipeline, declared []v1alpha1.Variable, given map[string]string) (warnings, mistakes []check.Mistake) {
	values, mistakes := variables.Read(declared, variables.Supply{Given: given, SkipSecrets: true, SkipOthers: true})
	if mistakes != nil {
		return nil, mistakes
	}
	mistakes = values.Check(spec, func(expanded *v1alpha1.Pipeline) []check.Mistake {
		p, slips, mistakes := lower.Pipeline(expanded, lower.Secrets{Skip: true, Reveal: values.Reveal})
		if mistakes != nil {
			return mistakes
		}
		warnings = slips
		if _, err := table.Graph(p); err != nil {
			return []check.Mistake{{Path: "spec.pipeline", Message: err.Error()}}
		}
		return nil
	})
	return slices.Concat(values.Warnings(spec), booleanNames(spec), warnings), mistakes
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
func Plan(spec *v1alpha1.Pipeline, env Env) (*plan.Plan, error) {
	values, mistakes := variables.Read(env.Variables, env.supply())
	if mistakes != nil {
		return nil, joined(mistakes)
	}
	expanded, mistakes := values.Expand(spec)
	if mistakes != nil {
		return nil, joined(mistakes)
	}
	secrets := lower.Secrets{Dir: env.SecretsDir, Skip: env.SkipSecrets, Reveal: values.Reveal}
	p, slips, mistakes := lower.Pipeline(expanded, secrets)
	if mistakes != nil {
		return nil, joined(mistakes)
	}
	if !env.SkipSecrets { // The graph is going to run.
		for _, slip := range slices.Concat(values.Warnings(spec), booleanNames(spec), slips) {
			warnOf(slip.Error())
		}
	}
	return p, nil
}

// warnOf tells of something in a job's text that is allowed, but likely not meant.
func warnOf(slip string) { warning.Once("DoubtfulSpec", slip, "%s", slip) }

// PlanJob is [Plan] for a job with a pipeline or a script. The variables are the job's.
func PlanJob(spec *v1alpha1.StreamJobSpec, env Env) (*plan.Plan, error) {
	env.Variables = spec.Variables
	switch {
	case spec.Pipeline != nil:
		return Plan(spec.Pipeline, env)
	case spec.SQL != "":
		return planScript(spec.SQL, env)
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

func joined(mistakes []check.Mistake) error {
	errs := make([]error, len(mistakes))
	for i, mistake := range mistakes {
		errs[i] = mistake
	}
	return errors.Join(errs...)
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

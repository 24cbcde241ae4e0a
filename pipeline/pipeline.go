// Package pipeline turns a job written in YAML into a graph that workers run. It is not part of Weir's Go API.
//
// It builds on the public stream API and connectors alone, so YAML can do nothing that Go cannot. What
// Validate accepts, Compile builds, unless a Secret is missing. Its functions are safe for concurrent use.
package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/pipeline/internal/endpoints"
	"github.com/weirstream/weir/pipeline/internal/manifest"
	"github.com/weirstream/weir/pipeline/internal/plan"
	"github.com/weirstream/weir/pipeline/internal/steps"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/jobgraph"
)

// Env is what a pipeline gets from the place where it runs.
type Env struct {
	// SecretsDir holds a file <secret>/<key> for each value of the Secrets that the pipeline names.
	SecretsDir string
	// SkipSecrets reads none, for a graph that is only looked at.
	SkipSecrets bool
}

// Load reads the one StreamJob in a YAML file, and validates its pipeline if it has one.
// The error has one line per mistake, with file, line and field path.
func Load(path string) (*v1alpha1.StreamJob, error) {
	job, _, err := Inspect(path)
	return job, err
}

// Inspect is like [Load], and also warns of likely slips, and of each place that kubectl would read differently.
func Inspect(path string) (job *v1alpha1.StreamJob, warnings []string, err error) {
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
	if spec := m.Job.Spec.Pipeline; spec != nil {
		p, mistakes := plan.New(spec, endpoints.Secrets{Skip: true})
		if mistakes != nil {
			return nil, nil, m.Locate(mistakes...)
		}
		for _, warning := range p.Warnings() {
			m.Warnings = append(m.Warnings, m.Locate(warning).Error())
		}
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
func Validate(spec *v1alpha1.Pipeline) error {
	_, err := compile(spec, endpoints.Secrets{Skip: true})
	return err
}

// Compile validates a pipeline, reads its Secrets and builds its graph.
func Compile(spec *v1alpha1.Pipeline, env Env) (*graph.Graph, error) {
	return compile(spec, endpoints.Secrets{Dir: env.SecretsDir, Skip: env.SkipSecrets})
}

func compile(spec *v1alpha1.Pipeline, secrets endpoints.Secrets) (*graph.Graph, error) {
	p, mistakes := plan.New(spec, secrets)
	errs := make([]error, len(mistakes))
	for i, mistake := range mistakes {
		errs[i] = mistake
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if !secrets.Skip { // The graph is going to run.
		for _, warning := range p.Warnings() {
			slog.Warn(warning.Error())
		}
	}
	return jobgraph.Of(p.Define)
}

// Presenter returns what rewrites the JSON of a pipeline's stored state in the words of its manifest,
// or nil for a state that needs none.
func Presenter(step checkpoint.StepInfo, state checkpoint.StateInfo) func(json.RawMessage) (json.RawMessage, error) {
	return steps.Presenter(step, state)
}

// Package planning checks and plans the pipeline or the script of a job.
//
// It is the part of package pipeline that a worker needs, and knows nothing of the StreamJob around that text.
// Its functions are safe for concurrent use.
package planning

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/lower"
	"github.com/weirstream/weir/pipeline/internal/variables"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/plan"
)

// Env is what a pipeline gets from the place where it runs.
type Env struct {
	// SecretsDir holds a file <secret>/<key> for each value of the Secrets that the pipeline names.
	SecretsDir string
	// SkipSecrets reads none, for a graph that is only looked at.
	SkipSecrets bool
	// Variables is the job's spec.variables, and Values overrides some of them by name.
	Variables []pipelinespec.Variable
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

// IsScript reports whether a file holds SQL rather than a manifest.
func IsScript(path string) bool { return strings.EqualFold(filepath.Ext(path), ".sql") }

// For returns the environment of the job in that file.
func (env Env) For(path string) Env {
	if IsScript(path) {
		env.ScriptName = path
	}
	return env
}

// Examine checks a pipeline with the values that are at hand.
func Examine(
	spec *pipelinespec.Pipeline, declared []pipelinespec.Variable, given map[string]string,
) (warnings, mistakes []check.Mistake) {
	values, mistakes := variables.Read(declared, variables.Supply{Given: given, SkipSecrets: true, SkipOthers: true})
	if mistakes != nil {
		return nil, mistakes
	}
	mistakes = values.Check(spec, func(expanded *pipelinespec.Pipeline) []check.Mistake {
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

// Pipeline validates a pipeline, reads its variables and Secrets, and plans it.
func Pipeline(spec *pipelinespec.Pipeline, env Env) (*plan.Plan, error) {
	values, mistakes := variables.Read(env.Variables, env.supply())
	if mistakes != nil {
		return nil, check.Join(mistakes)
	}
	expanded, mistakes := values.Expand(spec)
	if mistakes != nil {
		return nil, check.Join(mistakes)
	}
	secrets := lower.Secrets{Dir: env.SecretsDir, Skip: env.SkipSecrets, Reveal: values.Reveal}
	p, slips, mistakes := lower.Pipeline(expanded, secrets)
	if mistakes != nil {
		return nil, check.Join(mistakes)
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

// Package stockworker is the worker that runs pipelines and SQL. It links no Kubernetes client,
// which keeps the image's entrypoint small. A process serves as one worker at most.
package stockworker

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/pipeline"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/launch"
)

// Serve runs the pipelines that the operator deploys, until ctx ends.
func Serve(ctx context.Context) error { return launch.Serve(ctx, buildPipeline) }

func buildPipeline(job jobconfig.Config) (*graph.Graph, error) {
	spec := v1alpha1.StreamJobSpec{SQL: job.SQL}
	if job.SQL == "" {
		if err := json.Unmarshal(job.Pipeline, &spec.Pipeline); err != nil {
			return nil, fmt.Errorf("the stock worker needs a spec.pipeline or spec.sql: %w", err)
		}
	}
	env := pipeline.Env{SecretsDir: os.Getenv(control.EnvSecretsDir), ConfigMapsDir: os.Getenv(control.EnvConfigMapsDir)}
	if job.Variables != nil {
		if err := json.Unmarshal(job.Variables, &spec.Variables); err != nil {
			return nil, fmt.Errorf("spec.variables: %w", err)
		}
	}
	return pipeline.CompileJob(&spec, env)
}

// Package stockworker is the worker that runs YAML pipelines. It links no Kubernetes client,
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
	var spec v1alpha1.Pipeline
	if err := json.Unmarshal(job.Pipeline, &spec); err != nil {
		return nil, fmt.Errorf("the stock worker needs a spec.pipeline: %w", err)
	}
	env := pipeline.Env{SecretsDir: os.Getenv(control.EnvSecretsDir), ConfigMapsDir: os.Getenv(control.EnvConfigMapsDir)}
	if job.Variables != nil {
		if err := json.Unmarshal(job.Variables, &env.Variables); err != nil {
			return nil, fmt.Errorf("spec.variables: %w", err)
		}
	}
	return pipeline.Compile(&spec, env)
}

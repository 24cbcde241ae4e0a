// Package stockworker is the worker that runs pipelines and SQL. It links none of Kubernetes' object types,
// which keeps the image's entrypoint small. A process serves as one worker at most.
package stockworker

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/pipeline/planning"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/launch"
)

// Serve runs the pipelines that the operator deploys, until ctx ends.
func Serve(ctx context.Context) error { return launch.Serve(ctx, buildPipeline) }

func buildPipeline(job jobconfig.Config) (*graph.Graph, error) {
	p, err := planOf(job)
	if err != nil {
		return nil, err
	}
	return table.Graph(p)
}

func planOf(job jobconfig.Config) (*plan.Plan, error) {
	env := planning.Env{SecretsDir: os.Getenv(control.EnvSecretsDir), ConfigMapsDir: os.Getenv(control.EnvConfigMapsDir)}
	if job.Variables != nil {
		if err := json.Unmarshal(job.Variables, &env.Variables); err != nil {
			return nil, fmt.Errorf("spec.variables: %w", err)
		}
	}
	if job.SQL != "" {
		return planning.SQL(job.SQL, env)
	}
	var spec pipelinespec.Pipeline
	if err := json.Unmarshal(job.Pipeline, &spec); err != nil {
		return nil, fmt.Errorf("the stock worker needs a spec.pipeline or spec.sql: %w", err)
	}
	return planning.Pipeline(&spec, env)
}

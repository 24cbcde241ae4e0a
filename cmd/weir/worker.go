package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/pipeline"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/launch"
)

func newWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "worker",
		Short: "Serve as a worker for YAML pipelines; the operator starts this in pods",
		Args:  takes(0),
		RunE: func(command *cobra.Command, _ []string) error {
			return launch.Serve(command.Context(), buildPipeline)
		},
	}
}

func buildPipeline(job jobconfig.Config) (*graph.Graph, error) {
	var spec v1alpha1.Pipeline
	if err := json.Unmarshal(job.Pipeline, &spec); err != nil {
		return nil, fmt.Errorf("the stock worker needs a spec.pipeline: %w", err)
	}
	return pipeline.Compile(&spec, pipeline.Env{SecretsDir: os.Getenv(control.EnvSecretsDir)})
}

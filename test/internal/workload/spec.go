package workload

import (
	"encoding/json"
	"errors"

	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/jobgraph"
)

// Spec chooses a job. It travels where a YAML job's pipeline does, so each deployment can change it.
type Spec struct {
	Ledger   *Ledger   `json:"ledger,omitempty"`
	Bulk     *Bulk     `json:"bulk,omitempty"`
	Shuffles *Shuffles `json:"shuffles,omitempty"`
}

// Build makes the graph of the job that a deployment names.
func Build(job jobconfig.Config) (*graph.Graph, error) {
	var spec Spec
	switch err := json.Unmarshal(job.Pipeline, &spec); {
	case err != nil:
		return nil, err
	case spec.Ledger != nil:
		return jobgraph.Of(spec.Ledger.Define)
	case spec.Bulk != nil:
		return jobgraph.Of(spec.Bulk.Define)
	case spec.Shuffles != nil:
		return jobgraph.Of(spec.Shuffles.Define)
	default:
		return nil, errors.New("the deployment names no workload")
	}
}

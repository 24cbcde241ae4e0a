//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/growing"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func TestAnEditedScriptKeepsItsState(t *testing.T) {
	t.Parallel()
	s := cluster.Space(t)
	// There is no job named large. The handle only reads the second INSERT's folder.
	job, large, input := s.Job("shops"), s.Job("large"), s.Root+"/orders"
	s.Put(input, "1.json", []byte(growing.FirstInput))
	s.Apply(fmt.Sprintf(`
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: shops}
spec:
  parallelism: 2
  variables: [{name: input, value: %q}, {name: shops, value: %q}, {name: large, value: %q}]
  sql: %q
  checkpoint:
    interval: 1s
    storage: {url: %q, endpoint: %q, credentialsSecretRef: {name: s3}}
`, input+"/", job.Output(), large.Output(), growing.Before, s.Root+"/checkpoints", s.Storage.Endpoint))
	job.Running()
	awaitLines(job, growing.FirstShops)

	job.Edit(func(spec *kubetest.Spec) { spec.SQL = growing.After })
	job.Running()
	job.Says(v1alpha1.ConditionRestored, "Resumed", "")
	s.Put(input, "2.json", []byte(growing.SecondInput))
	awaitLines(job, growing.SecondShops)
	if lines := awaitLines(large, growing.Large); len(lines) != len(growing.Large) {
		t.Errorf("the new INSERT wrote %q, want only %q", lines, growing.Large)
	}
}

func awaitLines(job kubetest.Job, wanted []string) (lines []string) {
	job.T.Helper()
	job.Await(fmt.Sprintf("the output %q", wanted), func() bool {
		lines = job.Lines(job.PartNames()...)
		return growing.HasAll(lines, wanted)
	})
	return lines
}

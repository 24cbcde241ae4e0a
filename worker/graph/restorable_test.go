package graph

import (
	"strings"
	"testing"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/jobconfig"
)

func TestARefusalNamesItsSourceAndStrayNames(t *testing.T) {
	stored := &checkpoint.Manifest{ID: 9, Steps: make([]checkpoint.Step, 1)}
	stored.Steps[0].Name, stored.Steps[0].Parts = "hourly", make([]checkpoint.Part, 1)
	for name, tc := range map[string]struct {
		restore      jobconfig.Restore
		applying     bool
		begins, ends string
	}{
		"a savepoint":                {jobconfig.Restore{URL: "s3://b/saved"}, true, "checkpoint 9 of s3://b/saved holds", "(--drop-state)"},
		"one that no longer applies": {jobconfig.Restore{URL: "s3://b/saved"}, false, "checkpoint 9 holds", "(--drop-state)"},
		"a misspelt step":            {jobconfig.Restore{DropState: []string{"huorly"}}, false, "checkpoint 9 holds", `dropState names "huorly", but no such step is stored`},
	} {
		_, err := new(Graph).Restorable(jobconfig.Config{Restore: tc.restore}, stored, tc.applying)
		if err == nil || !strings.HasPrefix(err.Error(), tc.begins) || !strings.HasSuffix(err.Error(), tc.ends) {
			t.Errorf("%s: got %v, want %q ... %q", name, err, tc.begins, tc.ends)
		}
	}
}

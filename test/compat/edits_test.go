package compat_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/internal/warning"
)

func TestAPipelineResumesWithOtherAggregates(t *testing.T) {
	testenv.MinIO(t).Setenv(t)
	eachFormat(t, func(t *testing.T, fixture string) {
		log := warning.Open(func(warning.Warning) {})
		defer log.Close()
		resumePipeline(t, filepath.Join(fixture, "pipeline"), false, 2, func(spec *v1alpha1.Pipeline) {
			for _, step := range spec.Steps {
				if a := step.Aggregate; a != nil {
					delete(a.Fields, "first")
					a.Fields["added"], a.Order = "count(id)", []string{"added"}
				}
			}
		})
		got := committed(t)
		wantLines(t, without(t, got, "added", "first"), without(t, pipelineOutput(t), "first"))

		// The windows that were open have only their later records in the new aggregate.
		var partial, whole bool
		for _, line := range got {
			var r struct{ Count, Added int }
			testenv.Check(t, json.Unmarshal([]byte(line), &r))
			partial, whole = partial || 0 < r.Added && r.Added < r.Count, whole || 0 < r.Added && r.Added == r.Count
		}
		announced := slices.ContainsFunc(log.Latest(), func(w warning.Warning) bool {
			return strings.Contains(w.Message, `count(id) of step "tumbling" is new, and starts empty`)
		})
		if !partial || !whole || !announced {
			t.Errorf("some windows have a part of the new count: %v; some all: %v; the job said so: %v", partial, whole, announced)
		}
	})
}

// without returns the records less some fields.
func without(t *testing.T, lines []string, fields ...string) (rest []string) {
	for _, line := range lines {
		var record object
		testenv.Check(t, json.Unmarshal([]byte(line), &record))
		for _, field := range fields {
			delete(record, field)
		}
		rest = append(rest, string(testenv.Must(json.Marshal(record))(t)))
	}
	return rest
}

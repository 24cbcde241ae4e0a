package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestValidateFindsWhatTheOperatorRefuses(t *testing.T) {
	for fields, want := range map[string]struct {
		valid bool
		words string
	}{
		`savepoints: {schedule: "0 3 * * *"}`:                                        {true, "is valid"},
		`savepoints: {schedule: "0 3 * *"}`:                                          {false, "spec.savepoints.schedule"},
		`autoscale: {max: 2, targetUtilization: 700}`:                                {false, "spec.autoscale.targetUtilization"},
		`checkpoint: {interval: 1ms}`:                                                {false, "spec.checkpoint.interval"},
		`worker: {podTemplate: {spec: {nodeSelektor: {pool: a}}}}`:                   {false, "spec.worker.podTemplate"},
		`state: {memory: {size: 1Gi}}, worker: {resources: {limits: {memory: 1Gi}}}`: {false, "leaves no room"},
		`state: {memory: {fraction: "0.4"}}`:                                         {true, "warning: spec.state.memory.fraction"},
	} {
		path := filepath.Join(t.TempDir(), "job.yaml")
		manifest := "{apiVersion: weirstream.io/v1alpha1, kind: StreamJob, metadata: {name: a}, spec: {image: a, " + fields + "}}"
		if err := os.WriteFile(path, []byte(manifest), 0o600); err != nil {
			t.Fatal(err)
		}
		var output strings.Builder
		command := newValidateCommand()
		command.SetArgs([]string{path})
		command.SetOut(&output)
		command.SetErr(&output)
		err := command.ExecuteContext(t.Context())
		if said := fmt.Sprint(&output, err); (err == nil) != want.valid || !strings.Contains(said, want.words) {
			t.Errorf("%s: got %q, want %+v", fields, said, want)
		}
	}
}

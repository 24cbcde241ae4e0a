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
		`checkpoint: {storage: {url: "s4://x"}}`:                                     {false, "spec.checkpoint.storage.url: must be s3://"},
		`checkpoint: {storage: {url: "s3://k:p@b/x"}}`:                               {false, "no credentials"},
		`checkpoint: {storage: {url: ./state}}`:                                      {true, "warning: spec.checkpoint.storage.url"},
		`restore: {url: "s4://x"}`:                                                   {false, "spec.restore.url"},
		`worker: {resources: {limits: {memroy: 1Gi}}}`:                               {true, `"memroy" is unknown`},
		`worker: {resources: {requests: {cpu: 2}, limits: {cpu: 1}}}`:                {true, "request of 2 is above the limit of 1"},
		`worker: {podTemplate: {spec: {containers: [{name: wroker}]}}}`:              {true, `"wroker" the image is missing`},
		`upgrade: {stableFor: 5m, autoRollback: false}`:                              {true, "warning: spec.upgrade.stableFor"},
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

func TestValidateTakesManyJobs(t *testing.T) {
	job := func(name, filter, more string) string {
		return "apiVersion: weirstream.io/v1alpha1\nkind: StreamJob\nmetadata: {name: " + name + "}\nspec: {" + more +
			"pipeline: {sources: [{name: in, generator: {}}], steps: [{name: f, filter: '" + filter + "'}], sinks: [{name: out, stdout: {}}]}}\n"
	}
	good, bad := job("good", "index > 1", ""), job("bad", "index >", "")
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"good.yaml":   good,
		"both.yaml":   "\uFEFF" + strings.ReplaceAll(bad+"---\nkind: Secret\n---\n"+good+"---\n", "\n", "\r\n"),
		"varied.yaml": job("varied", "index > ${least}", "variables: [{name: least, value: '1'}], "),
		"secret.yaml": "kind: Secret\n",
		"slip.yaml":   strings.Replace(good, "StreamJob", "Streamjob", 1),
		"bad.sql":     "SELECT nope",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	list := "kind: List\nitems:\n- " + strings.ReplaceAll(bad, "\n", "\n  ")
	for _, c := range []struct {
		args, input string
		valid       bool
		words       []string
	}{
		{"-", good, true, []string{"stdin is valid"}},
		{"-", good + "---\n" + good, true, []string{"stdin:1: good is valid", "stdin:6: good is valid", "stdin:6: an earlier job"}},
		{"-", list, false, []string{"stdin:6: spec.pipeline.steps[0].filter"}},
		{"-", "", false, []string{"no document"}},
		{"-", "SELECT 1", false, []string{"give --sql"}},
		{"- --sql", "SELECT 1", true, []string{"stdin.sql is valid"}},
		{"both.yaml absent.yaml bad.sql good.yaml", "", false, []string{
			"both.yaml:4: spec.pipeline.steps[0].filter", "both.yaml:8: good is valid", "cannot read absent.yaml", "bad.sql:1:8", "good.yaml is valid"}},
		{"secret.yaml good.yaml", "", true, []string{"good.yaml is valid", "secret.yaml holds no StreamJob"}},
		{"secret.yaml secret.yaml", "", false, []string{"none of the files"}},
		{"slip.yaml good.yaml", "", false, []string{`slip.yaml:1: Weir has no kind "Streamjob"`}},
		{"good.yaml varied.yaml --var least=2", "", true, []string{"varied.yaml is valid"}},
		{"good.yaml varied.yaml --var lest=2", "", false, []string{"--var lest"}},
		{"good.yaml varied.yaml --against state", "", false, []string{"there are 2"}},
	} {
		var output strings.Builder
		command := newValidateCommand()
		command.SilenceUsage = true
		command.SetArgs(strings.Fields(c.args))
		command.SetIn(strings.NewReader(c.input))
		command.SetOut(&output)
		command.SetErr(&output)
		err := command.ExecuteContext(t.Context())
		for _, words := range c.words {
			if (err == nil) != c.valid || !strings.Contains(output.String(), words) {
				t.Errorf("%s: got %v and %q, want %q", c.args, err, &output, words)
			}
		}
	}
}

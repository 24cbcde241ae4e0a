package pipeline

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/pipeline/internal/jobyaml"
	"github.com/weirstream/weir/pipeline/internal/lower"
)

var good = jobYAML(`
sources:
  - name: wiki
    file: {path: in.jsonl}
    eventTime: {field: time, maxDelay: 10m}
steps:
  - name: humans
    filter: "!isRobot"
  - name: hourly
    aggregate:
      key: [channel]
      window: {tumbling: 1h}
      fields:
        edits: count()
        added: sum(added)
sinks:
  - name: out
    stdout: {}`)

// mistakes lists edits of the good manifest, each with what the one line of its error must hold.
var mistakes = [][3]string{
	{"maxDelay", "maxDealy", `job.yaml:9: spec.pipeline.sources[0].eventTime.maxDealy: unknown field "maxDealy"; did you mean "maxDelay"?`},
	{"  pipeline:", "  Parallelism: 2\n  pipeline:", `did you mean "parallelism"?`},
	{"  pipeline:", "  parallelism: 1.5\n  pipeline:", `job.yaml:5: spec.parallelism: it is "1.5", but must be a whole number`},
	{"  pipeline:", "  parallelism: 4294967297\n  pipeline:", "32 bits"},
	{"  pipeline:", "  state: {memory: {size: 1 GB}}\n  pipeline:", `spec.state.memory.size: "1 GB" is not a quantity`},
	{"  pipeline:", "  image: x\n  pipeline:", "image and pipeline"},
	{"[channel]", "channel", `job.yaml:15: spec.pipeline.steps[1].aggregate.key: it is "channel", but must be a list`},
	{"added: sum", "edits: sum", `job.yaml:19: spec.pipeline.steps[1].aggregate.fields: "edits" is set twice, first on line 18`},
	{`"!isRobot"`, `!isRobot`, "job.yaml:12: spec.pipeline.steps[0].filter: YAML takes a leading ! for a tag"},
	{`"!isRobot"`, `! isRobot`, "leading !"},
	{`"!isRobot"`, `!isRobot && x`, "job.yaml:12: "},
	{`"!isRobot"`, `a ? b : c`, "put the whole value in quotes"},
	{"        filter", "\tfilter", "job.yaml:12: YAML cannot be indented with tabs"},
	{"kind: ", "kind:\u00a0", "job.yaml:2: this line has a no-break space"},
	{"stdout: {}", "stdout:", "`stdout: {}`"},
	{"v1alpha1", "v1", "job.yaml:1: apiVersion"},
	{"StreamJob", "Streamjob", "no document with `kind: StreamJob`"},
	{"{name: test}", "{name: ../up}", "metadata.name"},
	{"apiVersion", "kind: StreamJob\n---\napiVersion", "job.yaml:3: this is a second StreamJob"},
	{"{name: test}", "&m {name: test, <<: *m}", "does not hold itself"},

	{`"!isRobot"`, `"added >"`, "job.yaml:12: spec.pipeline.steps[0].filter: `added >` is not an expression"},
	{`"!isRobot"`, `'"isRobot"'`, "a filter must be true or false"},
	{"name: humans", "name: wiki", "also the name of spec.pipeline.sources[0]"},
	{"name: humans", "name: a.b", "steps[0].name"},
	{"name: out", "name: out\n        from: [horly]", `job.yaml:22: spec.pipeline.sinks[0].from[0]: no source or step is named "horly"; did you mean "hourly"?`},
	{"name: out", "name: out\n        from: [humans]", `steps[1]: nothing reads "hourly"`},
	{"name: out", "name: out\n        from: [hourly, humans.late]", `"humans" has no late records`},
	{"name: out", "name: out\n        from: [hourly.error]", "hourly.errors"},
	{"name: humans", "name: humans\n        from: [wiki, hourly]", "cycle, but humans reads hourly reads humans"},
	{"name: wiki", "name: wiki\n        after: wiki", "cycle"},
	{"    steps:", "      - {name: more, file: {path: x}}\n    steps:", "from: [wiki, more]"},
	{`filter: "!isRobot"`, "filter: a\n        dedupe: {key: [a]}", "dedupe and filter"},
	{`filter: "!isRobot"`, "lookup: {with: wiki, key: [a]}", "feeds both the table and the records"},
	{`filter: "!isRobot"`, "join: {with: wiki, key: [a], withKey: [a, b], within: 1m}", "join.withKey"},
	{`filter: "!isRobot"`, "join: {with: wiki, key: [a], within: 1m, ttl: 1h}", "join.ttl: within already frees the state"},
	{`filter: "!isRobot"`, "topN: {window: {tumbling: 1h}, by: a}", "topN.limit"},
	{"1h", "60", `window.tumbling: "60" is not a duration`},
	{"1h", "0s", "longer than zero"},
	{"tumbling: 1h", "sliding: 1m, every: 1h", "window.every"},
	{"tumbling: 1h", "tumbling: 1h, timeZone: CEST", "not a time zone"},
	{"eventTime: {field: time, maxDelay: 10m}", "", "aggregate.window: it needs event time"},
	{"in.jsonl}\n        eventTime: {field: time, maxDelay: 10m}", "in, watch: 1s}\n        eventTime: {field: time}", "eventTime.maxDelay: this source never ends"},
	{"sum(added)", "added", "fields.added: added is not a key"},
	{"sum(added)", "collect(added)", "a value and a limit"},
	{"[channel]", "[a.id, b.id]", `two fields named "id"`},
	{"file: {path: in.jsonl}", "kafka: {brokers: [kafka], topics: [t]}", "sources[0].kafka: broker"},
	{"file: {path: in.jsonl}", "file: {path: 's3://b/x', credentialsSecretRef: {name: ../x}}", "not a Secret's name"},
	{"file: {path: in.jsonl}", "generator: {fields: {a: hello}}", "only index and time"},
}

func inspect(t *testing.T, text string) ([]string, error) {
	t.Helper()
	writeFile(t, "job.yaml", text)
	job, warnings, err := Inspect("job.yaml")
	if err == nil && !slices.Equal(job.Spec.Pipeline.Steps[1].Aggregate.Order[1:], []string{"added"}) {
		t.Errorf("the order of fields was lost: %v", job.Spec.Pipeline.Steps[1].Aggregate.Order)
	}
	return warnings, err
}

func TestEachMistakeGetsOneSentence(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, m := range mistakes {
		_, err := inspect(t, strings.Replace(good, m[0], m[1], 1))
		if err == nil || !strings.Contains(err.Error(), m[2]) || strings.Contains(err.Error(), "\n") {
			t.Errorf("with %q:\n got %v\nwant %s", m[1], err, m[2])
		}
	}
}

func TestManifestsAsEditorsSaveThem(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"Windows":        "\uFEFF" + strings.ReplaceAll(good, "\n", "\r\n"),
		"with a Secret":  "---\nkind: Secret\nstringData: {a: b}\n---\n" + good + "---\n",
		"with anchors":   strings.Replace(good, "{field: time, maxDelay: 10m}", "{<<: {field: &f time, maxDelay: 1x}, maxDelay: 10m}", 1),
		"from a cluster": strings.Replace(good, "test}", `test, creationTimestamp: 2026-01-01T00:00:00Z, managedFields: [{fieldsV1: {"f:spec": {}}}]}`, 1) + "status: {phase: Running}\n",
	} {
		if warnings, err := inspect(t, text); err != nil || warnings != nil {
			t.Errorf("%s: %v, %v", name, warnings, err)
		}
	}
}

func TestYAML11WordsAreTextWithAWarning(t *testing.T) {
	t.Chdir(t.TempDir())
	warnings, err := inspect(t, strings.NewReplacer("[channel]", "[y]", "edits:", "on:").Replace(good))
	if err != nil || len(warnings) != 2 || !strings.Contains(warnings[1], `job.yaml:18: spec.pipeline.steps[1].aggregate.fields.on: kubectl would not read on as text`) {
		t.Errorf("got %q, %v", warnings, err)
	}
}

func TestAStepsLateRecordsWithoutItsSourcesGetAWarning(t *testing.T) {
	t.Chdir(t.TempDir())
	for from, want := range map[string]int{"hourly.late": 1, "hourly.late, wiki.late": 0, "wiki.late": 0} {
		warnings, err := inspect(t, strings.Replace(good, "name: out", "name: out\n        from: [hourly, "+from+"]", 1))
		if err != nil || len(warnings) != want || want > 0 && !strings.Contains(warnings[0], "also read wiki.late") {
			t.Errorf("%s: got %q, %v", from, warnings, err)
		}
	}
}

func TestAliasesCannotBlowUp(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("metadata:\n  labels:\n    <<:\n    - &a0 {a: b}\n")
	for i := range 12 {
		fmt.Fprintf(&bomb, "    - &a%d {<<: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	if _, err := jobyaml.Parse("job.yaml", []byte("kind: StreamJob\n"+bomb.String())); err == nil || !strings.Contains(err.Error(), "aliases expand") {
		t.Errorf("got %v", err)
	}
}

func TestSamplesAreValid(t *testing.T) {
	for _, name := range []string{"orders.yaml", "clicks.yaml"} {
		job, warnings, err := Inspect(filepath.Join("../config/samples", name))
		if err == nil {
			err = Validate(job.Spec.Pipeline)
		}
		if err != nil || warnings != nil {
			t.Errorf("%s: %v, %v", name, warnings, err)
		}
	}
}

// FuzzCompile checks that no manifest causes a panic, and that a pipeline without mistakes builds.
func FuzzCompile(f *testing.F) {
	f.Add(good)
	for _, m := range mistakes {
		f.Add(strings.Replace(good, m[0], m[1], 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := jobyaml.Parse("job.yaml", []byte(text))
		if err != nil {
			return
		}
		_, _, found := lower.Pipeline(m.Job.Spec.Pipeline, lower.Secrets{Skip: true})
		if err := Validate(m.Job.Spec.Pipeline); (err == nil) != (found == nil) {
			t.Errorf("the checks found %v, but building gave %v", found, err)
		}
	})
}

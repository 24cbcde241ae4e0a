package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

func TestExplainShowsKeysAndStateAndWarns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job.yaml")
	testenv.Check(t, os.WriteFile(path, []byte(`
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: a}
spec:
  pipeline:
    sources:
      - {name: orders, file: {path: a}, eventTime: {field: t}}
      - {name: rates, file: {path: b}, eventTime: {field: t}}
    steps:
      - {name: once, from: [orders], dedupe: {key: [payer.card]}}
      - {name: priced, lookup: {with: rates, key: [currency]}}
      - {name: short, map: {keep: [rates]}}
    sinks: [{name: out, stdout: {}}]
`), 0o600))
	var output strings.Builder
	command := newExplainCommand()
	command.SetArgs([]string{path})
	command.SetOut(&output)
	testenv.Check(t, command.ExecuteContext(t.Context()))
	for _, want := range []string{
		"priced: lookup\n│   key: currency\n│   state: the table's current rows\n├─ once: dedupe\n",
		"reads currency, payer.card, rates\n",
		`the state of "once" grows for ever`,
		"set asOf: EventTime",
	} {
		if !strings.Contains(output.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, &output)
		}
	}
}

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

func TestTestFailsWithADiffUntilItIsUpdated(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.Check(t, os.WriteFile("a.sql", []byte("SELECT 2 AS v"), 0o600))
	testenv.Check(t, os.WriteFile("a.test.yaml", []byte("cases:\n  - expect:\n      result: [{v: 1}]\n"), 0o600))
	for _, run := range []struct {
		args   []string
		passes bool
		words  string
	}{
		{[]string{}, false, "- {v: 1}\n    + {v: 2}"},
		{[]string{"a.sql", "--update"}, true, "updated a.test.yaml: case 1"},
		{[]string{"a.test.yaml"}, true, "cases that passed: 1 of 1"},
	} {
		var output strings.Builder
		command := newTestCommand()
		command.SetArgs(run.args)
		command.SetOut(&output)
		command.SetErr(&output)
		err := command.ExecuteContext(t.Context())
		if (err == nil) != run.passes || !strings.Contains(output.String(), run.words) {
			t.Errorf("%q gives the error %v and\n%s\nwant %q", run.args, err, &output, run.words)
		}
	}
}

package cli_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

func TestAReaderThatStallsDoesNotSilenceTheMessageThatNamesItsSink(t *testing.T) {
	d := newDesk(t)
	d.write("flood.yaml", `apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: flood}
spec:
  pipeline:
    sources: [{name: numbers, generator: {}}]
    sinks: [{name: printer, stdout: {}}]
`)
	unread, stdout, err := os.Pipe()
	testenv.Check(t, err)
	weir := testenv.Build(t, "github.com/weirstream/weir/cmd/weir")
	r := &run{Cmd: exec.CommandContext(t.Context(), weir, "run", "flood.yaml", "--progress-deadline=2s")}
	r.Dir, r.Env, r.Stdout, r.Stderr = d.dir, d.env, stdout, r
	d.watch(r)
	d.await(r, "it names the sink", func() bool { return strings.Contains(r.stderr(), `sink "printer" holds`) })
	testenv.Check(t, unread.Close())
	if r.wait() == nil {
		t.Errorf("the run succeeded:\n%s", r.stderr())
	}
}

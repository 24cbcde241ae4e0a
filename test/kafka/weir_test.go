//go:build kafka

package kafka

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/weirstream/weir/internal/faults"
	"github.com/weirstream/weir/internal/testenv"
)

var weirBinary = flag.String("weir", "", "a weir command built with the tag faults, in place of this checkout's")

// A job is a manifest in a folder of its own, where the weir command runs.
type job struct {
	*cluster
	dir, binary string
}

func (c *cluster) job(spec string) *job {
	j := &job{c, c.TempDir(), *weirBinary}
	if j.binary == "" { // before anything waits for the job, since a first build takes minutes
		j.binary = testenv.Build(j, "github.com/weirstream/weir/cmd/weir", "-tags", "faults")
	}
	j.write("job.yaml", "apiVersion: weirstream.io/v1alpha1\nkind: StreamJob\nmetadata: {name: job}\nspec:"+spec)
	return j
}

func (j *job) write(name, content string) {
	j.Helper()
	path := filepath.Join(j.dir, name)
	j.check(os.MkdirAll(filepath.Dir(path), 0o700))
	j.check(os.WriteFile(path, []byte(content), 0o600))
}

// start runs the command, with its output in the file log. The folder also holds its traps.
func (j *job) start(args ...string) *process {
	j.Helper()
	log := testenv.Must(os.Create(filepath.Join(j.dir, "log")))(j)
	defer log.Close()
	cmd := exec.Command(j.binary, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = j.dir, log, log
	cmd.Env = []string{"TMPDIR=" + j.dir, faults.EnvDir + "=" + j.dir, "AWS_EC2_METADATA_DISABLED=true"}
	p := testenv.Must(startProcess(cmd))(j)
	j.Cleanup(func() { p.end(syscall.SIGKILL) })
	return p
}

func (j *job) log() string { return string(testenv.Must(os.ReadFile(filepath.Join(j.dir, "log")))(j)) }

// wait returns what a failed command has printed, as an error.
func (j *job) wait(p *process) error {
	j.Helper()
	select {
	case <-p.exited:
	case <-j.ctx().Done():
		j.Fatalf("%q does not end:\n%s", p.Args, j.log())
	}
	if p.ProcessState.Success() {
		return nil
	}
	return fmt.Errorf("%v: %s", p.ProcessState, j.log())
}

func (j *job) run(args ...string) error {
	j.Helper()
	return j.wait(j.start(args...))
}

package manual

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

// prelude lets Bash outlive Ctrl-C as it does in a terminal, and note the failure of any command.
const prelude = "set -o pipefail; trap : INT; trap 'failed=$?' ERR\n"

// A Shell is one Bash, which keeps its folder, variables and background jobs from block to block.
type Shell struct {
	t     *testing.T
	bash  *exec.Cmd
	input io.Writer
}

// NewShell starts Bash in a folder, with further variables. It ends with the test, and so does all that it has started.
func NewShell(t *testing.T, dir string, env ...string) *Shell {
	bash := exec.Command("bash")
	bash.Dir, bash.Env = dir, append(os.Environ(), env...)
	bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s := &Shell{t: t, bash: bash, input: testenv.Must(bash.StdinPipe())(t)}
	testenv.Check(t, bash.Start())
	t.Cleanup(func() {
		s.signal(syscall.SIGKILL)
		_ = bash.Wait() // it was killed
	})
	testenv.Must(io.WriteString(s.input, prelude))(t)
	return s
}

// signal reaches Bash and its commands, as a terminal's keys do.
func (s *Shell) signal(signal syscall.Signal) {
	testenv.Check(s.t, syscall.Kill(-s.bash.Process.Pid, signal))
}

// A run is one execution of some commands. Its folder has their stdout and stderr, and their status once they have ended.
type run struct{ dir string }

func (s *Shell) start(commands string) run {
	r := run{s.t.TempDir()}
	testenv.Check(s.t, os.WriteFile(filepath.Join(r.dir, "commands"), []byte(commands), 0o600))
	const line = "failed=0; source %[1]q/commands </dev/null >%[1]q/stdout 2>%[1]q/stderr; echo $failed >%[1]q/status\n"
	testenv.Must(fmt.Fprintf(s.input, line, r.dir))(s.t)
	return r
}

func (r run) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.dir, name)) // Bash may have yet to make it
	return string(text)
}

func (r run) ended() bool { return strings.HasSuffix(r.read("status"), "\n") }

func (r run) succeeded() bool { return r.read("status") == "0\n" }

// printed is the standard output, or the standard error of commands that have only that.
func (r run) printed() string {
	if stdout := r.read("stdout"); stdout != "" {
		return stdout
	}
	return r.read("stderr")
}

func (r run) String() string {
	return fmt.Sprintf("status: %q\nstdout:\n%sstderr:\n%s", r.read("status"), r.read("stdout"), r.read("stderr"))
}

package capture_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
)

const patience = time.Minute

// process is a `weir run` in a folder, in which it keeps its state and what it prints.
type process struct {
	t      testing.TB
	dir    string
	cmd    *exec.Cmd
	exited chan error
}

// run starts a job, whose file has that name and text.
func run(t testing.TB, dir, name, text string, flags ...string) *process {
	t.Helper()
	p := &process{t: t, dir: dir, exited: make(chan error, 1)}
	testenv.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	p.cmd = exec.CommandContext(t.Context(), testenv.Build(t, weir), append([]string{"run", name, "--storage=state"}, flags...)...)
	out := testenv.Must(os.Create(filepath.Join(dir, "stdout")))(t)
	defer out.Close()
	complaints := testenv.Must(os.Create(filepath.Join(dir, "stderr")))(t)
	defer complaints.Close()
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, out, complaints
	testenv.Check(t, p.cmd.Start())
	go func() { p.exited <- p.cmd.Wait() }()
	return p
}

func manifest(spec string) string {
	return "apiVersion: weirstream.io/v1alpha1\nkind: StreamJob\nmetadata: {name: job}\nspec:\n  " +
		strings.ReplaceAll(strings.TrimSpace(spec), "\n", "\n  ")
}

func (p *process) read(name string) string {
	text := testenv.Must(os.ReadFile(filepath.Join(p.dir, name)))(p.t)
	return string(text[:bytes.LastIndexByte(text, '\n')+1])
}

func (p *process) until(what string, longest time.Duration, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(longest); !holds(); time.Sleep(longest / 2000) {
		if len(p.exited) > 0 || time.Now().After(deadline) {
			p.t.Fatalf("waited in vain until %s; the job printed\n%.3000s\nand said\n%s", what, p.read("stdout"), p.read("stderr"))
		}
	}
}

// prints waits until the job has printed each of the lines.
func (p *process) prints(lines ...string) {
	p.t.Helper()
	for _, line := range lines {
		p.until("it prints "+line, patience, func() bool { return strings.Contains(p.read("stdout"), line+"\n") })
	}
}

func (p *process) stop() {
	p.t.Helper()
	testenv.Check(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	testenv.Check(p.t, p.end())
}

// end waits for the process, and returns what it said if it failed.
func (p *process) end() error {
	if err := <-p.exited; err != nil {
		return fmt.Errorf("%w: %s", err, p.read("stderr"))
	}
	return nil
}

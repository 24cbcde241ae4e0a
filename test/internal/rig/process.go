package rig

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/faults"
)

// Process is one worker, in the part of a pod.
type Process struct {
	// Dir is its local disk. Address and Web are where it serves peers and metrics.
	Dir, Address, Web string
	// Wires carry its connections to each other worker, so that it can be cut off.
	wires   map[*Process]*wire
	cmd     *exec.Cmd
	silence time.Duration
	exited  chan struct{}
	client  *control.Client
	cancel  context.CancelFunc

	latest atomic.Pointer[heard]
}

type heard struct {
	control.Status
	at time.Time
}

// portsTaken keeps two rigs of one test from being handed the same port before either listens on it.
var portsTaken sync.Map

func freeAddress() (string, error) {
	for {
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		address := listener.Addr().String()
		if err := listener.Close(); err != nil {
			return "", err
		}
		if _, taken := portsTaken.LoadOrStore(address, true); !taken {
			time.AfterFunc(time.Minute, func() { portsTaken.Delete(address) })
			return address, nil
		}
	}
}

// start runs a worker on a local disk, or on a new one if dir is empty.
func (r *Rig) start(dir string) *Process {
	r.t.Helper()
	r.started++
	name := fmt.Sprintf("worker-%d", r.started)
	p := &Process{Dir: dir, silence: r.Silence, wires: map[*Process]*wire{}, exited: make(chan struct{})}
	if dir == "" {
		p.Dir = filepath.Join(r.dir, name)
	}
	var err1, err2 error
	p.Address, err1 = freeAddress()
	p.Web, err2 = freeAddress()
	r.must(errors.Join(err1, err2))

	p.cmd = exec.CommandContext(r.t.Context(), r.command[0], r.command[1:]...)
	p.cmd.Env = append(r.bucket.Env(),
		control.EnvListen+"="+p.Address, control.EnvHTTPListen+"="+p.Web, control.EnvTLSDir+"="+r.tlsDir,
		control.EnvStateDir+"="+p.Dir, faults.EnvDir+"="+r.trapDir, "TMPDIR="+r.dir)
	p.cmd.Env = append(p.cmd.Env, r.Env...)
	stdout, err1 := p.cmd.StdoutPipe()
	stderr, err2 := p.cmd.StderrPipe()
	r.must(errors.Join(err1, err2))
	r.must(p.cmd.Start())
	go func() {
		var readers sync.WaitGroup
		readers.Go(func() { eachLine(stdout, r.printed.add) })
		readers.Go(func() { eachLine(stderr, func(line string) { r.log.add(name + ": " + line) }) })
		readers.Wait()
		r.log.add(fmt.Sprintf("%s: exited: %v", name, p.cmd.Wait()))
		close(p.exited)
		r.changed.Ring()
	}()

	var err error
	p.client, err = control.Dial(p.Address, r.authority.ClientConfig(r.Job.UID))
	r.must(err)
	var ctx context.Context
	ctx, p.cancel = context.WithCancel(r.t.Context())
	go func() {
		for ctx.Err() == nil {
			_ = p.client.Watch(ctx, func(status control.Status) { // a worker that is gone shows by its silence
				p.latest.Store(&heard{status, time.Now()})
				r.changed.Ring()
			})
			time.Sleep(10 * time.Millisecond)
		}
	}()
	r.all = append(r.all, p)
	return p
}

func eachLine(from io.Reader, take func(string)) {
	lines := bufio.NewScanner(from)
	for lines.Buffer(nil, 1<<24); lines.Scan(); {
		take(lines.Text())
	}
}

// Status returns the last status that the worker sent.
func (p *Process) Status() control.Status {
	if h := p.latest.Load(); h != nil {
		return h.Status
	}
	return control.Status{}
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Lost reports whether the worker has ended or fallen silent.
func (p *Process) Lost() bool { return p.Exited() || p.silent() }

// silent reports whether a worker that once answered has missed several heartbeats.
func (p *Process) silent() bool {
	h := p.latest.Load()
	return h != nil && time.Since(h.at) > p.silence
}

// Signal sends the process a signal, unless it has ended.
func (p *Process) Signal(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // it fails only for a process that has ended
}

// Kill ends the process as kill -9 does, and keeps its disk.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
	p.cancel()
	_ = p.client.Close() // it fails only when closed twice
	for _, w := range p.wires {
		w.close()
	}
}

// Discard ends the process and frees its disk.
func (p *Process) Discard() error {
	p.Kill()
	return os.RemoveAll(p.Dir)
}

// lines collects the output of all workers.
type lines struct {
	mu  sync.Mutex
	all []string
}

func (l *lines) add(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all = append(l.all, line)
}

func (l *lines) take() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := l.all
	l.all = nil
	return all
}

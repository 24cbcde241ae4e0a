// Package rig runs real worker processes against real storage, and plays the operator for them
// without Kubernetes, so that a test decides what happens when.
//
// A Rig belongs to its test's goroutine.
package rig

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/faults"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/pki"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/workload"
)

// Rig is one StreamJob's workers.
type Rig struct {
	// Job goes into the next deployment, and Env into the next process.
	Job jobconfig.Config
	Env []string
	// Workers are those of the next deployment. The first leads.
	Workers []*Process
	Storage *StorageProxy
	// Wired puts a wire between each two workers, for [Rig.Isolate].
	Wired bool
	// Deployed is when the last deployment was sent.
	Deployed time.Time
	// Patience bounds each wait.
	Patience time.Duration
	// Silence is how long the next process may go without a heartbeat.
	Silence time.Duration

	t         testing.TB
	command   []string
	bucket    testenv.Bucket
	authority *pki.Authority

	dir, tlsDir, trapDir string
	all                  []*Process
	started              int
	sequence             uint64
	changed              signal
	log, printed         lines
}

type signal chan struct{}

func (s signal) Ring() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// New returns a rig without workers, for a job with a new uid that checkpoints to the bucket.
func New(t testing.TB, bucket testenv.Bucket, spec workload.Spec) *Rig {
	t.Helper()
	r := NewOf(t, bucket, testenv.Build(t, "github.com/weirstream/weir/test/internal/workload/cmd/workload", "-tags=faults"))
	r.Run(spec)
	return r
}

// NewOf is [New] for workers that the command starts. The test gives [Rig.Job] what they run.
func NewOf(t testing.TB, bucket testenv.Bucket, command ...string) *Rig {
	t.Helper()
	r := &Rig{
		t: t, dir: t.TempDir(), changed: make(signal, 1),
		Patience: 3 * time.Minute, Silence: 5 * control.Heartbeat,
		command: command,
		Job: jobconfig.Config{
			Namespace: "test", Name: "job", Cluster: "rig", UID: strings.ToLower(rand.Text()),
			Checkpoint: jobconfig.Checkpoint{URL: bucket.URL + "/checkpoints"},
		},
	}
	var err error
	r.Storage, err = newStorageProxy(bucket)
	r.must(err)
	r.bucket = bucket.At(t, r.Storage.address)

	r.tlsDir, r.trapDir = filepath.Join(r.dir, "tls"), filepath.Join(r.dir, "traps")
	r.must(errors.Join(os.Mkdir(r.tlsDir, 0o700), os.Mkdir(r.trapDir, 0o700)))
	r.authority = Certify(t, nil, r.Job.UID, r.tlsDir)
	t.Cleanup(func() {
		r.Close()
		log := r.log.take()
		if at := slices.IndexFunc(log, func(line string) bool { return strings.Contains(line, testenv.RaceReport) }); at >= 0 {
			t.Errorf("a worker has a data race:\n%s", strings.Join(log[at:min(at+80, len(log))], "\n"))
		}
		if t.Failed() {
			t.Logf("the workers' last words:\n%s", strings.Join(log[max(0, len(log)-120):], "\n"))
		}
	})
	return r
}

// Certify writes a job's certificate to dir. Without an authority it makes one.
func Certify(t testing.TB, authority *pki.Authority, uid, dir string) *pki.Authority {
	t.Helper()
	if authority == nil {
		secret, err := pki.Generate()
		if err == nil {
			authority, err = pki.Load(secret)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	files, err := authority.Issue(uid, time.Now().Add(24*time.Hour))
	for name, data := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return authority
}

// Authority returns the one that signed the workers' and the operator's certificates.
func (r *Rig) Authority() *pki.Authority { return r.authority }

func (r *Rig) must(err error) {
	r.t.Helper()
	testenv.Check(r.t, err)
}

// Close kills every process.
func (r *Rig) Close() {
	for _, p := range r.all {
		r.must(p.Discard())
	}
	r.all, r.Workers = nil, nil
	r.Storage.close()
}

// Run sets the workload of the next deployment.
func (r *Rig) Run(spec workload.Spec) {
	var err error
	r.Job.Pipeline, err = json.Marshal(spec)
	r.Job.Revision = rand.Text()[:8]
	r.must(err)
}

// Grow starts workers until there are so many, and waits until all of them answer.
func (r *Rig) Grow(workers int) {
	r.t.Helper()
	for len(r.Workers) < workers {
		r.Workers = append(r.Workers, r.start(""))
	}
	r.Until("the workers answer", func() bool {
		return !slices.ContainsFunc(r.Workers, func(p *Process) bool { return p.latest.Load() == nil && !p.Exited() })
	})
}

// Replace starts a worker in another's place, and leaves that one as it is. It takes over the disk
// of one that has ended, as a restarted container does, if keepDisk is set.
func (r *Rig) Replace(index int, keepDisk bool) {
	r.t.Helper()
	dir := ""
	if old := r.Workers[index]; keepDisk && old.Exited() {
		dir, old.Dir = old.Dir, ""
	}
	r.Workers[index] = r.start(dir)
	r.Grow(0)
}

// Started lists every process that has not been reaped.
func (r *Rig) Started() []*Process { return slices.Clone(r.all) }

// Reap discards every process that is not among the workers.
func (r *Rig) Reap() {
	r.all = slices.DeleteFunc(r.all, func(p *Process) bool {
		if slices.Contains(r.Workers, p) {
			return false
		}
		r.must(p.Discard())
		for _, other := range r.Workers {
			if w := other.wires[p]; w != nil {
				w.close()
				delete(other.wires, p)
			}
		}
		return true
	})
}

// Isolate cuts a worker off from all others for good. It still reaches storage and the operator.
func (r *Rig) Isolate(victim *Process) {
	for _, from := range r.Workers {
		for to, w := range from.wires {
			if from == victim || to == victim {
				w.cut.Store(true)
			}
		}
	}
}

// Trap makes the next process that reaches a point send itself "kill" or "stop".
// It returns a function that reports whether one has.
func (r *Rig) Trap(point faults.Point, action string) (sprung func() bool) {
	path, draft := filepath.Join(r.trapDir, string(point)), filepath.Join(r.trapDir, "draft")
	r.must(errors.Join(os.WriteFile(draft, []byte(action), 0o600), os.Rename(draft, path)))
	return func() bool {
		_, err := os.Stat(path)
		return err != nil
	}
}

// Printed returns what workers have written to standard output since the last call.
func (r *Rig) Printed() []string { return r.printed.take() }

// Logged returns what workers have written to standard error since the last call.
func (r *Rig) Logged() []string { return r.log.take() }

// Logf adds a line to what is shown if the test fails.
func (r *Rig) Logf(format string, args ...any) {
	r.log.add(time.Now().Format("15:04:05.000 ") + fmt.Sprintf(format, args...))
}

// Until waits for a condition, and fails the test if that takes too long.
func (r *Rig) Until(what string, holds func() bool) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), r.Patience)
	defer cancel()
	for !holds() {
		select {
		case <-r.changed:
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			var statuses []control.Status
			for _, p := range r.Workers {
				statuses = append(statuses, p.Status())
			}
			text, _ := json.Marshal(statuses)
			r.t.Fatalf("waited %v until %s; the workers say %s", r.Patience, what, text)
		}
	}
}

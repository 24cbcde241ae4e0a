// Package cli_test runs the weir command as a user does.
package cli_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
)

// hourlyJob takes some seconds over its edits. Its second source keeps it from finishing for longer than
// any test may take, so that a signal finds it running however late it comes. [hurried] lets it finish.
const hourlyJob = `apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: hourly}
spec:
  pipeline:
    sources:
      - name: edits
        file: {path: in}
        eventTime: {field: time, maxDelay: 10m}
        rateLimit: 8000
      - name: brake
        generator: {count: 5000}
        rateLimit: 1
    steps:
      - name: humans
        from: [edits]
        filter: "!robot"
      - name: hourly
        aggregate:
          key: [page]
          window: {tumbling: 1h}
          fields: {edits: count(), added: sum(added)}
    sinks:
      - name: out
        file: {path: out}
      - name: ticks
        from: [brake]
        stdout: {}
  checkpoint: {interval: 100ms}
`

const (
	records = 24_000
	// patience only ends a test that has already failed.
	patience = 5 * time.Minute
)

// hurried returns the job without its rate limits, and with each old text replaced by the new one after it.
func hurried(oldnew ...string) string {
	return strings.NewReplacer(append(oldnew, "rateLimit:", "#")...).Replace(hourlyJob)
}

// desk is a working directory with the job and its input.
type desk struct {
	t   *testing.T
	dir string
	env []string
}

func newDesk(t *testing.T) *desk {
	t.Helper()
	d := &desk{t: t, dir: t.TempDir()}
	// No test may fall back on a cloud's endpoint or its metadata service, even by mistake.
	d.env = []string{"TMPDIR=" + t.TempDir(), "AWS_ENDPOINT_URL=http://127.0.0.1:1", "AWS_ACCESS_KEY_ID=unused", "AWS_SECRET_ACCESS_KEY=unused"}
	d.write("job.yaml", hourlyJob)
	d.write("hurried.yaml", hurried())
	var files [3]strings.Builder
	for i := range records {
		fmt.Fprintf(&files[i%3], `{"time":%q,"page":"p%d","robot":%v,"added":%d}`+"\n", timeOf(i).Format(time.RFC3339), i%37, i%5 == 0, i%101)
	}
	for i := range files {
		d.write(fmt.Sprintf("in/%d.jsonl", i), files[i].String())
	}
	return d
}

// timeOf runs a little out of order.
func timeOf(i int) time.Time { return time.Unix(int64(1_700_000_000+i*20-i%7*60), 0).UTC() }

// wantRows computes the job's output naively.
var wantRows = sync.OnceValue(func() []string {
	type cell struct {
		page int
		hour time.Time
	}
	sums := map[cell][2]int{}
	for i := range records {
		if at := (cell{i % 37, timeOf(i).Truncate(time.Hour)}); i%5 != 0 {
			sums[at] = [2]int{sums[at][0] + 1, sums[at][1] + i%101}
		}
	}
	var rows []string
	for at, sum := range sums {
		rows = append(rows, fmt.Sprintf(`{"page":"p%d","window_start":%q,"window_end":%q,"edits":%d,"added":%d}`,
			at.page, at.hour.Format(time.RFC3339), at.hour.Add(time.Hour).Format(time.RFC3339), sum[0], sum[1]))
	}
	slices.Sort(rows)
	return rows
})

func (d *desk) write(name, content string) {
	d.t.Helper()
	path := filepath.Join(d.dir, name)
	testenv.Check(d.t, os.MkdirAll(filepath.Dir(path), 0o750))
	testenv.Check(d.t, os.WriteFile(path, []byte(content), 0o600))
}

// files returns the content of each file that matches a glob.
func (d *desk) files(glob string) map[string]string {
	d.t.Helper()
	paths, err := filepath.Glob(filepath.Join(d.dir, glob))
	testenv.Check(d.t, err)
	found := map[string]string{}
	for _, path := range paths {
		if data, err := os.ReadFile(path); err == nil { // folders hold nothing themselves
			found[path] = string(data)
		}
	}
	return found
}

func (d *desk) rows(folder string) []string {
	var rows []string
	for _, content := range d.files(folder + "/part-*.jsonl") {
		rows = append(rows, strings.Split(strings.TrimSuffix(content, "\n"), "\n")...)
	}
	slices.Sort(rows)
	return rows
}

func (d *desk) expectRows(got []string) {
	d.t.Helper()
	if want := wantRows(); !slices.Equal(got, want) {
		d.t.Fatalf("got %d rows and want %d; the first are %q and %q", len(got), len(want), got[:min(len(got), 1)], want[0])
	}
}

// run is a weir process.
type run struct {
	*exec.Cmd
	exited chan struct{}
	err    error

	mu   sync.Mutex
	said bytes.Buffer
}

func (r *run) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.said.Write(p)
}

func (r *run) stderr() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.said.String()
}

func (r *run) wait() error {
	<-r.exited
	return r.err
}

func (d *desk) start(args ...string) *run {
	d.t.Helper()
	r := &run{Cmd: exec.CommandContext(d.t.Context(), testenv.Build(d.t, "github.com/weirstream/weir/cmd/weir"), args...)}
	r.Dir, r.Env, r.Stderr = d.dir, d.env, r
	return d.watch(r)
}

// watch starts a run, and notes its end.
func (d *desk) watch(r *run) *run {
	d.t.Helper()
	r.exited = make(chan struct{})
	testenv.Check(d.t, r.Start())
	go func() {
		r.err = r.Wait()
		close(r.exited)
	}()
	d.t.Cleanup(func() { <-r.exited })
	return r
}

// succeed runs weir to its end, and returns what it said.
func (d *desk) succeed(args ...string) string {
	d.t.Helper()
	r := d.start(args...)
	if err := r.wait(); err != nil {
		d.t.Fatalf("weir %q: %v\n%s", args, err, r.stderr())
	}
	return r.stderr()
}

// await waits for something that a run must bring about before it ends.
func (d *desk) await(r *run, what string, done func() bool) {
	d.t.Helper()
	for timeout := time.After(patience); !done(); {
		select {
		case <-r.exited:
			if done() { // which may have been its last act
				return
			}
			d.t.Fatalf("the run ended with %v before %s:\n%s", r.err, what, r.stderr())
		case <-timeout:
			d.t.Fatalf("gave up waiting until %s:\n%s", what, r.stderr())
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// awaitOutput waits until the run has committed more rows, unless all are there.
func (d *desk) awaitOutput(r *run) {
	d.t.Helper()
	enough := min(len(d.rows("out"))+1, len(wantRows()))
	d.await(r, "there was output", func() bool { return len(d.rows("out")) >= enough })
}

// pause stops a run at a moment when it does not hold the lock on its head, which would keep all others out.
func (d *desk) pause(r *run, jobFolder string) {
	d.t.Helper()
	folder := testenv.Must(os.Open(filepath.Join(d.dir, jobFolder)))(d.t)
	defer folder.Close()
	testenv.Check(d.t, syscall.Flock(int(folder.Fd()), syscall.LOCK_EX))
	testenv.Check(d.t, r.Process.Signal(syscall.SIGSTOP))
	testenv.Must(syscall.Wait4(r.Process.Pid, nil, syscall.WUNTRACED, nil))(d.t)
	// A child that another test is starting may share the descriptor for a moment, so closing is not enough.
	testenv.Check(d.t, syscall.Flock(int(folder.Fd()), syscall.LOCK_UN))
}

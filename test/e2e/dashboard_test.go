//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/dashboard/browsertest"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/kubetest"
)

// dashboard is `weir ui` for a test's namespace, open in Chromium.
type dashboard struct {
	browsertest.Tab
	*kubetest.Space
	ui *os.Process
}

func openDashboard(t *testing.T) dashboard {
	s := cluster.Space(t)
	ui := exec.CommandContext(t.Context(), weirBinary(t), "ui", "--kubeconfig", s.Kubeconfig, "--namespace", s.Namespace)
	output := testenv.Must(ui.StdoutPipe())(t)
	ui.Stderr = ui.Stdout
	s.Must(ui.Start())
	t.Cleanup(func() { _ = ui.Wait() }) // the end of the test has killed it
	said := testenv.Must(bufio.NewReader(output).ReadString('\n'))(t)
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(said)
	if address == "" {
		t.Fatalf("weir ui said %q", said)
	}
	return dashboard{browsertest.Launch(t).Open(address), s, ui.Process}
}

func (d dashboard) visit(job kubetest.Job) {
	d.T.Helper()
	d.Until(fmt.Sprintf(`location.hash = "/%s/%s"`, d.Namespace, job.Name), job.Name)
	d.Shows(".heading h1", "^"+job.Name+"$")
}

// script creates a job with checkpoint storage, after any edits to its spec.
func (d dashboard) script(name, text string, edits ...func(*kubetest.Spec)) kubetest.Job {
	d.T.Helper()
	job := &v1alpha1.StreamJob{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       kubetest.Spec{SQL: text, Checkpoint: d.Checkpointing()},
	}
	for _, edit := range edits {
		edit(&job.Spec)
	}
	d.Create(job)
	return d.Job(name)
}

// TestDashboardMarksTheSlowStep is not parallel, because its jobs take all the time that they can get.
func TestDashboardMarksTheSlowStep(t *testing.T) {
	d := openDashboard(t)
	d.Apply(`
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: pipeline}
spec:
  parallelism: 2
  pipeline:
    sources: [{name: in, generator: {fields: {k: random(50)}}, rateLimit: 3000}]
    steps:
      - {name: unique, dedupe: {key: [index], ttl: 10s}}
      - {name: slow, aggregate: {key: [k], fields: {c: "sum(sum(1..60000, # * k))"}}}
    sinks: [{name: out, stdout: {}}]`)
	d.visit(d.Job("pipeline"))
	d.MarksAsSlow("slow", "unique")
	d.Picture("cluster-slow")
	d.Kubectl("delete", "streamjob/pipeline")

	d.visit(d.script("script", browsertest.SlowScript))
	d.MarksAsSlow("slow.select", "firsts.distinct")
}

func TestDashboardFollowsAJobThroughItsLife(t *testing.T) {
	t.Parallel()
	d := openDashboard(t)
	job := d.script("counts", browsertest.CountingScript)
	d.visit(job)
	d.ShowsCountingScript()
	d.Shows(".tiles", `Checkpoint #\d+ .* in storage`)
	d.Picture("cluster-running")

	t.Log("it is suspended")
	job.Edit(kubetest.Suspended(true))
	last := job.Ready(v1alpha1.JobSuspended).LastCheckpoint.ID
	d.Shows(".heading", "counts Suspended")
	d.Shows(".tiles", `^Read [1-9][\d,]* records `)
	d.Shows(".tiles", fmt.Sprintf(`Checkpoint #%d .* in storage`, last))
	d.ShowsNoRates()
	d.Picture("cluster-suspended")

	t.Log("it resumes, and the tiles agree with the legends")
	job.Edit(kubetest.Suspended(false))
	d.Shows(".heading", "counts Running")
	d.Shows(".tiles", `^Read \S+/s .* Checkpoint #\d+ .* in storage`)
	const stateTile = `document.querySelectorAll(".tile .value")[6].innerText`
	d.Until(`document.querySelector("#state .aside").innerText.endsWith(`+stateTile+`)`, "true")
	d.Picture("cluster-resumed")
}

func TestDashboardShowsHowAJobEnded(t *testing.T) {
	t.Parallel()
	d := openDashboard(t)
	const script = `
CREATE TABLE numbers (n INT) WITH (
  'connector' = 'filesystem', 'path' = '%s/numbers/', 'format' = 'json', 'source.monitor-interval' = '1 s');
CREATE VIEW ratio AS SELECT 1 / n AS r FROM numbers;
SELECT * FROM ratio`
	d.Put(d.Root+"/numbers", "1.json", []byte(`{"n": 1}`))
	noRestart := func(spec *kubetest.Spec) { spec.Restart.Limit = new(int32(0)) }
	failing := d.script("failing", fmt.Sprintf(script, d.Root), noRestart)
	noStorage := func(spec *kubetest.Spec) { spec.Checkpoint.Storage = v1alpha1.StorageSpec{} }
	forgetful := d.script("forgetful", browsertest.CountingScript, noStorage)
	finishing := d.script("finishing", "SELECT 1")

	d.visit(failing)
	d.Shows(".tiles", `^Read \S+/s 1 record `)
	d.Put(d.Root+"/numbers", "2.json", []byte(`{"n": 0}`))
	d.Shows(".heading", "failing Failed")
	d.Shows("#notices", "ratio.*zero")
	d.Shows(".tiles", `^Read [12] records Written 1 records `)
	d.ShowsNoRates()
	d.Picture("cluster-failed")

	d.visit(finishing)
	d.Shows(".heading", "finishing Finished")
	d.Shows(".tiles", `^Read 1 records Written 1 records Late 0 `)
	d.Shows(".tiles", `Checkpoint #\d+ .* in storage`)
	d.Shows("#workers", "no workers now")
	d.Shows("#steps", "gone with the job's workers")
	d.ShowsNoRates()
	d.Picture("cluster-finished")

	forgetful.Running()
	d.visit(forgetful)
	d.Shows(".heading", "forgetful Running .* nothing is kept")
	d.Shows(".tiles", "Checkpoint – none is kept without checkpoint storage")
	d.Shows("#checkpoints", "None is kept")
	d.Picture("cluster-forgetful")
	d.Until(`location.hash = "/"`, "/")
	d.Shows("#jobs", `forgetful \S+ Running 1 0 – –`)
}

func TestDashboardWarnsOfFrozenProcesses(t *testing.T) {
	t.Parallel()
	d := openDashboard(t)
	noRestart := func(spec *kubetest.Spec) { spec.Restart.Limit = new(int32(0)) }
	job := d.script("long", browsertest.LongScript(), noRestart)
	d.visit(job)
	d.TellsTwentyStepsApart("result.sink")
	d.Shows(".tiles", `^Read \S+/s`)

	t.Log("the command is suspended")
	d.Must(d.ui.Signal(syscall.SIGSTOP))
	d.Shows("#trouble:not([hidden])", "may be suspended")
	d.Shows(".heading", "long Unknown")
	d.ShowsNoRates()
	d.Must(d.ui.Signal(syscall.SIGCONT))
	d.Shows(".tiles", `^Read \S+/s`)

	t.Log("the worker is frozen")
	worker := processOf(t, job.Pods()[0])
	d.Must(worker.Signal(syscall.SIGSTOP))
	defer func() { _ = worker.Signal(syscall.SIGCONT) }() // unless it has gone with its pod
	d.Shows("#notices", "did not answer|RestartLimit")
	d.ShowsNoRates()
	d.Picture("cluster-frozen")
	d.Shows(".heading", "long Failed")
}

// processOf finds a pod's worker among this machine's processes, by the folders of the pod that it has mounted.
func processOf(t *testing.T, pod corev1.Pod) *os.Process {
	for _, path := range testenv.Must(filepath.Glob("/proc/[0-9]*/mountinfo"))(t) {
		mounts, _ := os.ReadFile(path) // the process may have ended
		command, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline"))
		isWorker := strings.HasPrefix(string(command), "/weir")
		if isWorker && strings.Contains(string(mounts), string(pod.UID)) {
			pid := testenv.Must(strconv.Atoi(filepath.Base(filepath.Dir(path))))(t)
			return testenv.Must(os.FindProcess(pid))(t)
		}
	}
	t.Fatalf("pod %s has no process on this machine; only those of hack/cluster.sh can be frozen", pod.Name)
	return nil
}

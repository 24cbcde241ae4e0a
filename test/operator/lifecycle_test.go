//go:build linux

package operator

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

// sequence returns that of the latest deployment, which changes with any kind of restart.
func sequence(s *kubetest.Space, ledger *runtime.RawExtension) uint64 {
	var fields struct{ Sequence uint64 }
	s.Must(json.Unmarshal(ledger.Raw, &fields))
	if fields.Sequence == 0 {
		s.T.Fatalf("there is no sequence in %s", ledger.Raw)
	}
	return fields.Sequence
}

// wantNoRestart waits for the operator to see the job checkpoint again, and checks that the same attempt did.
func wantNoRestart(job kubetest.Job, was *v1alpha1.StreamJobStatus) {
	job.T.Helper()
	seen := job.Get().Status.LastCheckpoint.ID
	now := job.Until("another checkpoint", func(status *v1alpha1.StreamJobStatus) bool { return status.LastCheckpoint.ID > seen })
	if sequence(job.Space, now.Ledger) != sequence(job.Space, was.Ledger) {
		job.T.Errorf("the job was deployed again: its status went from\n%+v to\n%+v", was, now)
	}
}

func defaultsFlag(s *kubetest.Space, text string) string {
	path := filepath.Join(s.T.TempDir(), "defaults.yaml")
	s.Must(os.WriteFile(path, []byte(text), 0o600))
	return "--defaults=" + path
}

func TestNewDefaultsRestartNothing(t *testing.T) {
	r := newRig(t)
	storage := r.Checkpointing().Storage
	r.restartOperator(defaultsFlag(r.Space, "{checkpoint: {interval: 1s, storage: {url: '"+string(storage.URL)+"'}}, worker: {logLevel: warn}}"))
	job := r.Tally("tally", kubetest.Pods(2), func(spec *kubetest.Spec) { spec.Checkpoint.Interval, spec.Checkpoint.Storage.URL = "", "" })
	was := job.Running()
	logLevel := func() string {
		var pod corev1.Pod
		r.Find(job.Running().Workers[0], &pod)
		env := pod.Spec.Containers[0].Env
		return env[slices.IndexFunc(env, func(v corev1.EnvVar) bool { return v.Name == "WEIR_LOG_LEVEL" })].Value
	}

	r.restartOperator(defaultsFlag(r.Space, "{checkpoint: {interval: 1s, storage: {url: 's3://elsewhere'}}, worker: {logLevel: error}}"))
	job.Edit(func(spec *kubetest.Spec) { spec.Restart.Backoff, spec.Restore.Required = "3s", true })
	wantNoRestart(job, was)

	job.StopAndCheck()
	r.restartOperator(defaultsFlag(r.Space, "{checkpoint: {interval: 1s, storage: {url: 's3://elsewhere'}}, worker: {logLevel: debug}}"))
	job.Edit(kubetest.Suspended(false))
	if got := logLevel(); got != "warn" {
		t.Errorf("resuming brought the log level %s", got)
	}

	job.Edit(kubetest.Flags("-version=v2"))
	if got, location := logLevel(), job.Get().Status.Location; got != "debug" || location != was.Location {
		t.Errorf("an upgrade brought the log level %s and the folder %s", got, location)
	}
	job.Writes("v2")
	job.StopAndCheck()
}

func TestWatermarksMoveAfterAnIdleSuspension(t *testing.T) {
	r := newRig(t)
	arrives := func(name string, hours ...int) {
		var lines []byte
		for _, hour := range hours {
			lines = fmt.Appendf(lines, `{"time": "2026-01-01T%02d:30:00Z"}`+"\n", hour)
		}
		r.Put(r.Root+"/in", name, lines)
	}
	job := r.Job("hourly")
	wantWindows := func(counts ...string) {
		t.Helper()
		var rows []string
		r.Await(fmt.Sprint(len(counts), " windows"), func() bool {
			rows = job.Lines(job.PartNames()...)
			return len(rows) >= len(counts)
		})
		slices.Sort(rows)
		if !slices.EqualFunc(rows, counts, strings.Contains) {
			t.Fatalf("the job wrote %q, want windows with %q", rows, counts)
		}
	}
	arrives("a.jsonl", 0, 1, 1)
	createPipeline(job, 2, fmt.Sprintf(`
sources: [{name: in, file: {path: %q, watch: 1s}, eventTime: {field: time, maxDelay: 1m}}],
steps: [{name: hourly, aggregate: {window: {tumbling: 1h}, fields: {all: "count()"}}}],
sinks: [{name: out, file: {path: %q}}]`, r.Root+"/in/", job.Output()))
	wantWindows(`"all":1`)

	job.Edit(kubetest.Suspended(true))
	job.Ready(v1alpha1.JobSuspended)
	r.restartOperator("--worker-image=newer") // were the job to take this up, its pods would run the wrong program
	job.Edit(kubetest.Suspended(false))
	if status := job.Running(); len(status.Workers) != 2 {
		t.Errorf("the job came back on %v", status.Workers)
	}
	arrives("b.jsonl", 1, 2)
	wantWindows(`"all":1`, `"all":3`)
}

func TestStatusWritesAreThrottled(t *testing.T) {
	r := newRig(t)
	start := time.Now() // before any write, so that a slow machine can only lengthen the time
	job := r.Tally("tally", func(spec *kubetest.Spec) { spec.Checkpoint.Interval = "200ms" })
	job.Running()
	watch, err := r.Client.Watch(t.Context(), &v1alpha1.StreamJobList{}, client.InNamespace(r.Namespace))
	r.Must(err)
	defer watch.Stop()
	for range 3 { // the job as it is, and two writes
		<-watch.ResultChan()
	}
	if took := time.Since(start); took < 20*time.Second {
		t.Errorf("the job started and had two more writes within %v", took)
	}
}

func TestAutoscaledSizeSurvivesAnUpgrade(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally", func(spec *kubetest.Spec) { spec.Autoscale = &v1alpha1.AutoscaleSpec{Min: 2, Max: 3, Window: "1h"} })
	job.Running()
	job.Edit(kubetest.Flags("-version=v2"), func(spec *kubetest.Spec) { spec.Autoscale.Min = 1 })
	if status := job.Running(); status.Parallelism != 2 || status.DesiredParallelism != 2 {
		t.Errorf("the job came back on %d pods", status.Parallelism)
	}
	r.Kubectl("scale", "streamjob/tally", "--replicas=3")
	if status := job.Running(); status.Parallelism != 3 {
		t.Errorf("scaling by hand gave %d pods", status.Parallelism)
	}
	r.Kubectl("scale", "streamjob/tally", "--replicas=5")
	if status := job.Says(v1alpha1.ConditionAutoscaling, "OutOfBounds", "set to 5 while spec.autoscale allowed 1 to 3"); status.DesiredParallelism != 3 {
		t.Errorf("scaling past the maximum asks for %d pods", status.DesiredParallelism)
	}
	r.Announced("tally", "OutOfBounds")
}

func TestCertificatesAreReplacedWithoutRestart(t *testing.T) {
	r := newRig(t)
	r.node.syncSecrets()
	job := r.Tally("tally", kubetest.Pods(2))
	was := job.Running()
	certificate := func() []byte {
		var secret corev1.Secret
		r.Find("weir-tls-"+string(job.Get().UID), &secret)
		return secret.Data["tls.crt"]
	}

	// In another namespace the operator finds no authority, as after a reinstall that lost it.
	kill(r.operator)
	startOperator(r.Space, plane.admin, "--namespace="+r.Namespace, "--certificate-lifetime=20s")
	for _, why := range []string{"a new authority", "its age"} {
		old := certificate()
		r.Await("the certificate to be replaced because of "+why, func() bool { return !bytes.Equal(certificate(), old) })
	}
	wantNoRestart(job, was)
	job.Edit(kubetest.Pods(3))
	job.Running()
	job.StopAndCheck()
}

func TestStandbyFinishesARescale(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	startNode(s, processes(t))
	flags := []string{"--namespace=" + s.Namespace, "--leader-elect"}
	leader := startOperator(s, plane.admin, flags...)
	job := s.Tally("tally", s.Gated, kubetest.NoTimedCheckpoints)
	job.Ready(v1alpha1.JobRunning)
	startOperator(s, plane.admin, flags...)

	open := s.ShutGate()
	job.Edit(kubetest.Pods(2))
	job.Says(v1alpha1.ConditionReady, "Checkpointing", "")
	kill(leader)
	open()
	job.Running()
	job.StopAndCheck()
	var lease coordinationv1.Lease
	if !s.Find("weir-operator", &lease) || *lease.Spec.LeaseTransitions == 0 {
		t.Errorf("the lease is %+v", lease.Spec)
	}
}

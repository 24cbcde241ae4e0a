//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func shared(s *kubetest.Space, name string) []byte {
	data, err := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("WEIR_SHARED"), "../../../shared"), "data", name))
	s.Must(err)
	return data
}

// canonical sorts rows, and the fields within each.
func canonical(s *kubetest.Space, lines []string) []string {
	rows := make([]string, len(lines))
	for i, line := range lines {
		var fields map[string]any
		s.Must(json.Unmarshal([]byte(line), &fields))
		text, err := json.Marshal(fields)
		s.Must(err)
		rows[i] = string(text)
	}
	slices.Sort(rows)
	return rows
}

func wantReference(s *kubetest.Space, what string, lines []string) {
	s.T.Helper()
	zipped, err := gzip.NewReader(bytes.NewReader(shared(s, "expected/hourly.jsonl.gz")))
	s.Must(err)
	text, err := io.ReadAll(zipped)
	s.Must(err)
	if got, want := canonical(s, lines), canonical(s, slices.Collect(strings.Lines(string(text)))); !slices.Equal(got, want) {
		s.T.Errorf("%s: its %d rows differ from the reference's %d", what, len(got), len(want))
	}
}

// TestFirstCheckpoint runs alone, so that its figure is that of a quiet cluster.
func TestFirstCheckpoint(t *testing.T) {
	s := cluster.Space(t)
	s.Put(s.Root+"/edits", "edits.json.gz", shared(s, "wikiticker-2015-09-12-sampled.json.gz"))
	start := time.Now()
	s.Apply(pipelineJob{name: "edits", pods: 2, source: "rateLimit: 5000"}.manifest(s))
	job := s.Job("edits")
	last := job.Until("a checkpoint", func(status *v1alpha1.StreamJobStatus) bool { return status.LastCheckpoint != nil }).LastCheckpoint
	t.Logf("from kubectl apply to the first checkpoint in status: %v", time.Since(start).Round(10*time.Millisecond))
	if last.ID == 0 || last.Time.IsZero() {
		t.Errorf("lastCheckpoint is %+v", last)
	}

	t.Parallel()
	job.Ready(v1alpha1.JobFinished)
	wantReference(s, "an undisturbed job", job.Lines(job.PartNames()...))
	s.Await("the finished job's pods to go", func() bool { return len(job.Pods()) == 0 })
	job.Save("finished", v1alpha1.DeletionPolicyRetain)
	s.Savepoint("finished", v1alpha1.SavepointCompleted)
}

func TestKillRescaleAndSavepoint(t *testing.T) {
	t.Parallel()
	s := cluster.Space(t)
	s.Put(s.Root+"/edits", "edits.json.gz", shared(s, "wikiticker-2015-09-12-sampled.json.gz"))
	// At this rate the input lasts for 13 minutes, so the job cannot finish before the test lifts the limit.
	s.Apply(pipelineJob{name: "edits", pods: 2, source: "rateLimit: 50"}.manifest(s))
	s.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "streamjob/edits")
	job := s.Job("edits")
	job.Running()
	s.WantKstatus("StreamJob", "edits", kstatus.CurrentStatus)

	job.RestartsAfter(func(workers []string) { s.Kubectl("delete", "pod", workers[1], "--force", "--grace-period=0") })
	job.Says(v1alpha1.ConditionRestored, "Resumed", "its own checkpoint")

	for _, step := range [][2]int32{{2, 3}, {3, 1}} {
		s.Kubectl("scale", "streamjob/edits", fmt.Sprint("--replicas=", step[1]))
		status := job.Running()
		if rescale := status.LastRescale; status.Parallelism != step[1] || rescale == nil || rescale.From != step[0] || rescale.To != step[1] {
			t.Fatalf("after scaling %v the status has %d pods and the rescale %+v", step, status.Parallelism, rescale)
		}
		t.Logf("rescale from %d to %d paused for %d ms", step[0], step[1], status.LastRescale.PauseMillis)
	}
	s.Await("the spare pods to go", func() bool { return len(job.Pods()) == 1 })

	s.Await("some output", func() bool { return len(job.PartNames()) > 0 })
	before := job.PartNames()
	s.Apply("{apiVersion: weirstream.io/v1alpha1, kind: Savepoint, metadata: {name: midway}, spec: {jobRef: {name: edits}}}")
	s.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "savepoint/midway")
	s.WantKstatus("Savepoint", "midway", kstatus.CurrentStatus)
	after := job.PartNames()
	if saved := s.Savepoint("midway", v1alpha1.SavepointCompleted).Status; saved.SizeBytes == 0 || saved.CheckpointID == 0 || len(s.List(saved.Location)) == 0 {
		t.Errorf("the savepoint's status is %+v", saved)
	}

	s.Apply(pipelineJob{name: "rest", pods: 2, spec: "restore: {savepointRef: {name: midway}}"}.manifest(s))
	job.Edit(func(spec *kubetest.Spec) { spec.Pipeline.Sources[0].RateLimit = nil })
	job.Ready(v1alpha1.JobFinished)
	wantReference(s, "the job that was killed and rescaled", job.Lines(job.PartNames()...))

	rest := s.Job("rest")
	rest.Ready(v1alpha1.JobFinished)
	lines := rest.Lines(rest.PartNames()...)
	if len(lines) == 0 {
		t.Fatal("the savepoint left nothing to do, so it shows nothing")
	}
	// The cut lies between the two listings. A file from between them is wholly before it or wholly after.
	written := canonical(s, lines)
	for _, name := range after {
		part := job.Lines(name)
		if slices.Contains(before, name) || !slices.Contains(written, canonical(s, part)[0]) {
			lines = append(lines, part...)
		}
	}
	wantReference(s, "the output up to the savepoint with that of the job started from it", lines)
}

//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

// What hack/e2e.sh has built of the commit in hack/released.
const (
	releasedConfig = "../../bin/released"
	releasedImage  = "localhost/weir:released"
	releasedTally  = "localhost/weir-tally:released"
	currentConfig  = "../../config/default"
)

func install(s *kubetest.Space, config string) {
	s.T.Helper()
	s.Kubectl("apply", operatorNamespace, "--server-side", "--kustomize="+config)
	s.Kubectl("wait", "--for=condition=Established", "crd", "--all", "--timeout=3m")
	awaitOperator(s)
}

// sequenceOf returns that of the latest deployment, which changes with any kind of restart.
func sequenceOf(job kubetest.Job) uint64 {
	var ledger struct{ Sequence uint64 }
	job.Must(json.Unmarshal(job.Get().Status.Ledger.Raw, &ledger))
	return ledger.Sequence
}

func wantImage(job kubetest.Job, released bool) {
	job.T.Helper()
	workers := job.Running().Workers
	for _, pod := range job.Pods() {
		image := pod.Spec.Containers[0].Image
		if slices.Contains(workers, pod.Name) && (image == releasedImage || image == releasedTally) != released {
			job.T.Errorf("pod %s runs %s", pod.Name, image)
		}
	}
}

// countingJob numbers the records of one key, so its output must count from 1 up without a gap or a repeat.
const countingJob = `
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: counting, labels: {team: a}}
spec:
  parallelism: %d
  pipeline:
    sources: [{name: in, generator: {}, rateLimit: 20}]
    steps: [{name: one, map: {set: {group: "1"}}}, {name: all, aggregate: {key: [group], fields: {nth: count()}}}]
    sinks: [{name: out, file: {path: %q}}]
  worker: {logLevel: %s}
  checkpoint: {interval: 1s, storage: {url: %q, endpoint: %q, credentialsSecretRef: {name: s3}}}
`

func wantUnbrokenCount(job kubetest.Job) {
	job.T.Helper()
	var counts []int
	for _, line := range job.Lines(job.PartNames()...) {
		var row struct{ Nth int }
		job.Must(json.Unmarshal([]byte(line), &row))
		counts = append(counts, row.Nth)
	}
	slices.Sort(counts)
	for i, count := range counts {
		if count != i+1 {
			job.T.Fatalf("row %d has the count %d", i+1, count)
		}
	}
	if len(counts) == 0 {
		job.T.Error("the job has written nothing")
	}
}

// TestTakingOverFromTheRelease replaces the operator, so it is not parallel.
func TestTakingOverFromTheRelease(t *testing.T) {
	s := cluster.Space(t)
	s.Kubectl("delete", operatorNamespace, "--kustomize="+currentConfig, "--timeout=3m")
	t.Cleanup(func() { install(s, currentConfig) })
	install(s, releasedConfig)
	tally, counting := s.Tally("tally", kubetest.Pods(2), image(releasedTally)), s.Job("counting")
	applyCounting := func(logLevel string, pods int) {
		s.Apply(fmt.Sprintf(countingJob, pods, counting.Output(), logLevel, s.Root+"/checkpoints", s.Storage.Endpoint))
	}
	applyCounting("info", 2)
	jobs := []kubetest.Job{tally, counting}
	identity := func(job kubetest.Job) string { return fmt.Sprint(sequenceOf(job), job.Processes()) }
	before := map[kubetest.Job]string{}
	for _, job := range jobs {
		wantImage(job, true)
		before[job] = identity(job)
	}

	t.Log("the new operator restarts nothing")
	install(s, currentConfig)
	s.Await("the new operator to lead", func() bool { return counting.Pods()[0].Labels["team"] == "a" })
	for _, job := range jobs {
		job.Save(job.Name, v1alpha1.DeletionPolicyRetain)
		s.WantInBucket(s.Savepoint(job.Name, v1alpha1.SavepointCompleted))
		if now := identity(job); now != before[job] {
			t.Errorf("%s went from %s to %s", job.Name, before[job], now)
		}
	}

	t.Log("it rescales the old images")
	tally.Edit(kubetest.Pods(3))
	applyCounting("info", 3)
	for _, job := range jobs {
		wantImage(job, true)
		if status := job.Get().Status; status.Parallelism != 3 {
			t.Errorf("%s runs on %d pods", job.Name, status.Parallelism)
		}
	}

	t.Log("it upgrades a job whose image stays old, and then both to new images")
	tally.Edit(kubetest.Flags("-version=v2"))
	wantImage(tally, true)
	tally.Writes("v2")
	tally.Edit(image(kubetest.TallyImage), kubetest.Flags("-version=v3"))
	applyCounting("warn", 3)
	for _, job := range jobs {
		wantImage(job, false)
		if status := job.Get().Status; status.Restarts != 0 {
			t.Errorf("%s has restarted %d times: %+v", job.Name, status.Restarts, status.LastFailure)
		}
	}
	parts := len(counting.PartNames())
	s.Await("more counts", func() bool { return len(counting.PartNames()) > parts })
	counting.Edit(kubetest.Suspended(true))
	tally.Writes("v3")
	tally.StopAndCheck()
	counting.Ready(v1alpha1.JobSuspended)
	wantUnbrokenCount(counting)
}

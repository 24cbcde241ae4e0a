//go:build e2e

package e2e

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

const anEdit = `{"time":"2015-09-12T00:46:58.771Z","channel":"#en","isRobot":false,"added":3}` + "\n"

func TestMistakesAreExplained(t *testing.T) {
	t.Parallel()
	s := cluster.Space(t)
	s.Put(s.Root+"/edits", "edits.jsonl", []byte(anEdit))
	s.Put(s.Root+"/broken", "edits.jsonl", []byte(anEdit+"{\"time\": oops\n"))
	s.Create(s.Credentials("wrong", "not-the-password"))

	misspelt := pipelineJob{name: "misspelt", spec: "paralelism: 2"}.manifest(s)
	if out, err := s.TryKubectl(misspelt, "apply", "--filename=-"); err == nil || !strings.Contains(out, "spec.paralelism") {
		t.Errorf("kubectl says of a misspelt field: %s", out)
	}

	badExpression := pipelineJob{name: "bad-expression", filter: "isRobot &&"}.manifest(s)
	s.Await("the webhook to refuse a bad expression", func() bool {
		out, err := s.TryKubectl(badExpression, "apply", "--dry-run=server", "--filename=-")
		return err != nil && strings.Contains(out, "spec.pipeline.steps[0].filter")
	})

	unmounted := pipelineJob{name: "missing-mounted-secret"}
	cases := map[pipelineJob]string{
		{name: "missing-file", input: s.Root + "/nowhere/a.jsonl"}:   "nowhere/a.jsonl",
		{name: "malformed-line", input: s.Root + "/broken/"}:         "edits.jsonl",
		{name: "wrong-credentials", secret: "wrong"}:                 "AWS_SECRET_ACCESS_KEY",
		{name: "missing-bucket", storage: "s3://no-such-bucket/abc"}: "no-such-bucket",
		{name: "missing-secret", secret: "absent"}:                   `secret "absent" not found`,
		unmounted: `secret "lost" not found`,
	}
	for job := range cases {
		manifest := job.manifest(s)
		if job == unmounted {
			manifest = strings.Replace(manifest, "file: {", "file: {credentialsSecretRef: {name: lost}, ", 1)
		}
		s.Apply(manifest)
	}
	for job, words := range cases {
		ready := meta.FindStatusCondition(s.Job(job.name).Says(v1alpha1.ConditionReady, "", words).Conditions, v1alpha1.ConditionReady)
		t.Logf("%s: %s: %s", job.name, ready.Reason, ready.Message)
		if strings.Contains(ready.Message, "not-the-password") || strings.Contains(ready.Message, "goroutine") {
			t.Errorf("%s: the message shows what it must not", job.name)
		}
	}

	// What was missing is put right without touching the job, and the rest can be deleted.
	s.Create(s.Credentials("absent", s.Storage.SecretAccessKey))
	s.Job("missing-secret").Ready(v1alpha1.JobFinished)
	s.Kubectl("delete", "streamjobs", "--all", "--cascade=foreground", "--timeout=3m")
}

func TestMistakesLeaveStateAlone(t *testing.T) {
	t.Parallel()
	s := cluster.Space(t)
	s.Create(s.Credentials("wrong", "not-the-password"))
	job := s.Tally("tally", func(spec *kubetest.Spec) { spec.Upgrade.AutoRollback = new(false) })
	job.Running()
	job.Writes("v1")
	job.StopAndCheck()
	folder := job.Get().Status.Location
	before := s.List(folder)

	job.Edit(kubetest.Suspended(false), func(spec *kubetest.Spec) { spec.Checkpoint.Storage.CredentialsSecretRef.Name = "wrong" })
	job.Says(v1alpha1.ConditionReady, "StorageError", "")
	job.Edit(kubetest.Flags("-text-state"), func(spec *kubetest.Spec) { spec.Checkpoint = s.Checkpointing() })
	job.Says(v1alpha1.ConditionStalled, "IncompatibleState", "tally")
	if after := s.List(folder); !reflect.DeepEqual(before, after) {
		t.Errorf("the job's folder changed from\n%v to\n%v", before, after)
	}

	job.Edit(kubetest.Flags("-version=v2"))
	job.Writes("v2")
	job.StopAndCheck()
}

func TestPanicBacksOffUntilFixed(t *testing.T) {
	t.Parallel()
	s := cluster.Space(t)
	job := s.Tally("tally", kubetest.Flags("-panic"), func(spec *kubetest.Spec) { spec.Restart.Backoff = "2s" })
	job.Says(v1alpha1.ConditionReady, "StepFailed", "version v1 is broken")
	first := job.Until("a failure", func(status *v1alpha1.StreamJobStatus) bool { return status.LastFailure != nil })
	if !strings.Contains(first.LastFailure.Message, `"tally"`) || !strings.Contains(s.Announced("tally", "StepFailed"), "is broken") {
		t.Errorf("the step or the cause is missing from %q, or from the Event", first.LastFailure.Message)
	}
	// The restarts come after 0, 2, 4 and 8 s.
	job.Until("four restarts", func(status *v1alpha1.StreamJobStatus) bool { return status.Restarts >= 4 })
	if age := time.Since(job.Get().CreationTimestamp.Time); age < 14*time.Second {
		t.Errorf("four restarts took only %v", age)
	}

	job.Edit(kubetest.Flags("-version=v2"))
	job.Running()
	job.Writes("v2")
	job.StopAndCheck()
}

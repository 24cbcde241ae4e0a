//go:build linux

package operator

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func TestMisspeltDefaultsStopNoJob(t *testing.T) {
	r := newRig(t)
	old := r.Tally("old")
	old.Running()

	probes, metrics := freeAddress(r.Space), freeAddress(r.Space)
	defaults := defaultsFlag(r.Space, "{checkpoint: {intervall: 1s}}")
	r.restartOperator(defaults, "--probe-address="+probes, "--metrics-address="+metrics)
	awaitPage(r.Space, probes, "/healthz", "ok")
	awaitPage(r.Space, probes, "/readyz", "[-]defaults failed")
	awaitPage(r.Space, metrics, "/metrics", "weir_operator_defaults_valid 0")
	old.RestartsAfter(func(workers []string) { r.Kubectl("delete", "pod", workers[0], "--wait=false") })
	added := r.Tally("new")
	added.Says(v1alpha1.ConditionReady, "InvalidDefaults", "intervall")
	if pods := added.Pods(); len(pods) > 0 {
		t.Errorf("a job has %d pods without its defaults", len(pods))
	}

	r.Must(os.WriteFile(strings.TrimPrefix(defaults, "--defaults="), []byte("{checkpoint: {interval: 1s}}"), 0o600))
	_ = r.operator.Wait() // it ends so that its container is started again
	r.restartOperator(defaults)
	added.Running()
	old.StopAndCheck()
}

func TestMendedDefaultsReachAJobThatALimitRangeRefused(t *testing.T) {
	r := newRig(t)
	r.Apply("{apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {memory: 256Mi}}]}}")
	r.Await("the LimitRange to hold", func() bool {
		out, _ := r.TryKubectl("", "run", "probe", "--image=a", "--dry-run=server",
			`--overrides={"spec": {"containers": [{"name": "a", "image": "a", "resources": {"requests": {"memory": "1Gi"}}}]}}`)
		return strings.Contains(out, "256Mi")
	})
	job := r.Tally("tally")
	job.Says(v1alpha1.ConditionReady, "PodRefused", "of memory to fit spec.state.memory.size")

	r.restartOperator(defaultsFlag(r.Space, "{worker: {resources: {limits: {memory: 1Gi}}}}"))
	job.Says(v1alpha1.ConditionReady, "PodRefused", "The operator's defaults set the pods' memory")
	r.restartOperator(defaultsFlag(r.Space, "{worker: {resources: {limits: {memory: 256Mi}}}}"))
	if status := job.Running(); meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionOutdated) != nil {
		t.Errorf("the job says %v", status.Conditions)
	}
}

func TestTheRolloutIsPacedAndStopsAtAFailure(t *testing.T) {
	const interval = 3 * time.Second
	r := newRig(t)
	jobs, manual := []kubetest.Job{r.Job("a"), r.Job("b")}, r.Job("manual")
	for _, job := range append(jobs, manual) {
		createPipeline(job, 1, `sources: [{name: in, generator: {}, rateLimit: 1}], sinks: [{name: out, stdout: {}}]`)
	}
	r.Kubectl("annotate", "streamjob/manual", v1alpha1.UpdatesAnnotation+"=manual")
	var before []*v1alpha1.StreamJobStatus
	for _, job := range append(jobs, manual) {
		before = append(before, job.Running())
	}

	// By default nothing is updated.
	metrics := freeAddress(r.Space)
	r.restartOperator("--worker-image=weir:2", "--metrics-address="+metrics, defaultsFlag(r.Space, "{worker: {logLevel: warn}, restart: {limit: 9}}"))
	jobs[0].Says(v1alpha1.ConditionOutdated, "ImageChanged", "other defaults for worker.logLevel. The job has the image weir, and the operator has weir:2")
	awaitPage(r.Space, metrics, "/metrics", `weir_job_outdated{job_name="a",job_namespace="`+r.Namespace+`"} 1`)
	wantNoRestart(jobs[0], before[0])

	// The first job to get a broken image is the only one, also after a restart of the operator.
	rollout := "--rollout-interval=" + interval.String()
	r.restartOperator("--worker-image=broken", rollout)
	failed := -1
	r.Await("an update to fail", func() bool {
		failed = slices.IndexFunc(jobs, func(job kubetest.Job) bool {
			return kubetest.Says(job.Get().Status.Conditions, v1alpha1.ConditionOutdated, "UpdateFailed", "")
		})
		return failed >= 0
	})
	spared := jobs[1-failed]
	r.restartOperator("--worker-image=broken", rollout)
	wantNoRestart(spared, before[1-failed])
	spared.Says(v1alpha1.ConditionOutdated, "ImageChanged", "will come to it")
	if pods := spared.Pods(); len(pods) != 1 {
		t.Errorf("after a failure, the next job has %d pods", len(pods))
	}

	// A mended image lets it go on.
	r.restartOperator("--worker-image=weir:3", rollout)
	var started []time.Time
	for _, job := range jobs {
		job.Until("it is up to date", func(status *v1alpha1.StreamJobStatus) bool {
			pods := job.Pods()
			updated := len(pods) == 1 && pods[0].Spec.Containers[0].Image == "weir:3"
			return updated && meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionOutdated) == nil
		})
		job.Says(v1alpha1.ConditionRestored, "Resumed", "")
		started = append(started, time.UnixMilli(int64(sequence(r.Space, job.Running().Ledger))))
	}
	if gap := started[0].Sub(started[1]).Abs(); gap < interval {
		t.Errorf("the jobs were updated only %v apart", gap)
	}
	manual.Says(v1alpha1.ConditionOutdated, "ImageChanged", "leaves it out")
	wantNoRestart(manual, before[2])
}

package console_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/testenv"
)

const (
	// awkward is text that a terminal or a browser would act on.
	awkward = "<b>bold</b>\x1b[2J\u009b2J\nnext"
	// spelled matches it as a terminal should get it.
	spelled = `<b>bold</b>\\x1b\[2J\\u009b2J\\nnext`
)

func condition(kind string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message, LastTransitionTime: metav1.Now()}
}

// addJob creates a job that no operator has seen.
func (c *cluster) addJob(name string) *v1alpha1.StreamJob {
	c.Helper()
	job := &v1alpha1.StreamJob{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: name},
		Spec:       v1alpha1.StreamJobSpec{Image: "localhost/job", Parallelism: 2, Autoscale: &v1alpha1.AutoscaleSpec{Max: 8}},
	}
	c.must(c.Create(c.Context(), job))
	return job
}

// addRunningJob creates the job "edits", with a lead, Events and savepoints, and awkward text wherever it can stand.
func (c *cluster) addRunningJob() *v1alpha1.StreamJob {
	c.Helper()
	job := c.addJob("edits")
	job.Status = v1alpha1.StreamJobStatus{
		ObservedGeneration: job.Generation, Phase: v1alpha1.JobRunning, Parallelism: 2, DesiredParallelism: 3, Restarts: 1,
		Workers: []string{"edits-0", "edits-1"}, Location: "s3://weir/checkpoints/edits",
		Conditions: []metav1.Condition{
			condition("Ready", "True", "Running", "Running on 2 pods."),
			condition("Running", "True", "Running", "It is processing records."),
			condition("Checkpointing", "False", "CheckpointFailed", awkward),
		},
		LastCheckpoint: &v1alpha1.CheckpointStatus{ID: 40, Time: metav1.Now(), SizeBytes: 3 << 20, UploadedBytes: 1 << 10},
		LastRescale:    &v1alpha1.RescaleStatus{From: 1, To: 2, PauseMillis: 310, Time: metav1.Now()},
		LastFailure:    &v1alpha1.FailureStatus{Reason: "StepFailed", Message: awkward, Time: metav1.Now()},
	}
	c.must(c.Status().Update(c.Context(), job))
	c.addEvent(job, "ScaledUp", "Step hourly was 93% busy, so the job grows from 1 to 2 pods.", 3*time.Hour)
	c.addEvent(job, "HotKey", "One task does most of the work, so more pods would not help.", 2*time.Hour)
	c.addEvent(job, "StepFailed", awkward, 4*time.Hour)
	for name, of := range map[string]string{"nightly": "edits", "foreign": "another"} {
		savepoint := &v1alpha1.Savepoint{
			ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: name}, Spec: v1alpha1.SavepointSpec{JobRef: v1alpha1.LocalRef{Name: of}},
		}
		c.must(c.Create(c.Context(), savepoint))
		c.advance(savepoint, v1alpha1.SavepointCompleted, "Done.")
	}

	var asked atomic.Int64
	began := time.Now()
	c.setIntercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/api/v1/namespaces/"+c.namespace+"/pods/edits-0:7401/proxy/figures" {
			return false
		}
		return json.NewEncoder(w).Encode(figuresAfter(began, 2*asked.Add(1))) == nil
	})
	return job
}

// figuresAfter is what a lead reports after some seconds in which its source waited for a busy step.
func figuresAfter(began time.Time, seconds int64) control.LeadStatus {
	elapsed := time.Duration(seconds) * time.Second
	percent := func(n int64) time.Duration { return time.Duration(n*seconds) * time.Second / 100 }
	tasks := func(rate, busy, blocked, state int64) []control.TaskStats {
		task := control.TaskStats{
			Records: rate / 2 * seconds, Busy: percent(busy), Blocked: percent(blocked), StateBytes: state,
			Watermark: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano(),
		}
		return []control.TaskStats{task, task}
	}
	return control.LeadStatus{
		Workers: 2, SampledAt: began.Add(elapsed),
		LastCheckpoint: &control.CheckpointStats{ID: uint64(40 + seconds), Time: began.Add(elapsed), SizeBytes: 4 << 20, Duration: 120 * time.Millisecond},
		Steps: []control.StepStats{
			{Name: "wiki", Kind: "Source", Backlog: 12345, Progress: -1, Tasks: tasks(5000, 30, 70, 0)},
			{Name: awkward, Kind: "Step", Inputs: []string{"wiki"}, Tasks: tasks(5000, 30, 70, 0)},
			{Name: "hourly", Kind: "Step", Inputs: []string{awkward}, Stage: 1, Tasks: tasks(3000, 98, 0, 1<<20)},
			{Name: "out", Kind: "Sink", Inputs: []string{"hourly", "wiki"}, Stage: 2, Tasks: tasks(200, 4, 0, 0)},
		},
	}
}

func (c *cluster) addEvent(job *v1alpha1.StreamJob, reason, note string, age time.Duration) {
	c.Helper()
	c.must(c.Create(c.Context(), &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, GenerateName: "event-"},
		Regarding:  corev1.ObjectReference{Kind: "StreamJob", Namespace: c.namespace, Name: job.Name, UID: job.UID},
		EventTime:  metav1.NewMicroTime(time.Now().Add(-age)), Type: corev1.EventTypeNormal, Reason: reason, Action: reason, Note: note,
		ReportingController: "weir-operator", ReportingInstance: "test",
	}))
}

// advance sets a savepoint's status as the operator would.
func (c *cluster) advance(savepoint *v1alpha1.Savepoint, phase v1alpha1.SavepointPhase, message string) {
	c.Helper()
	savepoint.Status = v1alpha1.SavepointStatus{
		Phase: phase, Location: "s3://weir/savepoints/" + savepoint.Name, SizeBytes: 2 << 20, CheckpointID: 7,
		Conditions: []metav1.Condition{condition("Ready", "Unknown", string(phase), message)},
	}
	c.must(c.Status().Update(c.Context(), savepoint))
}

// runLocally starts a real job, with the dashboard, whose generator has the given further settings.
func runLocally(t *testing.T, generator string) *process {
	t.Helper()
	manifest := filepath.Join(t.TempDir(), "job.yaml")
	err := os.WriteFile(manifest, []byte(`
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: clicks}
spec:
  parallelism: 2
  checkpoint: {interval: 500ms}
  pipeline:
    sources:
      - name: clicks
        generator: {interval: 1ms, fields: {page: random(50)}, `+generator+`}
        eventTime: {field: time, maxDelay: 100ms}
        rateLimit: 1000
    steps:
      - name: views
        aggregate: {key: [page], window: {tumbling: 1s}, fields: {views: count()}}
    sinks:
      - name: out
        stdout: {}
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	bucket := testenv.MinIO(t)
	return start(t, bucket.Env(), weirBinary(t), "run", manifest, "--ui", "--storage", bucket.URL)
}

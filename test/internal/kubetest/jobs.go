package kubetest

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/checkpoint"
)

// TallyImage holds the tally job, and so does NextTallyImage.
const (
	TallyImage     = "localhost/weir-tally:1"
	NextTallyImage = "localhost/weir-tally:2"
)

// Job is a StreamJob under test.
type Job struct {
	*Space
	Name string
}

// Spec is short for the spec of a StreamJob.
type Spec = v1alpha1.StreamJobSpec

// Job returns the handle of a job, which need not exist.
func (s *Space) Job(name string) Job { return Job{s, name} }

// Checkpointing returns settings that checkpoint into the test's folder every second.
func (s *Space) Checkpointing() v1alpha1.CheckpointSpec {
	return v1alpha1.CheckpointSpec{Interval: "1s", Storage: v1alpha1.StorageSpec{
		URL: v1alpha1.StorageURL(s.Root + "/checkpoints"), Endpoint: s.Storage.Endpoint, Region: s.Storage.Region,
		CredentialsSecretRef: &v1alpha1.LocalRef{Name: "s3"},
	}}
}

// Tally creates a job that runs the tally program, after any edits to its spec.
func (s *Space) Tally(name string, edits ...func(*Spec)) Job {
	s.T.Helper()
	j := s.Job(name)
	job := &v1alpha1.StreamJob{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       Spec{Image: TallyImage, Args: []string{"-out", j.Output()}, Checkpoint: s.Checkpointing()},
	}
	for _, edit := range edits {
		edit(&job.Spec)
	}
	s.Create(job)
	return j
}

// Flags is an edit that replaces the tally program's flags, other than its output.
func Flags(flags ...string) func(*Spec) {
	return func(spec *Spec) { spec.Args = slices.Concat(spec.Args[:2], flags) }
}

// Gated is an edit that lets [Space.ShutGate] hold up the job's checkpoints.
func (s *Space) Gated(spec *Spec) { spec.Args = append(spec.Args, "-gate", s.gate()) }

func (s *Space) gate() string { return s.Root + "/gate" }

// ShutGate keeps gated jobs from completing a checkpoint, so that a test can act in the middle of one.
func (s *Space) ShutGate() (open func()) {
	s.T.Helper()
	s.Put(s.gate(), "shut", []byte("shut"))
	return func() { s.Must(s.Folder(s.gate()).Delete(s.T.Context(), "shut")) }
}

// NoTimedCheckpoints is an edit after which every checkpoint of a test has another cause than the interval.
func NoTimedCheckpoints(spec *Spec) { spec.Checkpoint.Interval = "1h" }

// Pods is an edit that sets the parallelism.
func Pods(count int32) func(*Spec) { return func(spec *Spec) { spec.Parallelism = count } }

// Suspended is an edit that suspends or resumes.
func Suspended(suspend bool) func(*Spec) { return func(spec *Spec) { spec.Suspend = suspend } }

// Get reads the job.
func (j Job) Get() *v1alpha1.StreamJob {
	j.T.Helper()
	job := &v1alpha1.StreamJob{}
	if !j.Find(j.Name, job) {
		j.T.Fatalf("StreamJob %s is gone", j.Name)
	}
	return job
}

// Edit changes the spec.
func (j Job) Edit(edits ...func(*Spec)) {
	j.T.Helper()
	j.Must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		job := j.Get()
		for _, edit := range edits {
			edit(&job.Spec)
		}
		return j.Client.Update(j.T.Context(), job)
	}))
}

// Until waits for a status that describes the latest spec and of which something holds.
func (j Job) Until(what string, holds func(*v1alpha1.StreamJobStatus) bool) *v1alpha1.StreamJobStatus {
	j.T.Helper()
	var job *v1alpha1.StreamJob
	j.Await(j.Name+": "+what, func() bool {
		job = j.Get()
		return job.Status.ObservedGeneration == job.Generation && holds(&job.Status)
	})
	return &job.Status
}

// Ready waits until the job is ready in a phase.
func (j Job) Ready(phase v1alpha1.JobPhase) *v1alpha1.StreamJobStatus {
	j.T.Helper()
	return j.Until("ready and "+string(phase), func(status *v1alpha1.StreamJobStatus) bool {
		return status.Phase == phase && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady)
	})
}

// Running waits until the job is ready and has checkpointed.
func (j Job) Running() *v1alpha1.StreamJobStatus {
	j.T.Helper()
	j.Until("a checkpoint", func(status *v1alpha1.StreamJobStatus) bool { return status.LastCheckpoint != nil })
	return j.Ready(v1alpha1.JobRunning)
}

// RestartsAfter does something to a running job, and waits until the job has come back.
func (j Job) RestartsAfter(disturb func(workers []string)) *v1alpha1.StreamJobStatus {
	j.T.Helper()
	was := j.Running()
	disturb(was.Workers)
	j.Until("a restart", func(status *v1alpha1.StreamJobStatus) bool { return status.Restarts > was.Restarts })
	return j.Running()
}

// Says waits until a condition has a reason, unless that is empty, and a message with some words.
func (j Job) Says(condition, reason, words string) *v1alpha1.StreamJobStatus {
	j.T.Helper()
	return j.Until(condition+" to say "+reason+" "+words, func(status *v1alpha1.StreamJobStatus) bool {
		return Says(status.Conditions, condition, reason, words)
	})
}

// Says reports whether a condition has a reason, unless that is empty, and a message with some words.
func Says(conditions []metav1.Condition, condition, reason, words string) bool {
	found := meta.FindStatusCondition(conditions, condition)
	if found == nil {
		return false
	}
	hasReason := reason == "" || found.Reason == reason
	return hasReason && strings.Contains(found.Message, words)
}

// Pods lists the job's pods, including those that are terminating.
func (j Job) Pods() []corev1.Pod {
	j.T.Helper()
	var pods corev1.PodList
	j.Must(j.Client.List(j.T.Context(), &pods, client.InNamespace(j.Namespace), client.MatchingLabels{v1alpha1.JobLabel: j.Name}))
	return pods.Items
}

// Announced waits for an Event about an object of the namespace, and returns its message.
func (s *Space) Announced(name, reason string) (message string) {
	s.T.Helper()
	s.Await("the Event "+reason+" about "+name, func() bool {
		var events eventsv1.EventList
		s.Must(s.Client.List(s.T.Context(), &events, client.InNamespace(s.Namespace), client.MatchingFields{"regarding.name": name, "reason": reason}))
		for _, event := range events.Items {
			message = event.Note
		}
		return len(events.Items) > 0
	})
	return message
}

// WantKstatus checks how Flux and kpt read an object.
func (s *Space) WantKstatus(kind, name string, want kstatus.Status) {
	s.T.Helper()
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
	s.Find(name, object)
	result, err := kstatus.Compute(object)
	s.Must(err)
	if result.Status != want {
		s.T.Errorf("kstatus reads %s %s as %s (%s), want %s", kind, name, result.Status, result.Message, want)
	}
}

// Save creates a Savepoint of the job.
func (j Job) Save(name string, policy v1alpha1.DeletionPolicy) {
	j.T.Helper()
	j.Create(&v1alpha1.Savepoint{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       v1alpha1.SavepointSpec{JobRef: v1alpha1.LocalRef{Name: j.Name}, DeletionPolicy: policy},
	})
}

// Savepoints lists those of the namespace.
func (s *Space) Savepoints() []v1alpha1.Savepoint {
	s.T.Helper()
	var list v1alpha1.SavepointList
	s.Must(s.Client.List(s.T.Context(), &list, client.InNamespace(s.Namespace)))
	return list.Items
}

// WantInBucket checks that a completed Savepoint's folder holds what its status says.
func (s *Space) WantInBucket(saved *v1alpha1.Savepoint) {
	s.T.Helper()
	folder, err := checkpoint.OpenFolder(saved.Status.Location, s.Storage)
	s.Must(err)
	if id, manifest, err := folder.SavepointID(s.T.Context()); err != nil || id != string(saved.UID) || int64(manifest.ID) != saved.Status.CheckpointID {
		s.T.Errorf("the status is %+v, but the bucket has %q, %+v, %v", saved.Status, id, manifest, err)
	}
}

// Savepoint waits until a Savepoint is in a phase.
func (s *Space) Savepoint(name string, phase v1alpha1.SavepointPhase) *v1alpha1.Savepoint {
	s.T.Helper()
	var savepoint *v1alpha1.Savepoint
	s.Await("Savepoint "+name+" to be "+string(phase), func() bool {
		savepoint = &v1alpha1.Savepoint{}
		s.Find(name, savepoint)
		if savepoint.Status.Phase == v1alpha1.SavepointFailed && phase != v1alpha1.SavepointFailed {
			s.T.Fatalf("Savepoint %s has failed: %v", name, savepoint.Status.Conditions)
		}
		return savepoint.Status.Phase == phase
	})
	return savepoint
}

// Processes tells the job's containers apart from any that replace them.
func (j Job) Processes() []string {
	j.T.Helper()
	var runs []string
	for _, pod := range j.Pods() {
		for _, container := range pod.Status.ContainerStatuses {
			runs = append(runs, fmt.Sprint(pod.Name, " ", pod.UID, " ", container.RestartCount))
		}
	}
	slices.Sort(runs)
	return runs
}

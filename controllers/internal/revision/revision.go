// Package revision freezes a version of a job's spec, together with the defaults and the pod template of its day.
//
// Whether a spec needs a new revision depends on what the user wrote alone. So a new operator, or new
// defaults, restart no job and change no pod. A [Revision] never changes, and may be shared between goroutines.
package revision

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/controllers/internal/podspec"
	"github.com/weirstream/weir/controllers/jobspec"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/pipeline"
)

// defaultMemoryFraction leaves room beside the state budget for the garbage collector and for buffers.
const defaultMemoryFraction = "0.4"

// Revision is one version of a job. Operators of other releases read it: add fields, but never rename one.
type Revision struct {
	// ID is unique among all revisions that ever used the job's folder.
	ID string `json:"id"`
	// Generation is the job's when the revision was made.
	Generation int64 `json:"generation"`
	// Digest stands for the user's spec, without what needs no restart and without spec.restore.
	Digest string `json:"digest"`
	// Spec has the operator's defaults filled in.
	Spec v1alpha1.StreamJobSpec `json:"spec"`
	// Config is what workers get. It names a savepoint by its URL.
	Config jobconfig.Config       `json:"config"`
	Pod    corev1.PodTemplateSpec `json:"pod"`
	// Prints says that spec.sql writes to standard output.
	Prints bool `json:"prints,omitempty"`
}

// New checks a job's spec and freezes it. An error is the user's to fix, and names the field.
func New(job *v1alpha1.StreamJob, defaults jobspec.Defaults, stockImage string) (*Revision, error) {
	spec, err := defaults.Apply(new(restartable(&job.Spec)))
	if err != nil {
		return nil, err
	}
	spec.Restore, spec.Checkpoint.DeletionPolicy = job.Spec.Restore, ""
	if spec.State.Memory == (v1alpha1.StateMemory{}) && !spec.Worker.Resources.Limits.Memory().IsZero() {
		spec.State.Memory.Fraction = defaultMemoryFraction
	}
	resolved := &v1alpha1.StreamJob{ObjectMeta: job.ObjectMeta, Spec: *spec}
	r := &Revision{Generation: job.Generation, Spec: *spec}
	r.Config, err = jobspec.Config(resolved)
	if err != nil {
		return nil, err
	}
	if spec.Pipeline != nil {
		if err := pipeline.Validate(spec.Pipeline, spec.Variables...); err != nil {
			return nil, err
		}
	}
	if spec.SQL != "" {
		r.Prints, err = pipeline.ValidateScript(spec.SQL, spec.Variables...)
		if err != nil {
			return nil, err
		}
	}
	r.Pod, err = podspec.Worker(resolved, r.Config.State, stockImage)
	if err != nil {
		return nil, err
	}
	template, templateErr := digest(job.UID, r.Pod)
	r.Pod.Labels[podspec.TemplateLabel] = template
	r.Digest, err = Digest(job)
	r.ID = fmt.Sprintf("%d-%s", job.Generation, r.Digest)
	r.Config.Revision = r.ID
	return r, errors.Join(templateErr, err)
}

// Digest returns what [Revision.Digest] is for a job's spec.
func Digest(job *v1alpha1.StreamJob) (string, error) {
	// Encoding drops empty lists, and a second time the sections that held nothing else.
	plain, err := jobspec.Defaults{}.Apply(new(restartable(&job.Spec)))
	if err != nil {
		return "", err
	}
	return digest(job.UID, plain)
}

// restartable returns the part of a spec that workers must restart for.
func restartable(spec *v1alpha1.StreamJobSpec) v1alpha1.StreamJobSpec {
	checkpoints := spec.Checkpoint
	checkpoints.DeletionPolicy = ""
	return v1alpha1.StreamJobSpec{
		MaxParallelism: spec.MaxParallelism,
		Variables:      spec.Variables,
		SQL:            spec.SQL,
		Pipeline:       spec.Pipeline,
		Image:          spec.Image,
		Args:           spec.Args,
		State:          spec.State,
		Checkpoint:     checkpoints,
		Worker:         spec.Worker,
	}
}

// digest includes the job's uid, so that a re-created job collides with nothing that the old one left.
func digest(job types.UID, value any) (string, error) {
	text, err := json.Marshal(value)
	sum := sha256.Sum256(append([]byte(job), text...))
	return hex.EncodeToString(sum[:5]), err
}

// WithoutSavepoint returns a revision that runs only if the job's own state makes the Savepoint in its spec needless.
func (r *Revision) WithoutSavepoint() *Revision {
	own := *r
	own.ID += "-own"
	own.Config.Revision, own.Config.Restore.URL = own.ID, checkpoint.MissingSavepoint
	return &own
}

// LacksSavepoint reports whether the revision came from [Revision.WithoutSavepoint].
func (r *Revision) LacksSavepoint() bool { return r.Config.Restore.URL == checkpoint.MissingSavepoint }

// Template is equal for revisions that can run on the same pods.
func (r *Revision) Template() string { return r.Pod.Labels[podspec.TemplateLabel] }

// Durable reports whether the revision's checkpoints outlive its pods.
func (r *Revision) Durable() bool {
	return r.Config.Checkpoint.URL != "" && !strings.HasPrefix(r.Config.Checkpoint.URL, "memory://")
}

// MaxWorkers is the most pods that the revision can run on.
func (r *Revision) MaxWorkers() int {
	if strings.HasPrefix(r.Config.Checkpoint.URL, "memory://") {
		return 1
	}
	return r.Config.MaxParallelism / r.Config.Slots
}

// SameRestore reports whether the revision was made with exactly these restore settings.
func (r *Revision) SameRestore(restore v1alpha1.RestoreSpec) bool {
	return equality.Semantic.DeepEqual(r.Spec.Restore, restore)
}

//go:build linux

package operator

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func object(s *kubetest.Space, kind, name, spec string) *unstructured.Unstructured {
	s.T.Helper()
	object := &unstructured.Unstructured{}
	manifest := fmt.Sprintf("{apiVersion: weirstream.io/v1alpha1, kind: %s, metadata: {namespace: %s, name: %s}, spec: {%s}}", kind, s.Namespace, name, spec)
	s.Must(yaml.Unmarshal([]byte(manifest), object))
	return object
}

// createPipeline creates a job from the inside of its spec.pipeline, in YAML's flow style.
func createPipeline(job kubetest.Job, pods int32, pipeline string) {
	job.T.Helper()
	spec := kubetest.Spec{Parallelism: pods, Checkpoint: job.Checkpointing()}
	job.Must(yaml.UnmarshalStrict([]byte("{"+pipeline+"}"), &spec.Pipeline))
	job.Create(&v1alpha1.StreamJob{ObjectMeta: metav1.ObjectMeta{Name: job.Name}, Spec: spec})
}

func wantRefusal(t *testing.T, what string, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("%s: got %v, want %q", what, err, words)
	}
}

func TestTheAPIServerRefusesMistakes(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	const pipeline = "pipeline: {sources: [{name: a, generator: {}}], sinks: [{name: b, stdout: {}}]}"
	for spec, words := range map[string]string{
		``:                                  "exactly one of pipeline and image",
		`image: a, ` + pipeline:             "exactly one of pipeline and image",
		`args: [a], ` + pipeline:            "args needs image",
		`image: a, paralelism: 2`:           `unknown field "spec.paralelism"`,
		`image: a, parallelism: 0`:          "spec.parallelism",
		`image: a, parallelism: 721`:        "may not exceed maxParallelism",
		`image: a, state: {backend: Rocks}`: `"Pebble", "Heap"`,
		`image: a, maxParallelism: 4, parallelism: 3, worker: {slots: 2}`:           "may not exceed maxParallelism",
		`image: a, maxParallelism: 4, autoscale: {max: 5}`:                          "may not exceed maxParallelism",
		`image: a, autoscale: {min: 3, max: 2}`:                                     "min may not exceed max",
		`image: a, state: {memory: {size: 1Gi, fraction: "0.4"}}`:                   "not both",
		`image: a, state: {memory: {fraction: "1.5"}}`:                              "between 0 and 1",
		`image: a, state: {memory: {size: "1e1.5"}}`:                                "spec.state.memory.size",
		`image: a, worker: {resources: {limits: {cpu: "1e-999999999"}}}`:            "spec.worker.resources.limits.cpu",
		`image: a, restart: {limit: 99999999999}`:                                   "spec.restart.limit",
		`image: a, checkpoint: {interval: often}`:                                   "spec.checkpoint.interval",
		`image: a, checkpoint: {storage: {url: "ftp://bucket"}}`:                    "must be s3://",
		`image: a, checkpoint: {storage: {endpoint: "http://user:pass@host:9000"}}`: "no credentials",
		`image: a, restore: {empty: true, url: "s3://a/b"}`:                         "at most one",
		`image: a, restore: {empty: true, required: true}`:                          "contradict",
	} {
		wantRefusal(t, spec, s.Client.Create(t.Context(), object(s, "StreamJob", "a", spec), client.FieldValidation("Strict")), words)
	}
	wantRefusal(t, "a long name", s.Client.Create(t.Context(), object(s, "StreamJob", strings.Repeat("n", 64), "image: a")), "at most 63")

	s.Create(object(s, "StreamJob", "a", pipeline+", maxParallelism: 8, state: {memory: {size: '1e9'}}, autoscale: {max: 2, targetUtilization: 70}"))
	s.Create(object(s, "Savepoint", "a", "jobRef: {name: a}"))
	for _, edit := range []struct{ resource, patch, words string }{
		{"streamjob/a", `{"spec": {"maxParallelism": 16}}`, "maxParallelism cannot change"},
		{"savepoint/a", `{"spec": {"jobRef": {"name": "b"}}}`, "jobRef cannot change"},
		{"savepoint/a", `{"spec": {"url": "s3://a/b"}}`, "url cannot change"},
	} {
		_, err := s.TryKubectl("", "patch", edit.resource, "--type=merge", "--patch", edit.patch)
		wantRefusal(t, edit.patch, err, edit.words)
	}
	_, err := s.TryKubectl("", "scale", "streamjob/a", "--replicas=9")
	wantRefusal(t, "scaling past the key groups", err, "may not exceed maxParallelism")

	// No operator has seen these, and GitOps must not take them for done.
	s.WantKstatus("StreamJob", "a", kstatus.InProgressStatus)
	s.WantKstatus("Savepoint", "a", kstatus.InProgressStatus)
	apply := []string{"apply", "--dry-run=server"}
	s.Must(filepath.WalkDir("../../config/samples", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".yaml") && !strings.HasSuffix(path, ".test.yaml") {
			apply = append(apply, "--filename="+path)
		}
		return err
	}))
	s.Kubectl(apply...)
}

func TestTheOperatorCannotReachUsersSecrets(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	cluster, err := kubetest.Connect(plane.operator, s.Storage, s.Bucket)
	s.Must(err)
	operator, secret := cluster.Client, s.Credentials("s3", "other")
	for verb, err := range map[string]error{
		"get":    operator.Get(t.Context(), client.ObjectKeyFromObject(secret), secret),
		"list":   operator.List(t.Context(), &corev1.SecretList{}, client.InNamespace(s.Namespace)),
		"patch":  operator.Patch(t.Context(), secret, client.RawPatch(types.MergePatchType, []byte("{}"))),
		"delete": operator.Delete(t.Context(), secret),
	} {
		wantRefusal(t, verb, err, "cannot "+verb)
	}
	s.Await("the admission policy to refuse an overwrite", func() bool {
		err := operator.Update(t.Context(), secret.DeepCopy(), client.DryRunAll)
		return err != nil && strings.Contains(err.Error(), "only its own certificates")
	})
}

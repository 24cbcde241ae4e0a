package revision

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/podspec"
	"github.com/weirstream/weir/controllers/jobspec"
)

func freeze(t *testing.T, spec string, defaults jobspec.Defaults) (*Revision, error) {
	t.Helper()
	job := &v1alpha1.StreamJob{}
	if err := yaml.UnmarshalStrict([]byte("{metadata: {name: j, uid: u}, spec: {image: job, "+spec+"}}"), job); err != nil {
		t.Fatal(err)
	}
	return New(job, defaults, "stock")
}

func must(t *testing.T, spec string) *Revision {
	t.Helper()
	r, err := freeze(t, spec, jobspec.Defaults{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// A release that changed this digest would restart every job of every user.
func TestDigestIsStable(t *testing.T) {
	r := must(t, `args: [a], maxParallelism: 720, state: {memory: {size: 1Gi}}, checkpoint: {storage: {url: "s3://b"}}, worker: {env: [{name: A, value: b}]}`)
	if want := "7074e73008"; r.Digest != want {
		t.Errorf("the digest is %s, want %s", r.Digest, want)
	}
}

func TestWhatAChangeCosts(t *testing.T) {
	base := must(t, "")
	for spec, want := range map[string]string{
		"parallelism: 3":                           "nothing",
		"suspend: true":                            "nothing",
		"autoscale: {max: 3}":                      "nothing",
		"restart: {limit: 3}":                      "nothing",
		"upgrade: {savepoint: true}":               "nothing",
		"savepoints: {schedule: '@daily'}":         "nothing",
		"checkpoint: {deletionPolicy: Delete}":     "nothing",
		"state: {}, worker: {env: []}":             "nothing",
		"checkpoint: {interval: 1s}":               "an attempt",
		"state: {backend: Heap}":                   "an attempt",
		"worker: {slots: 2}":                       "an attempt",
		"args: [-v]":                               "pods",
		"state: {memory: {size: 1Gi}}":             "pods",
		"worker: {resources: {limits: {cpu: 1}}}":  "pods",
		"checkpoint: {storage: {region: eu-west}}": "pods",
	} {
		changed, got := must(t, spec), "nothing"
		if changed.Template() != base.Template() {
			got = "pods"
		} else if changed.Digest != base.Digest {
			got = "an attempt"
		}
		if got != want {
			t.Errorf("%s costs %s, want %s", spec, got, want)
		}
	}
	withDefaults, err := freeze(t, "", jobspec.Defaults{State: v1alpha1.StateSpec{Backend: "Heap"}})
	if err != nil || withDefaults.Digest != base.Digest || withDefaults.Config.State.Backend != "Heap" {
		t.Errorf("with other defaults the revision is %+v, %v", withDefaults, err)
	}
}

func TestPodMistakes(t *testing.T) {
	for spec, want := range map[string]string{
		`state: {memory: {fraction: "0.5"}}`:                                         "no memory limit",
		`state: {memory: {size: 1Gi}}, worker: {resources: {limits: {memory: 1Gi}}}`: "leaves no room",
		`worker: {localStorage: {storageClassName: ssd}}`:                            "needs a size",
		`worker: {podTemplate: {spec: {nodeSelecter: {a: b}}}}`:                      `spec.worker.podTemplate: `,
		`worker: {podTemplate: {spec: {containers: [{image: nameless}]}}}`:           `spec.worker.podTemplate: `,
		`worker: {podTemplate: {spec: {containers: null}}}`:                          `removes the container "worker"`,
	} {
		if _, err := freeze(t, spec, jobspec.Defaults{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
}

func TestPods(t *testing.T) {
	r := must(t, `
checkpoint: {storage: {url: "s3://b", region: "$(AWS_SECRET_ACCESS_KEY)", caConfigMapRef: {name: ca, key: roots.pem}}},
worker: {serviceAccountName: streams, resources: {limits: {memory: 1Gi}}, localStorage: {size: 4Gi, storageClassName: ssd},
  podTemplate: {metadata: {labels: {team: a, weirstream.io/job: other}}, spec: {containers: [{name: sidecar, image: proxy}, {name: worker, imagePullPolicy: Always}]}}}`)
	task, err := podspec.Task(&r.Spec, "stock", "delete", "s3://b/$(AWS_SECRET_ACCESS_KEY)")
	if err != nil {
		t.Fatal(err)
	}
	text := func(pod corev1.PodTemplateSpec) string {
		out, err := yaml.Marshal(pod)
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	both := []string{"serviceAccountName: streams", "automountServiceAccountToken: false", "team: a", "imagePullPolicy: Always",
		"AWS_CA_BUNDLE", "key: roots.pem", "value: $$(AWS_SECRET_ACCESS_KEY)"}
	workerOnly := []string{"weirstream.io/job: j", "image: proxy", "image: job", "storage: 5Gi", "weir-tls-u", "resource: limits.memory"}
	for _, want := range slices.Concat(both, workerOnly) {
		if !strings.Contains(text(r.Pod), want) || strings.Contains(text(task), want) != slices.Contains(both, want) {
			t.Errorf("%q is misplaced in\n%s\nor\n%s", want, text(r.Pod), text(task))
		}
	}
	if args := task.Spec.Containers[0].Args; args[2] != "s3://b/$$(AWS_SECRET_ACCESS_KEY)" {
		t.Errorf("the kubelet would put a credential into %q", args)
	}
	if r.Pod.Spec.Containers[0].Name != "worker" || r.Config.State.MemoryFraction != 0.4 {
		t.Errorf("the first container is %s, and the memory fraction %v", r.Pod.Spec.Containers[0].Name, r.Config.State.MemoryFraction)
	}
}

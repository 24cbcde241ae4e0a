//go:build linux

package operator

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func TestWorkersReadVariablesAndShowNoSecret(t *testing.T) {
	const token = "s3cr3t-t0ken"
	r := newRig(t)
	r.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{"delay": "1m"}})
	r.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "vault"}, StringData: map[string]string{"token": token}})
	create := func(name, value string) kubetest.Job {
		job := r.Job(name)
		spec := kubetest.Spec{Checkpoint: job.Checkpointing()}
		r.Must(yaml.UnmarshalStrict([]byte(`
variables:
  - {name: out, value: "`+job.Output()+`"}
  - {name: delay, valueFrom: {configMapKeyRef: {name: settings, key: delay}}}
  - {name: token, valueFrom: {secretKeyRef: {name: vault, key: token}}}
pipeline:
  sources: [{name: in, generator: {count: 1}, eventTime: {field: time, maxDelay: "${delay}"}}]
  steps: [{name: use, map: {set: {size: '`+value+`', delay: '"${delay}"'}, keep: [size, delay]}}]
  sinks: [{name: out, file: {path: "${out}"}}]`), &spec))
		r.Create(&v1alpha1.StreamJob{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec})
		return job
	}
	good, failing := create("good", `len("${token}")`), create("failing", `int("${token}" + string(index))`)

	good.Ready(v1alpha1.JobFinished)
	if got, want := good.Lines(good.PartNames()...), []string{`{"size":12,"delay":"1m"}` + "\n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	failing.Says(v1alpha1.ConditionReady, "StepFailed", `"${token}0"`)
	if all := r.Kubectl("get", "streamjobs,events,pods,controllerrevisions", "-o", "yaml"); strings.Contains(all, token) {
		t.Errorf("the Secret shows in:\n%s", all)
	}
}

//go:build e2e

package e2e

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func TestDeletionPolicy(t *testing.T) {
	t.Parallel()
	s := cluster.Space(t)
	deleting := func(spec *kubetest.Spec) { spec.Checkpoint.DeletionPolicy = v1alpha1.DeletionPolicyDelete }
	kept, background, foreground := s.Tally("kept"), s.Tally("background", deleting), s.Tally("foreground", deleting)
	folders := map[kubetest.Job]string{}
	for _, job := range []kubetest.Job{kept, background, foreground} {
		folders[job] = job.Running().Location
	}
	background.Writes("v1")
	background.Save("saved", v1alpha1.DeletionPolicyRetain)
	saved := s.Savepoint("saved", v1alpha1.SavepointCompleted)

	s.Kubectl("delete", "streamjob/foreground", "--cascade=foreground", "--wait=false")
	s.Kubectl("delete", "streamjobs", "kept", "background", "--timeout=3m")
	s.Await("the last job to go", func() bool { return !s.Find("foreground", &v1alpha1.StreamJob{}) })
	for job, folder := range folders {
		if left := s.List(folder); (len(left) > 0) != (job == kept) {
			t.Errorf("the folder of %s holds %v", job.Name, left)
		}
	}
	s.WantInBucket(saved)
	if len(background.Rows()) == 0 {
		t.Error("the job's output is gone")
	}
}

func TestTheKubeletBringsARotatedSecret(t *testing.T) {
	t.Parallel()
	s := cluster.Space(t)
	vault := func(token string) *corev1.Secret {
		return &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "vault"}, StringData: map[string]string{"token": token},
		}
	}
	s.Create(vault("first"))
	job := s.Job("signed")
	s.Apply(`
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: signed}
spec:
  variables: [{name: token, valueFrom: {secretKeyRef: {name: vault, key: token}}}]
  pipeline:
    sources: [{name: in, generator: {}, rateLimit: 1}]
    steps: [{name: sign, map: {set: {token: '"${token}"'}, keep: [token]}}]
    sinks: [{name: out, file: {path: "` + job.Output() + `"}}]
  checkpoint:
    interval: 2s
    storage: {url: "` + s.Root + `/checkpoints", endpoint: "` + s.Storage.Endpoint + `", credentialsSecretRef: {name: s3}}`)
	job.Running()
	processes := job.Processes()

	s.Must(s.Client.Update(t.Context(), vault("second")))
	// Any change of the pod makes its kubelet look at once, rather than within a minute or two.
	s.Kubectl("label", "streamjob/signed", "rotated=yes")
	s.Await("a row with the new token", func() bool {
		return slices.Contains(job.Lines(job.PartNames()...), `{"token":"second"}`+"\n")
	})
	if status, now := job.Running(), job.Processes(); status.Restarts != 0 || !slices.Equal(now, processes) {
		t.Errorf("after %d restarts the workers went from %v to %v", status.Restarts, processes, now)
	}
}

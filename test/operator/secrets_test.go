//go:build linux

package operator

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

// gatekeeper stands before MinIO, whose first key cannot be revoked.
type gatekeeper struct {
	url       string
	revoked   atomic.Bool
	firstUsed atomic.Int64 // Unix time
}

func startGatekeeper(s *kubetest.Space) *gatekeeper {
	minio, err := url.Parse(s.Storage.Endpoint)
	s.Must(err)
	g, proxy := &gatekeeper{}, httputil.NewSingleHostReverseProxy(minio)
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if strings.Contains(request.Header.Get("Authorization"), "Credential="+s.Storage.AccessKeyID+"/") {
			g.firstUsed.Store(time.Now().Unix())
			if g.revoked.Load() {
				response.WriteHeader(http.StatusForbidden)
				return
			}
		}
		proxy.ServeHTTP(response, request)
	}))
	s.T.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func TestStorageCredentialsRotateUnderARunningJob(t *testing.T) {
	r := newRig(t)
	r.node.syncSecrets()
	keeper := startGatekeeper(r.Space)
	job := r.Tally("tally", kubetest.Pods(2), func(spec *kubetest.Spec) { spec.Checkpoint.Storage.Endpoint = keeper.url })
	was, processes := job.Running(), job.Processes()

	issuer, err := credentials.NewSTSAssumeRole(r.Storage.Endpoint, credentials.STSAssumeRoleOptions{
		AccessKey: r.Storage.AccessKeyID, SecretKey: r.Storage.SecretAccessKey,
	})
	r.Must(err)
	keys, err := issuer.GetWithContext(nil)
	r.Must(err)
	rotated := r.Credentials("s3", keys.SecretAccessKey+"\n")
	rotated.StringData["AWS_ACCESS_KEY_ID"], rotated.StringData["AWS_SESSION_TOKEN"] = keys.AccessKeyID, keys.SessionToken
	r.Must(r.Client.Update(t.Context(), rotated))
	r.Await("the first key to fall out of use", func() bool {
		last := keeper.firstUsed.Load()
		job.Writes("v1")
		job.Writes("v1")
		return keeper.firstUsed.Load() == last
	})

	keeper.revoked.Store(true)
	wantNoRestart(job, was)
	if now := job.Processes(); !slices.Equal(now, processes) {
		t.Errorf("the workers went from %v to %v", processes, now)
	}
	job.StopAndCheck()
}

func TestAPipelineTakesUpARotatedSecret(t *testing.T) {
	r := newRig(t)
	r.node.syncSecrets()
	vault := func(token string) *corev1.Secret {
		return &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "vault"}, StringData: map[string]string{"token": token},
		}
	}
	r.Create(vault("first"))
	job := r.Job("signed")
	spec := kubetest.Spec{Parallelism: 2, Checkpoint: r.Checkpointing()}
	r.Must(yaml.UnmarshalStrict([]byte(`
variables: [{name: token, valueFrom: {secretKeyRef: {name: vault, key: token}}}]
pipeline:
  sources: [{name: in, generator: {}, rateLimit: 20}]
  steps: [{name: sign, map: {set: {token: '"${token}"'}, keep: [index, token]}}]
  sinks: [{name: out, file: {path: "`+job.Output()+`"}}]`), &spec))
	r.Create(&v1alpha1.StreamJob{ObjectMeta: metav1.ObjectMeta{Name: job.Name}, Spec: spec})
	awaitToken := func(token string) {
		r.Await("rows with the token "+token, func() bool {
			return strings.Contains(strings.Join(job.Lines(job.PartNames()...), ""), token)
		})
	}
	awaitToken("first")
	processes := job.Processes()

	r.Must(r.Client.Update(t.Context(), vault("second")))
	awaitToken("second")
	if status, now := job.Running(), job.Processes(); status.Restarts != 0 || !slices.Equal(now, processes) {
		t.Errorf("after %d restarts the workers went from %v to %v", status.Restarts, processes, now)
	}
	seen := map[int]bool{}
	for _, line := range job.Lines(job.PartNames()...) {
		var row struct{ Index int }
		r.Must(json.Unmarshal([]byte(line), &row))
		if seen[row.Index] {
			t.Fatalf("record %d was written twice", row.Index)
		}
		seen[row.Index] = true
	}
}

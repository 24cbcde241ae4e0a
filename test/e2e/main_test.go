//go:build e2e

// Package e2e tests Weir on a real cluster where config/default is installed and the images of hack/e2e.sh are present.
// It needs KUBECONFIG, and S3_ENDPOINT, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY for a store that the pods reach too.
package e2e

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/test/internal/kubetest"
)

var cluster *kubetest.Cluster

func TestMain(m *testing.M) {
	if err := connect(); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func connect() error {
	for _, name := range []string{"KUBECONFIG", "S3_ENDPOINT", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"} {
		if os.Getenv(name) == "" {
			return fmt.Errorf("%s is not set; `make e2e` starts a cluster and sets it", name)
		}
	}
	storage := objstore.Config{
		Endpoint: os.Getenv("S3_ENDPOINT"), Region: cmp.Or(os.Getenv("AWS_REGION"), "us-east-1"),
		AccessKeyID: os.Getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY"),
	}
	endpoint, err := url.Parse(storage.Endpoint)
	if err != nil {
		return err
	}
	s3, err := minio.New(endpoint.Host, &minio.Options{
		Creds: credentials.NewStaticV4(storage.AccessKeyID, storage.SecretAccessKey, ""), Secure: endpoint.Scheme == "https", Region: storage.Region,
	})
	if err != nil {
		return err
	}
	bucket := "weir-e2e-" + strings.ToLower(rand.Text()[:8])
	if err := s3.MakeBucket(context.Background(), bucket, minio.MakeBucketOptions{}); err != nil {
		return err
	}
	cluster, err = kubetest.Connect(os.Getenv("KUBECONFIG"), storage, "s3://"+bucket)
	return err
}

// pipelineJob is the manifest of a job that counts edits per channel and hour, as a user would write it.
type pipelineJob struct {
	name, input, filter, source, spec string
	pods                              int
	storage, secret                   string
}

func (p pipelineJob) manifest(s *kubetest.Space) string {
	return fmt.Sprintf(`
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata:
  name: %s
spec:
  parallelism: %d
  pipeline:
    sources:
      - name: wiki
        file: {path: %q}
        eventTime: {field: time, maxDelay: 10m}
        %s
    steps:
      - name: humans
        filter: %q
      - name: hourly
        aggregate:
          key: [channel]
          window: {tumbling: 1h}
          fields:
            edits: count()
            added: sum(added)
    sinks:
      - name: out
        file: {path: %q}
  state:
    backend: Pebble
    memory: {size: 256Mi}
  checkpoint:
    interval: 1s
    retain: 3
    storage:
      url: %s
      endpoint: %s
      credentialsSecretRef: {name: %s}
  %s
`, p.name, max(p.pods, 1), cmp.Or(p.input, s.Root+"/edits/"), p.source, cmp.Or(p.filter, "!isRobot"), s.Job(p.name).Output(),
		cmp.Or(p.storage, s.Root+"/checkpoints"), s.Storage.Endpoint, cmp.Or(p.secret, "s3"), p.spec)
}

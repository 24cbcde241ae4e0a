package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/weirstream/weir/internal/objstore"
)

const (
	minioUser     = "weir-test"
	minioPassword = "weir-test-secret"
	minioRegion   = "us-east-1"
	// minioScript runs the server "$1" on the address "$2" until its input ends, and removes the folder "$0".
	minioScript = `"$1" server "$0/data" --address "$2" --certs-dir "$0/certs" >"$0/log" 2>&1 &
read -r _; kill -9 $!; wait; rm -rf "$0"`
)

// A Bucket is an empty bucket, container or folder of a server on loopback.
type Bucket struct {
	Config objstore.Config
	// URL has a form such as s3://bucket.
	URL string

	nameNode string
}

// Env returns the variables that lead a child process to the bucket's server. They override
// all that [objstore.FromEnv] reads for its kind.
func (b Bucket) Env() []string {
	if objstore.KindOf(b.URL) != "s3" {
		return b.otherEnv()
	}
	return []string{
		"AWS_ENDPOINT_URL=" + b.Config.Endpoint,
		"AWS_ENDPOINT_URL_S3=",
		"AWS_REGION=" + b.Config.Region,
		"AWS_ACCESS_KEY_ID=" + b.Config.AccessKeyID,
		"AWS_SECRET_ACCESS_KEY=" + b.Config.SecretAccessKey,
		"AWS_SESSION_TOKEN=",
		"AWS_PROFILE=",
		"AWS_CA_BUNDLE=",
		objstore.CAVariable + "=",
		"AWS_EC2_METADATA_DISABLED=true",
	}
}

// Setenv sets [Bucket.Env] in this process for the rest of the test.
func (b Bucket) Setenv(t testing.TB) {
	t.Helper()
	for _, variable := range b.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

var server struct {
	once    sync.Once
	client  *minio.Client
	err     error
	buckets atomic.Int64
}

// MinIO returns a new bucket. The first call starts the server.
func MinIO(t testing.TB) Bucket {
	t.Helper()
	return makeBucket(t, minio.MakeBucketOptions{})
}

// LockedMinIO returns a new bucket that keeps versions, and holds each under Object Lock for a day.
func LockedMinIO(t testing.TB) Bucket {
	t.Helper()
	b := makeBucket(t, minio.MakeBucketOptions{ObjectLocking: true})
	name := strings.TrimPrefix(b.URL, "s3://")
	Check(t, server.client.SetObjectLockConfig(t.Context(), name, new(minio.Governance), new(uint(1)), new(minio.Days)))
	return b
}

func makeBucket(t testing.TB, options minio.MakeBucketOptions) Bucket {
	t.Helper()
	binary := Binary(t, "minio")
	server.once.Do(func() { server.client, server.err = startMinIO(binary) })
	if server.err != nil {
		t.Fatalf("cannot start MinIO: %v", server.err)
	}
	name := newName()
	if err := server.client.MakeBucket(t.Context(), name, options); err != nil {
		t.Fatalf("cannot make a bucket: %v", err)
	}
	return Bucket{URL: "s3://" + name, Config: objstore.Config{
		Endpoint: server.client.EndpointURL().String(), Region: minioRegion,
		AccessKeyID: minioUser, SecretAccessKey: minioPassword,
	}}
}

func startMinIO(binary string) (*minio.Client, error) {
	dir, err := os.MkdirTemp("", "weir-minio-")
	if err != nil {
		return nil, err
	}
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("sh", "-c", minioScript, dir, binary, address)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "MINIO_UPDATE=off", "MINIO_BROWSER=off",
		"MINIO_ROOT_USER=" + minioUser, "MINIO_ROOT_PASSWORD=" + minioPassword,
	}
	if err := untilExit(cmd); err != nil {
		return nil, err
	}
	transport, err := minio.DefaultTransport(false)
	if err != nil {
		return nil, err
	}
	transport.DisableKeepAlives = true // an idle connection would look like a leak
	client, err := minio.New(address, &minio.Options{
		Creds: credentials.NewStaticV4(minioUser, minioPassword, ""), Region: minioRegion, Transport: transport,
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for ctx.Err() == nil {
		_, err = client.ListBuckets(ctx)
		if err == nil {
			return client, nil
		}
		time.Sleep(50 * time.Millisecond)
	}
	log, _ := os.ReadFile(filepath.Join(dir, "log")) // it only adds to the message
	return nil, fmt.Errorf("%w\n%s", err, log)
}

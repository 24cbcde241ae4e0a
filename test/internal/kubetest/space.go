// Package kubetest drives Weir through the Kubernetes API as a user would, for tests.
//
// Each test gets a [Space]: a namespace and a folder in storage of its own. Its methods
// fail the test rather than return errors, so call them from the test's goroutine.
package kubetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

// Patience is how long anything may take. It is only ever spent on a failure, so it can suit a very slow machine.
const Patience = 3 * time.Minute

// Cluster is an API server, and a bucket that its pods can reach.
type Cluster struct {
	Kubeconfig string
	Client     client.WithWatch
	Storage    objstore.Config
	// Bucket has the form s3://name.
	Bucket string
}

var silenceLog = sync.OnceFunc(func() { log.SetLogger(logr.Discard()) })

// Connect returns the cluster of a kubeconfig.
func Connect(kubeconfig string, storage objstore.Config, bucket string) (*Cluster, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	silenceLog()
	types := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(types), v1alpha1.AddToScheme(types)); err != nil {
		return nil, err
	}
	c, err := client.NewWithWatch(config, client.Options{Scheme: types})
	return &Cluster{Kubeconfig: kubeconfig, Client: c, Storage: storage, Bucket: bucket}, err
}

// Space is one test's part of a cluster. Its namespace enforces the `restricted`
// Pod Security level, and has the bucket's credentials in the Secret "s3".
type Space struct {
	*Cluster
	T         testing.TB
	Namespace string
	// Root is the test's folder in the bucket.
	Root string
}

// Space makes a namespace, which is described if the test fails and deleted either way.
func (c *Cluster) Space(t testing.TB) *Space {
	t.Helper()
	name := "test-" + strings.ToLower(rand.Text()[:8])
	s := &Space{Cluster: c, T: t, Namespace: name, Root: c.Bucket + "/" + name}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}}
	s.Must(c.Client.Create(t.Context(), namespace))
	t.Cleanup(func() {
		if t.Failed() {
			s.describe()
		}
		if err := c.Client.Delete(context.Background(), namespace); client.IgnoreNotFound(err) != nil {
			t.Error(err)
		}
	})
	s.Create(s.Credentials("s3", c.Storage.SecretAccessKey))
	return s
}

// Credentials returns a Secret with the bucket's user and a password.
func (s *Space) Credentials(name, password string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name},
		StringData: map[string]string{"AWS_ACCESS_KEY_ID": s.Storage.AccessKeyID, "AWS_SECRET_ACCESS_KEY": password},
	}
}

func (s *Space) describe() {
	for _, args := range [][]string{
		{"get", "streamjobs,savepoints,pods", "--output=wide"},
		{"get", "streamjobs", `--output=jsonpath={range .items[*]}{.metadata.name} {.status.ledger}{"\n"}{end}`},
		{"events"},
		{"logs", "--selector=app.kubernetes.io/managed-by=weir", "--prefix", "--tail=30", "--ignore-errors"},
	} {
		out, _ := s.TryKubectl("", args...) // whatever it printed is all the help there is
		s.T.Logf("kubectl %s\n%s", args[0], out)
	}
}

// Must fails the test if there is an error.
func (s *Space) Must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// Create creates an object in the namespace.
func (s *Space) Create(object client.Object) {
	s.T.Helper()
	object.SetNamespace(s.Namespace)
	s.Must(s.Client.Create(s.T.Context(), object))
}

// Find reads an object of the namespace, and reports whether it exists.
func (s *Space) Find(name string, object client.Object) bool {
	s.T.Helper()
	err := s.Client.Get(s.T.Context(), client.ObjectKey{Namespace: s.Namespace, Name: name}, object)
	s.Must(client.IgnoreNotFound(err))
	return err == nil
}

// TryKubectl runs kubectl in the namespace, unless args name another, and returns all that it printed.
func (s *Space) TryKubectl(input string, args ...string) (string, error) {
	command := exec.Command(testenv.Binary(s.T, "kubectl"), append([]string{"--kubeconfig", s.Kubeconfig, "--namespace", s.Namespace}, args...)...)
	command.Stdin = strings.NewReader(input)
	out, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return string(out), err
}

// Kubectl is like [Space.TryKubectl] for a command that must succeed.
func (s *Space) Kubectl(args ...string) string {
	s.T.Helper()
	out, err := s.TryKubectl("", args...)
	s.Must(err)
	return out
}

// Apply applies a manifest with kubectl.
func (s *Space) Apply(manifest string) {
	s.T.Helper()
	_, err := s.TryKubectl(manifest, "apply", "--filename=-")
	s.Must(err)
}

// Await polls until something holds.
func (s *Space) Await(what string, holds func() bool) {
	s.T.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.T.Fatalf("gave up waiting for %s", what)
		}
	}
}

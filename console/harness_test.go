package console_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/testenv"
)

// patience only ends a test that has already failed.
const patience = 2 * time.Minute

var apiServer struct {
	once sync.Once
	env  *envtest.Environment
	err  error
}

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	m.Run()
	if apiServer.env != nil {
		_ = apiServer.env.Stop() // the tests are over
	}
}

// cluster is a namespace of a real API server, in which the test plays the operator. The command
// reaches it through a front, which stands in for the pods that such a server lacks.
type cluster struct {
	*testing.T
	client.Client
	namespace, kubeconfig string

	mu        sync.Mutex
	intercept func(http.ResponseWriter, *http.Request) (answered bool)
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	t.Parallel()
	server, etcd, kubectl := testenv.Binary(t, "kube-apiserver"), testenv.Binary(t, "etcd"), testenv.Binary(t, "kubectl")
	apiServer.once.Do(func() {
		apiServer.env = &envtest.Environment{
			CRDDirectoryPaths: []string{"../config/crd"}, CRDInstallOptions: envtest.CRDInstallOptions{MaxTime: patience},
			ControlPlane:       envtest.ControlPlane{APIServer: &envtest.APIServer{Path: server}, Etcd: &envtest.Etcd{Path: etcd}, KubectlPath: kubectl},
			UseExistingCluster: new(false), ControlPlaneStartTimeout: patience,
		}
		_, err := apiServer.env.Start()
		apiServer.err = errors.Join(err, v1alpha1.AddToScheme(scheme.Scheme))
	})
	c := &cluster{T: t, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	c.must(apiServer.err)
	config := apiServer.env.Config
	var err error
	c.Client, err = client.New(config, client.Options{})
	c.must(err)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	c.must(c.Create(t.Context(), namespace))
	c.namespace = namespace.Name

	target, err := url.Parse(config.Host)
	c.must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.Transport, err = rest.TransportFor(config)
	c.must(err)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		intercept := c.intercept
		c.mu.Unlock()
		if intercept == nil || !intercept(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	c.must(clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "staging",
		Clusters: map[string]*clientcmdapi.Cluster{
			"front": {Server: front.URL}, "direct": {Server: config.Host, CertificateAuthorityData: config.CAData},
		},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{
			"viewer":  {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Impersonate: "viewer"},
			"expired": {Token: "no-longer-valid"},
		},
		Contexts: map[string]*clientcmdapi.Context{
			"staging": {Cluster: "front", Namespace: c.namespace},
			"viewer":  {Cluster: "direct", Namespace: c.namespace, AuthInfo: "viewer"},
			"expired": {Cluster: "direct", Namespace: c.namespace, AuthInfo: "expired"},
		},
	}, c.kubeconfig))
	return c
}

func (c *cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) setIntercept(intercept func(http.ResponseWriter, *http.Request) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.intercept = intercept
}

func (c *cluster) weir(args ...string) *process {
	c.Helper()
	return start(c.T, []string{"KUBECONFIG=" + c.kubeconfig}, weirBinary(c.T), args...)
}

func weirBinary(t *testing.T) string {
	t.Helper()
	return testenv.Build(t, "github.com/weirstream/weir/cmd/weir")
}

// process is a running command.
type process struct {
	t        *testing.T
	cmd      *exec.Cmd
	out, err transcript
}

type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// start runs a program with no environment but env, so that it finds no real cluster and no real credentials.
func start(t *testing.T, env []string, program string, args ...string) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	p := &process{t: t, cmd: exec.CommandContext(ctx, program, args...)}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = append(env, "HOME="+t.TempDir(), "TMPDIR="+t.TempDir()), &p.out, &p.err
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		_ = p.cmd.Wait() // it was killed, or has been waited for
	})
	return p
}

// succeeds returns the standard output.
func (p *process) succeeds() string {
	p.t.Helper()
	if err := p.cmd.Wait(); err != nil {
		p.t.Fatalf("%v: %v\n%s", p.cmd.Args[1:], err, &p.err)
	}
	return p.out.String()
}

// fails wants status 1, no result, and a last line that matches.
func (p *process) fails(pattern string) {
	p.t.Helper()
	_ = p.cmd.Wait() // the status is checked below
	if status := p.cmd.ProcessState.ExitCode(); status != 1 || p.out.String() != "" || !regexp.MustCompile(`(?m)^weir: .*`+pattern+`.*\n\z`).MatchString(p.err.String()) {
		p.t.Errorf("%v: got status %d, %q and %q; want a failure with %q", p.cmd.Args[1:], status, &p.out, &p.err, pattern)
	}
}

// says waits for a pattern on either stream, and returns what matched.
func (p *process) says(pattern string) (match string) {
	p.t.Helper()
	eventually(p.t, func() error {
		said := p.out.String() + p.err.String()
		if match = regexp.MustCompile(pattern).FindString(said); match == "" {
			return fmt.Errorf("%v said %q, and not %q", p.cmd.Args[1:], said, pattern)
		}
		return nil
	})
	return match
}

func (p *process) dashboardURL() string { return p.says(`http://127\.0\.0\.1:\d+/`) }

func (p *process) interrupt() *process {
	p.t.Helper()
	if err := p.cmd.Process.Signal(os.Interrupt); err != nil {
		p.t.Fatal(err)
	}
	return p
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// wantLines checks that each pattern matches a whole line, with any run of spaces taken as one.
func wantLines(t *testing.T, text string, patterns ...string) {
	t.Helper()
	squeezed := regexp.MustCompile(` +`).ReplaceAllString(text, " ")
	for _, pattern := range patterns {
		if !regexp.MustCompile(`(?m)^ ?` + pattern + ` ?$`).MatchString(squeezed) {
			t.Errorf("no line is %q in:\n%s", pattern, text)
		}
	}
	if strings.ContainsAny(text, "\x1b\r\u009b") {
		t.Errorf("a control character got through in %q", text)
	}
}

func get(t *testing.T, address string) (status int, body []byte) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, http.NoBody)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	body, err = io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, body
}

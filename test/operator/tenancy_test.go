//go:build linux

package operator

import (
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

// The tests with a platform are not parallel, because an elected operator looks after every namespace.

// platform is an operator that has a namespace of its own, and runs pods only where it is granted that.
type platform struct {
	*kubetest.Space
	user, kubeconfig, metrics string
}

func newPlatform(t *testing.T, clusterRoles ...string) *platform {
	home := newSpace(t)
	p := &platform{Space: home, user: home.Namespace, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), metrics: freeAddress(home)}
	user, err := plane.env.AddUser(envtest.User{Name: p.user}, nil)
	p.Must(err)
	kubeconfig, err := user.KubeConfig()
	p.Must(err)
	p.Must(os.WriteFile(p.kubeconfig, kubeconfig, 0o600))

	var role rbacv1.Role
	p.Must(p.Client.Get(t.Context(), client.ObjectKey{Namespace: "weir-system", Name: "weir-operator"}, &role))
	p.Create(&rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: role.Name}, Rules: role.Rules})
	p.Kubectl("create", "rolebinding", role.Name, "--role="+role.Name, "--user="+p.user)
	for _, name := range append(clusterRoles, "weir-cluster-identity") {
		p.Kubectl("create", "clusterrolebinding", name+"-"+p.user, "--clusterrole="+name, "--user="+p.user)
	}
	return p
}

// tenant returns a namespace with a node, in which the operator has rights.
func (p *platform) tenant() *kubetest.Space {
	s := newSpace(p.T)
	startNode(s, processes(p.T))
	p.grant(s)
	return s
}

func (p *platform) grant(s *kubetest.Space) {
	s.Kubectl("create", "rolebinding", "weir", "--clusterrole=weir-operator", "--user="+p.user)
}

func (p *platform) start(flags ...string) *exec.Cmd {
	own := []string{"--namespace=" + p.Namespace, "--leader-elect", "--metrics-address=" + p.metrics}
	return startUnboundOperator(p.Space, p.kubeconfig, append(own, flags...)...)
}

// stop ends an operator as Kubernetes does, so that it gives up its lease.
func stop(s *kubetest.Space, operator *exec.Cmd) {
	s.T.Helper()
	s.Must(operator.Process.Signal(syscall.SIGTERM))
	s.Must(operator.Wait())
}

func freeAddress(s *kubetest.Space) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Must(err)
	defer listener.Close()
	return listener.Addr().String()
}

// awaitPage waits until one of the operator's pages holds some words.
func awaitPage(s *kubetest.Space, address, path, words string) {
	s.T.Helper()
	s.Await(path+" to show "+words, func() bool {
		response, err := http.Get("http://" + address + path)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		return err == nil && strings.Contains(string(page), words)
	})
}

func (p *platform) awaitMetric(line string) {
	p.T.Helper()
	awaitPage(p.Space, p.metrics, "/metrics", "\n"+line+"\n")
}

func TestOneNamespaceNeverStopsAnother(t *testing.T) {
	p := newPlatform(t, "weir-caretaker")
	a, b := p.tenant(), p.tenant()
	both := "--watch-namespaces=" + a.Namespace + "," + b.Namespace
	operator := p.start(both)
	doomed := b.Tally("tally")
	doomed.Running()
	var folders []string
	for _, name := range []string{"first", "second"} {
		doomed.Save(name, v1alpha1.DeletionPolicyDelete)
		folders = append(folders, b.Savepoint(name, v1alpha1.SavepointCompleted).Status.Location)
	}

	// There is no namespace controller here. It may well take the RoleBinding first.
	stop(p.Space, operator)
	b.Kubectl("delete", "namespace", b.Namespace, "--wait=false")
	b.Kubectl("delete", "rolebinding/weir")
	b.Kubectl("delete", "savepoints", "--all", "--wait=false")
	p.start(both)

	a.Tally("tally").Running()
	p.awaitMetric("weir_operator_leader 1")
	p.awaitMetric(`weir_operator_namespace_served{job_namespace="` + a.Namespace + `"} 1`)
	p.awaitMetric(`weir_operator_namespace_served{job_namespace="` + b.Namespace + `"} 0`)
	doomed.Says(v1alpha1.ConditionReady, "Unserved", "lost its rights")

	b.Await("the Savepoints to go", func() bool { return len(b.Savepoints()) == 0 })
	p.awaitMetric("weir_operator_files_left_total 2")
	record := p.Kubectl("get", "configmaps", "--selector=weirstream.io/files-left="+b.Namespace, "--output=jsonpath={.items[*].data}")
	for _, folder := range folders {
		if !strings.Contains(record, folder) {
			t.Errorf("the record of files left lacks %s: %s", folder, record)
		}
	}
}

func TestFilesLeftOutlivesAServedNamespace(t *testing.T) {
	p := newPlatform(t)
	s := p.tenant()
	p.start("--watch-namespaces=" + s.Namespace)
	job := s.Tally("tally")
	job.Save("kept", v1alpha1.DeletionPolicyDelete)
	folder := s.Savepoint("kept", v1alpha1.SavepointCompleted).Status.Location

	s.Kubectl("delete", "namespace", s.Namespace, "--wait=false")
	s.Kubectl("delete", "savepoint/kept", "--timeout=3m")
	if record := p.Kubectl("get", "configmap/weir-files-left-"+s.Namespace, "--output=jsonpath={.data}"); !strings.Contains(record, folder) {
		t.Errorf("the record of files left lacks %s: %s", folder, record)
	}
}

func TestNamespacesJoinAndLeaveByLabel(t *testing.T) {
	p := newPlatform(t, "weir-caretaker", "weir-namespaces")
	s := newSpace(t)
	startNode(s, processes(t))
	label := func(change string) { s.Kubectl("label", "namespace", s.Namespace, change) }
	served := `weir_operator_namespace_served{job_namespace="` + s.Namespace + `"} `
	operator := p.start("--namespace-selector=platform=" + p.Namespace)
	job := s.Tally("tally")

	// The label may come before the rights.
	label("platform=" + p.Namespace)
	p.awaitMetric(served + "0")
	p.grant(s)
	was := job.Running()
	job.Save("kept", v1alpha1.DeletionPolicyDelete)
	folder := s.Savepoint("kept", v1alpha1.SavepointCompleted).Status.Location

	label("platform-")
	status := job.Says(v1alpha1.ConditionReady, "Unserved", "no longer serves")
	if status.Phase != v1alpha1.JobUnknown || meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionRunning) {
		t.Errorf("a job that nobody watches says %+v", status)
	}
	s.WantKstatus("StreamJob", "tally", kstatus.FailedStatus)
	job.Writes("v1")

	label("platform=" + p.Namespace)
	job.Running()
	job.Says(v1alpha1.ConditionCheckpointing, "Completed", "")
	wantNoRestart(job, was)

	retire := func() (string, error) {
		out, err := exec.Command(build(t, "cmd/weir"), "retire", "--kubeconfig="+plane.admin, "--namespace="+p.Namespace).CombinedOutput()
		return string(out), err
	}
	if out, err := retire(); err == nil || !strings.Contains(out, "lease") {
		t.Errorf("retiring an operator that runs gave %v: %s", err, out)
	}
	stop(p.Space, operator)
	if out, err := retire(); err != nil || !strings.Contains(out, folder) {
		t.Errorf("retiring gave %v: %s", err, out)
	}
	job.Says(v1alpha1.ConditionReady, "Unserved", "has been removed")
	s.Kubectl("delete", "savepoint/kept", "--timeout=1m")
}

func TestTheOperatorCannotChangeASpec(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	job := object(s, "StreamJob", "a", "image: a")
	s.Create(job)
	operator, err := kubetest.Connect(plane.operator, s.Storage, s.Bucket)
	s.Must(err)
	patch := func(change string) error {
		return operator.Client.Patch(t.Context(), job.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(change)), client.DryRunAll)
	}
	s.Await("the admission policy to refuse a new image", func() bool {
		err := patch(`{"spec": {"image": "b"}}`)
		return err != nil && strings.Contains(err.Error(), "may not change a spec")
	})
	s.Must(patch(`{"metadata": {"finalizers": ["weirstream.io/delete-files"]}}`))
}

//go:build linux

// Package operator tests the operator's binary against a real API server, with the roles of config/default,
// real MinIO and real workers. In place of a kubelet, each test runs its pods as processes on loopback addresses.
package operator

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/kubetest"
)

// stockImage is what the operator is told to run pipelines from. It may have a tag. Any other image stands for the tally program.
const stockImage = "weir"

// plane is the API server that all tests share.
var plane struct {
	once sync.Once
	err  error
	env  *envtest.Environment
	dir  string
	// admin and operator are kubeconfig files.
	admin, operator string
}

func TestMain(m *testing.M) {
	m.Run()
	if plane.env != nil {
		if err := errors.Join(plane.env.Stop(), os.RemoveAll(plane.dir)); err != nil {
			log.Print(err)
		}
	}
}

// tethered returns a script that runs a program and has it die with this process. By itself
// envtest leaves its programs running when a test binary panics, times out or is killed.
func tethered(t testing.TB, name string) string {
	script := filepath.Join(plane.dir, name)
	if err := errors.Join(
		os.Symlink(testenv.Binary(t, name), script+".real"),
		os.WriteFile(script, []byte("#!/bin/sh\n"+`exec setpriv --pdeathsig KILL "$0.real" "$@"`+"\n"), 0o700),
	); err != nil {
		t.Fatal(err)
	}
	return script
}

func startPlane(t testing.TB) (err error) {
	if plane.dir, err = os.MkdirTemp("", "weir-plane-"); err != nil {
		return err
	}
	env := &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: kubetest.Patience, ControlPlaneStopTimeout: kubetest.Patience}
	env.ControlPlane.GetAPIServer().Path = tethered(t, "kube-apiserver")
	env.ControlPlane.GetAPIServer().Configure().Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	env.ControlPlane.Etcd = &envtest.Etcd{Path: tethered(t, "etcd")}
	if _, err := env.Start(); err != nil {
		return err
	}
	plane.env = env
	user, err := env.AddUser(envtest.User{Name: "system:serviceaccount:weir-system:weir-operator"}, nil)
	if err != nil {
		return err
	}
	kubeconfig, err := user.KubeConfig()
	if err != nil {
		return err
	}
	plane.admin, plane.operator = filepath.Join(plane.dir, "admin"), filepath.Join(plane.dir, "operator")
	if err := errors.Join(os.WriteFile(plane.admin, env.KubeConfig, 0o600), os.WriteFile(plane.operator, kubeconfig, 0o600)); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"apply", "--server-side", "--kustomize=../../config/default"},
		// No pod stands behind its address. The webhook's test puts one in its place that leads to this machine.
		{"delete", "--namespace=weir-system", "service/weir-operator"},
		{"wait", "--for=condition=Established", "crd", "--all", "--timeout=3m"},
	} {
		if out, err := exec.Command(testenv.Binary(t, "kubectl"), append(args, "--kubeconfig", plane.admin)...).CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
	}
	return nil
}

// newSpace returns a namespace that no operator serves yet.
func newSpace(t testing.TB) *kubetest.Space {
	t.Helper()
	plane.once.Do(func() { plane.err = startPlane(t) })
	if plane.err != nil || plane.admin == "" {
		t.Fatalf("there is no API server: %v", plane.err)
	}
	bucket := testenv.MinIO(t)
	cluster, err := kubetest.Connect(plane.admin, bucket.Config, bucket.URL)
	if err != nil {
		t.Fatal(err)
	}
	return cluster.Space(t)
}

// rig is a namespace with an operator and a node of its own.
type rig struct {
	*kubetest.Space
	node     *node
	operator *exec.Cmd
}

func newRig(t *testing.T, flags ...string) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{Space: newSpace(t)}
	r.node = startNode(r.Space, processes(t))
	r.operator = startOperator(r.Space, plane.operator, flags...)
	return r
}

// restartOperator kills the operator and starts another.
func (r *rig) restartOperator(flags ...string) {
	kill(r.operator)
	r.operator = startOperator(r.Space, plane.operator, flags...)
}

// build compiles a command of this module as a release does.
func build(t testing.TB, command string) string {
	return testenv.Build(t, "github.com/weirstream/weir/"+command, "-ldflags=-s -w")
}

func startOperator(s *kubetest.Space, kubeconfig string, flags ...string) *exec.Cmd {
	s.T.Helper()
	return startUnboundOperator(s, kubeconfig, append([]string{"--watch-namespaces=" + s.Namespace}, flags...)...)
}

// startUnboundOperator leaves it to the flags which namespaces are served.
func startUnboundOperator(s *kubetest.Space, kubeconfig string, flags ...string) *exec.Cmd {
	s.T.Helper()
	operator := exec.Command(build(s.T, "cmd/weir"), append([]string{
		"operator", "--worker-image=" + stockImage, "--leader-elect=false", "--metrics-address=0", "--probe-address=0",
	}, flags...)...)
	var output bytes.Buffer
	operator.Env, operator.Stderr = []string{"KUBECONFIG=" + kubeconfig}, &output
	operator.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	s.Must(operator.Start())
	s.T.Cleanup(func() {
		if kill(operator); bytes.Contains(output.Bytes(), []byte(testenv.RaceReport)) {
			s.T.Error("the operator has a data race")
		}
		if s.T.Failed() {
			s.T.Logf("the operator logged:\n%s", &output)
		}
	})
	return operator
}

// kill ends a process, unless it has ended.
func kill(process *exec.Cmd) {
	_ = process.Process.Kill()
	_ = process.Wait()
}

//go:build linux

package operator

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/test/internal/kubetest"
)

// Each pod gets a loopback address of its own, so that all can use the workers' fixed ports.
var (
	network     = 16 + rand.IntN(200)
	lastAddress atomic.Int32
)

// container is one run of a pod's worker.
type container struct {
	image string
	args  []string
	env   map[string]string
	// signals carries those for the worker.
	signals chan os.Signal
	// started, unless nil, is told the worker's process ID.
	started func(pid int)
}

// containerRuntime runs a container until it ends, and returns its exit status.
type containerRuntime func(container) (int, error)

// processes runs containers as processes.
func processes(t testing.TB) containerRuntime {
	stock, tally := build(t, "cmd/weir-entrypoint"), build(t, "test/internal/tally")
	return func(c container) (int, error) {
		binary := tally
		if name, _, _ := strings.Cut(c.image, ":"); name == stockImage {
			binary = stock
		}
		process := exec.Command(binary, c.args...)
		for name, value := range c.env {
			process.Env = append(process.Env, name+"="+value)
		}
		process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		if err := process.Start(); err != nil {
			return 0, err
		}
		if c.started != nil {
			c.started(process.Process.Pid)
		}
		ended := make(chan struct{})
		go func() {
			_ = process.Wait() // the exit status says as much
			close(ended)
		}()
		for {
			select {
			case signal := <-c.signals:
				_ = process.Process.Signal(signal) // it may have ended just now
			case <-ended:
				return process.ProcessState.ExitCode(), nil
			}
		}
	}
}

// node does a kubelet's work for the pods of one namespace.
type node struct {
	*kubetest.Space
	run      containerRuntime
	dir      string
	mounting sync.Mutex

	mu   sync.Mutex
	pods map[types.UID]*nodePod
}

type nodePod struct {
	*corev1.Pod
	signals chan os.Signal
	deleted atomic.Bool
}

func startNode(s *kubetest.Space, run containerRuntime) *node {
	n := &node{Space: s, run: run, dir: s.T.TempDir(), pods: map[types.UID]*nodePod{}}
	ctx := s.T.Context()
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			n.report(ctx, n.follow(ctx, &running))
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		for _, pod := range n.pods {
			pod.deleted.Store(true)
			pod.signals <- syscall.SIGKILL
		}
	})
	s.T.Cleanup(running.Wait)
	return n
}

// report fails the test, unless the error only means that a pod was deleted before its node got to it.
func (n *node) report(ctx context.Context, err error) {
	if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
		n.T.Errorf("the node failed: %v", err)
	}
}

// follow starts and stops pods for as long as one watch lasts.
func (n *node) follow(ctx context.Context, running *sync.WaitGroup) error {
	watch, err := n.Client.Watch(ctx, &corev1.PodList{}, client.InNamespace(n.Namespace))
	if err != nil {
		return err
	}
	defer watch.Stop()
	for event := range watch.ResultChan() {
		seen, ok := event.Object.(*corev1.Pod)
		if !ok {
			return nil
		}
		n.mu.Lock()
		pod := n.pods[seen.UID]
		if pod == nil {
			pod = &nodePod{Pod: seen, signals: make(chan os.Signal, 8)}
			n.pods[seen.UID] = pod
			running.Go(func() { n.report(ctx, n.serve(ctx, pod)) })
		}
		n.mu.Unlock()
		if (seen.DeletionTimestamp != nil || event.Type == "DELETED") && !pod.deleted.Swap(true) {
			pod.signals <- syscall.SIGTERM
		}
	}
	return nil
}

// signal sends a signal to the worker in a pod.
func (n *node) signal(name string, signal os.Signal) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, pod := range n.pods {
		if pod.Name == name && !pod.deleted.Load() {
			pod.signals <- signal
		}
	}
}

// serve runs a pod's container again and again until the pod is deleted.
func (n *node) serve(ctx context.Context, pod *nodePod) error {
	// Before the binding, or a busy machine would make the node look lost.
	claimed := pod.DeepCopy()
	claimed.Status.StartTime = new(metav1.Now())
	if err := n.Client.Status().Patch(ctx, claimed, client.MergeFrom(pod.Pod)); err != nil {
		return err
	}
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: "node"}}
	if err := n.Client.SubResource("binding").Create(ctx, pod.DeepCopy(), binding); err != nil {
		return err
	}
	number := lastAddress.Add(1)
	address := fmt.Sprintf("127.%d.%d.%d", network, number/250, 1+number%250)
	status := corev1.ContainerStatus{Name: "worker", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}
	for ; !pod.deleted.Load(); status.RestartCount++ {
		env, err := n.mount(ctx, pod.Pod)
		if err != nil {
			return err
		}
		env[control.EnvListen], env[control.EnvHTTPListen] = fmt.Sprint(address, ":", control.Port), fmt.Sprint(address, ":", control.HTTPPort)
		running := pod.DeepCopy()
		running.Status = corev1.PodStatus{Phase: corev1.PodRunning, PodIP: address, ContainerStatuses: []corev1.ContainerStatus{status}}
		if err := n.Client.Status().Patch(ctx, running, client.MergeFrom(pod.Pod)); err != nil {
			return err
		}
		code, err := n.run(container{image: pod.Spec.Containers[0].Image, args: pod.Spec.Containers[0].Args, env: env, signals: pod.signals})
		if err != nil {
			return err
		}
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: int32(code)}
	}
	return n.Client.Delete(ctx, pod.Pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
}

// mount writes a pod's Secrets into a folder that stands for its root, and returns its environment.
func (n *node) mount(ctx context.Context, pod *corev1.Pod) (map[string]string, error) {
	n.mounting.Lock()
	defer n.mounting.Unlock()
	root, worker := filepath.Join(n.dir, string(pod.UID)), pod.Spec.Containers[0]
	read := func(name string) (map[string][]byte, error) {
		var secret corev1.Secret
		err := n.Client.Get(ctx, client.ObjectKey{Namespace: n.Namespace, Name: name}, &secret)
		return secret.Data, err
	}
	for i, volume := range pod.Spec.Volumes {
		dir := filepath.Join(root, worker.VolumeMounts[i].MountPath)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		var files map[string][]byte
		var err error
		if volume.Secret != nil {
			files, err = read(volume.Secret.SecretName)
		} else if volume.ConfigMap != nil {
			files, err = n.readConfigMap(ctx, volume.ConfigMap.Name)
		}
		for name, data := range files {
			aside := filepath.Join(root, "aside")
			err = errors.Join(err, os.WriteFile(aside, data, 0o600), os.Rename(aside, filepath.Join(dir, name)))
		}
		if err != nil {
			return nil, err
		}
	}
	env := map[string]string{"AWS_EC2_METADATA_DISABLED": "true"}
	for _, variable := range worker.Env {
		env[variable.Name] = variable.Value
		if strings.HasPrefix(variable.Value, "/") {
			env[variable.Name] = root + variable.Value
		} else if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
			data, err := read(from.SecretKeyRef.Name)
			if err != nil {
				return nil, err
			}
			env[variable.Name] = string(data[from.SecretKeyRef.Key])
		}
	}
	return env, nil
}

func (n *node) readConfigMap(ctx context.Context, name string) (map[string][]byte, error) {
	var configMap corev1.ConfigMap
	err := n.Client.Get(ctx, client.ObjectKey{Namespace: n.Namespace, Name: name}, &configMap)
	files := map[string][]byte{}
	for key, value := range configMap.Data {
		files[key] = []byte(value)
	}
	return files, err
}

// syncSecrets brings changed Secrets into the running pods until the test ends, as a kubelet does.
func (n *node) syncSecrets() {
	ctx := n.T.Context()
	var syncing sync.WaitGroup
	syncing.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Second) {
			n.mu.Lock()
			for _, pod := range n.pods {
				_, _ = n.mount(ctx, pod.Pod) // the next round makes up for a failure
			}
			n.mu.Unlock()
		}
	})
	n.T.Cleanup(syncing.Wait)
}

package console_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/testenv"
)

func TestStatusListsJobs(t *testing.T) {
	c := newCluster(t)
	empty := c.weir("status")
	if out := empty.succeeds(); out != "" {
		t.Errorf("with no jobs it printed %q", out)
	}
	empty.says(`There is no StreamJob in namespace "` + c.namespace)

	job := c.addRunningJob()
	c.addJob("fresh")
	wantLines(t, c.weir("status").succeeds(),
		"NAME PHASE READY PODS RESTARTS CHECKPOINT SIZE AGE MESSAGE",
		`edits Running True 2 1 \w+ ago 3.0 MiB \w+ Running on 2 pods.`,
		`fresh Pending False 0 0 - - \w+ Waiting for the operator.`)
	wantLines(t, c.weir("status", "-A", "-n", "default").succeeds(), "NAMESPACE NAME .*", c.namespace+" edits Running .*")
	if out := c.weir("status", "-n", "default").succeeds(); out != "" {
		t.Errorf("another namespace shows %q", out)
	}

	job.Spec.Parallelism = 4
	c.must(c.Update(t.Context(), job))
	wantLines(t, c.weir("status").succeeds(), "edits .* has not yet seen the latest edit.*")
}

func TestStatusDescribesAJob(t *testing.T) {
	c := newCluster(t)
	c.addRunningJob()
	c.addEvent(c.addJob("another"), "Foreign", "It is another job's.", 0)
	out := c.weir("status", "edits").succeeds()
	wantLines(t, out,
		"Phase: Running", `Pods: 2 \(edits-0, edits-1\)`, "Autoscaler: wants 3, between 1 and 8",
		`Last checkpoint: 42, \w+ ago; 4.0 MiB, with 0 B uploaded, in 120ms`,
		`Last rescale: from 1 to 2, \w+ ago; paused for 310 ms`,
		`Last failure: StepFailed, \w+ ago: `+spelled,
		`Checkpointing False CheckpointFailed \w+ `+spelled,
		"wiki Source 10,000 0 0 12,345 0 B 2026-01-01T00:00:00Z",
		spelled+" Step 10,000 .*",
		`nightly Completed 2.0 MiB \w+ s3://weir/savepoints/nightly`,
		`12\dm HotKey .*\n 3h\w* ScaledUp .*\n 4h\w* StepFailed `+spelled)
	if strings.Contains(strings.ToLower(out), "foreign") {
		t.Errorf("it shows what is another job's:\n%s", out)
	}

	c.setIntercept(nil) // the API server knows of no such pod
	wantLines(t, c.weir("status", "edits").succeeds(), `Last checkpoint: 40, .*`, `No live figures: pod edits-0 gave no figures: .*not found.`)
}

func TestStatusForPrograms(t *testing.T) {
	c := newCluster(t)
	c.addRunningJob()
	for format, kindLine := range map[string]string{"json": `"kind": "StreamJob",`, "yaml": "kind: StreamJob"} {
		var job v1alpha1.StreamJob
		out := c.weir("status", "edits", "-o", format).succeeds()
		wantLines(t, out, kindLine)
		c.must(yaml.UnmarshalStrict([]byte(out), &job))
		var list v1alpha1.StreamJobList
		c.must(yaml.UnmarshalStrict([]byte(c.weir("status", "-o", format).succeeds()), &list))
		if job.Status.LastFailure.Message != awkward || list.Kind != "StreamJobList" || len(list.Items) != 1 || list.Items[0].UID != job.UID {
			t.Errorf("-o %s gave %+v and %+v", format, job, list)
		}
	}
	wantLines(t, c.weir("status", "-n", "default", "-o", "json").succeeds(), `"items": \[\]`)
}

func TestStatusShowsWhatAViewerMaySee(t *testing.T) {
	c := newCluster(t)
	c.addRunningJob()
	c.weir("status", "--context", "viewer").fails(`User "viewer" cannot list resource "streamjobs"`)

	name := metav1.ObjectMeta{Namespace: c.namespace, Name: "viewer"}
	c.must(c.Create(t.Context(), &rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"weirstream.io"}, Resources: []string{"streamjobs"}, Verbs: []string{"get"}},
	}}))
	c.must(c.Create(t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "viewer"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "viewer"}},
	}))
	var viewer *process
	eventually(t, func() error { // the role takes a moment to count
		viewer = c.weir("status", "edits", "--context", "viewer")
		return viewer.cmd.Wait()
	})
	wantLines(t, viewer.out.String(), "Phase: Running", "No live figures: .* get pods/proxy .*", "No savepoints: .* forbidden.*", "No Events: .* forbidden.*")
	c.weir("savepoint", "edits", "--context", "viewer").fails(`cannot create the Savepoint: .* cannot create resource "savepoints"`)
}

func TestMistakesGetOneSentence(t *testing.T) {
	c := newCluster(t)
	c.addJob("edits")
	blank := filepath.Join(t.TempDir(), "blank")
	c.must(os.WriteFile(blank, nil, 0o600))
	for args, want := range map[string]string{
		"status nope":                     `has no StreamJob "nope"`,
		"status ../pods":                  `has no StreamJob "../pods"`,
		"status a b":                      "got 2 arguments",
		"status edits -A":                 "give -n in place of -A",
		"status -o xml":                   "use json or yaml",
		"status --context nope":           `cannot use the kubeconfig: context "nope" does not exist`,
		"status --context expired":        `does not accept the credentials of context "expired"`,
		"status --kubeconfig " + blank:    "no cluster is configured",
		"ui --kubeconfig " + blank + "-2": "cannot use the kubeconfig: .* no such file",
		"ui --port 70000":                 "cannot serve the dashboard on port 70000",
	} {
		c.weir(strings.Fields(args)...).fails(want)
	}

	c.setIntercept(func(_ http.ResponseWriter, r *http.Request) bool {
		r.URL.Path = strings.Replace(r.URL.Path, "weirstream.io", "absent.example", 1)
		return false
	})
	for _, args := range [][]string{{"status"}, {"status", "edits"}, {"savepoint", "edits"}, {"ui"}} {
		c.weir(args...).fails("has no Weir CRDs; install the operator")
	}

	c.setIntercept(func(w http.ResponseWriter, _ *http.Request) bool {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = conn.Write([]byte("this is no API server\n"))
			_ = conn.Close()
		}
		return true
	})
	c.weir("status").fails("cannot reach the cluster at http://127.0.0.1")
}

func TestPluginAndCompletion(t *testing.T) {
	c := newCluster(t)
	c.addJob("edits")
	c.addJob("payments")
	for typed, want := range map[string]string{
		"status e":                     "edits\n",
		"savepoint ":                   "edits\npayments\n",
		"savepoint edits ":             "",
		"savepoint -n default ":        "",
		"status --context expired ":    "",
		"status --context v":           "viewer\n",
		"status -n " + c.namespace:     c.namespace + "\n",
		"status -o ":                   "json\nyaml\n",
		"savepoint --deletion-policy ": "Retain\nDelete\n",
	} {
		completes(t, want+":4\n", func() string { return c.weir(strings.Split("__complete "+typed, " ")...).succeeds() }) // 4 means no files
	}

	bin := t.TempDir()
	for _, name := range []string{"kubectl-weir", "kubectl_complete-weir"} {
		c.must(os.Symlink(weirBinary(t), filepath.Join(bin, name)))
	}
	kubectl := func(args ...string) string {
		return start(t, []string{"KUBECONFIG=" + c.kubeconfig, "PATH=" + bin}, testenv.Binary(t, "kubectl"), args...).succeeds()
	}
	wantLines(t, kubectl("weir", "status", "-n", c.namespace), "payments Pending .*")
	wantLines(t, kubectl("weir", "status", "--help"), `kubectl weir status \[JOB\] \[flags\]`)
	completes(t, "payments\n", func() string { return kubectl("__complete", "weir", "status", "p") })
}

// completes asks until the answer starts with want, since completion gives up on a cluster that is slow.
func completes(t *testing.T, want string, ask func() string) {
	t.Helper()
	eventually(t, func() error {
		if got := ask(); !strings.HasPrefix(got, want) {
			return fmt.Errorf("the completions are %q, want %q", got, want)
		}
		return nil
	})
}

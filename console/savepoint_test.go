package console_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
)

// beginSavepoint starts the command, and returns once it waits for the Savepoint that it has made.
func (c *cluster) beginSavepoint(name string, flags ...string) (*process, *v1alpha1.Savepoint) {
	c.Helper()
	p := c.weir(append([]string{"savepoint", "edits", "--name", name}, flags...)...)
	p.says("Pending: Waiting for the operator")
	return p, c.savepoint(name)
}

func (c *cluster) savepoint(name string) *v1alpha1.Savepoint {
	c.Helper()
	var savepoint v1alpha1.Savepoint
	c.must(c.Get(c.Context(), client.ObjectKey{Namespace: c.namespace, Name: name}, &savepoint))
	return &savepoint
}

func TestSavepointWaitsAndPrintsTheLocation(t *testing.T) {
	c := newCluster(t)
	c.addJob("edits")
	p, savepoint := c.beginSavepoint("first", "--url", "s3://weir/mine", "--deletion-policy", "Delete")
	if want := (v1alpha1.SavepointSpec{JobRef: v1alpha1.LocalRef{Name: "edits"}, URL: "s3://weir/mine", DeletionPolicy: "Delete"}); savepoint.Spec != want {
		t.Errorf("the spec is %+v", savepoint.Spec)
	}
	c.advance(savepoint, v1alpha1.SavepointInProgress, awkward)
	p.says("InProgress: " + spelled)

	c.setIntercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	p.says("Trying again")
	c.advance(savepoint, v1alpha1.SavepointCompleted, "Done.")
	c.setIntercept(nil)
	if out := p.succeeds(); out != "s3://weir/savepoints/first\n" {
		t.Errorf("it printed %q", out)
	}
	wantLines(t, p.err.String(), `Completed after \S+: checkpoint 7, 2.0 MiB.`)
	if n := strings.Count(p.err.String(), "Pending"); n != 1 {
		t.Errorf("it said the same %d times", n)
	}

	p, savepoint = c.beginSavepoint("second", "-o", "json")
	c.advance(savepoint, v1alpha1.SavepointCompleted, "Done.")
	var printed v1alpha1.Savepoint
	c.must(json.Unmarshal([]byte(p.succeeds()), &printed))
	if printed.Kind != "Savepoint" || printed.Status.Phase != v1alpha1.SavepointCompleted || printed.Spec.DeletionPolicy != "Retain" {
		t.Errorf("it printed %+v", printed)
	}
}

func TestSavepointThatDoesNotCompleteIsAnError(t *testing.T) {
	c := newCluster(t)
	c.addJob("edits")
	p, savepoint := c.beginSavepoint("failed")
	c.advance(savepoint, v1alpha1.SavepointFailed, "the bucket is full")
	p.fails("failed: the bucket is full")

	p, savepoint = c.beginSavepoint("deleted")
	c.must(c.Delete(t.Context(), savepoint))
	p.fails("was deleted before it completed")

	p, _ = c.beginSavepoint("interrupted")
	p.interrupt().fails("stopped waiting; the Savepoint goes on")
	c.weir("savepoint", "edits", "--name", "slow", "--timeout", "300ms").fails("gave up waiting after 300ms; the Savepoint goes on")
	c.savepoint("interrupted")
	c.savepoint("slow")
}

func TestSavepointWithoutWaiting(t *testing.T) {
	c := newCluster(t)
	job := strings.Repeat("a", 57) + ".b"
	c.addJob(job)
	first, second := c.weir("savepoint", job, "--no-wait").succeeds(), c.weir("savepoint", job, "--no-wait").succeeds()
	if first == second || c.savepoint(strings.TrimSpace(first)).Spec.JobRef.Name != job {
		t.Errorf("it printed %q and %q", first, second)
	}
}

func TestRefusedSavepointLeavesNothing(t *testing.T) {
	c := newCluster(t)
	c.addJob("edits")
	c.weir("savepoint", "edits", "--name", "taken", "--no-wait").succeeds()
	for args, want := range map[string]string{
		"nope":                         `has no StreamJob "nope"`,
		"edits --name taken":           `already has a Savepoint "taken"`,
		"edits --name Not_Valid":       `metadata.name: Invalid value: "Not_Valid"`,
		"edits --url /tmp/here":        "spec.url: .* must be s3://bucket/folder",
		"edits --deletion-policy Keep": `spec.deletionPolicy: .* supported values: "Retain", "Delete"`,
		"edits --timeout -1s":          "--timeout cannot be negative",
	} {
		c.weir(strings.Fields("savepoint " + args)...).fails(want)
	}
	var all v1alpha1.SavepointList
	c.must(c.List(t.Context(), &all, client.InNamespace(c.namespace)))
	if len(all.Items) != 1 {
		t.Errorf("there are %d savepoints", len(all.Items))
	}
}

package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/printable"
)

const pollEvery = 250 * time.Millisecond

// SavepointRequest asks for a savepoint of a job.
type SavepointRequest struct {
	Job string
	// Name is the Savepoint's. Without one the API server makes one from the job's.
	Name           string
	URL            string
	DeletionPolicy string
	NoWait         bool
	// Timeout bounds the wait, not the savepoint. Zero means no bound.
	Timeout time.Duration
	Format  Format
}

// Savepoint creates a Savepoint and waits for it, telling notes how it goes. To out it writes the
// location, or the name if it does not wait, or the whole object if a format is asked for.
func (c *Cluster) Savepoint(ctx context.Context, out, notes io.Writer, request SavepointRequest) error {
	if request.Timeout < 0 {
		return errors.New("--timeout cannot be negative; 0 waits without a limit")
	}
	savepoint, err := c.createSavepoint(ctx, request)
	if err != nil {
		return err
	}
	result := savepoint.Name
	if !request.NoWait {
		began := time.Now()
		say := func(text string) { _, _ = fmt.Fprintln(notes, printable.Line(text)) }
		say(fmt.Sprintf("Created Savepoint %s of job %s.", savepoint.Name, request.Job))
		savepoint, err = c.await(ctx, savepoint, request.Timeout, say)
		if err != nil {
			return err
		}
		status := savepoint.Status
		say(fmt.Sprintf("Completed after %v: checkpoint %d, %s.", time.Since(began).Round(100*time.Millisecond), status.CheckpointID, size(status.SizeBytes)))
		result = status.Location
	}
	if request.Format != "" {
		savepoint.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Savepoint"))
		return request.Format.write(out, savepoint)
	}
	_, err = fmt.Fprintln(out, printable.Line(result))
	return err
}

func (c *Cluster) createSavepoint(ctx context.Context, request SavepointRequest) (*v1alpha1.Savepoint, error) {
	job, err := c.job(ctx, c.namespace, request.Job) // a mistyped name should leave nothing behind
	if err != nil {
		return nil, err
	}
	savepoint := &v1alpha1.Savepoint{
		ObjectMeta: metav1.ObjectMeta{Name: request.Name},
		Spec: v1alpha1.SavepointSpec{
			JobRef: v1alpha1.LocalRef{Name: job.Name}, URL: v1alpha1.StorageURL(request.URL),
			DeletionPolicy: v1alpha1.DeletionPolicy(request.DeletionPolicy),
		},
	}
	if request.Name == "" {
		// Where the API server has to shorten this, a dot could end up where none may be.
		savepoint.GenerateName = strings.ReplaceAll(job.Name, ".", "-") + "-"
	}
	err = c.weir.Post().Namespace(c.namespace).Resource(savepoints).Body(savepoint).Do(ctx).Into(savepoint)
	switch {
	case apierrors.IsAlreadyExists(err):
		return nil, fmt.Errorf("%s already has a Savepoint %q, and each is taken only once; choose another --name", c.where(), request.Name)
	case err != nil:
		return nil, fmt.Errorf("cannot create the Savepoint: %w", c.explain(err))
	}
	return savepoint, nil
}

// await returns the savepoint once it has completed. It outlasts an API server that is away for a while.
func (c *Cluster) await(ctx context.Context, created *v1alpha1.Savepoint, timeout time.Duration, say func(string)) (*v1alpha1.Savepoint, error) {
	waiting := ctx
	if timeout > 0 {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	name, said := created.Name, ""
	for sleep(waiting, pollEvery) {
		var now v1alpha1.Savepoint
		err := c.weir.Get().Namespace(c.namespace).Resource(savepoints).Name(name).Do(waiting).Into(&now)
		progress := fmt.Sprintf("%s: %s", cmp.Or(now.Status.Phase, v1alpha1.SavepointPending), readyMessage(now.Status.Conditions))
		switch {
		case apierrors.IsNotFound(err), err == nil && now.UID != created.UID:
			return nil, fmt.Errorf("the Savepoint %s was deleted before it completed", name)
		case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
			return nil, fmt.Errorf("the Savepoint %s goes on, but cannot be followed: %w", name, c.explain(err))
		case err != nil && waiting.Err() != nil:
			continue
		case err != nil:
			progress = "Trying again: " + c.explain(err).Error()
		case now.Status.Phase == v1alpha1.SavepointCompleted:
			return &now, nil
		case now.Status.Phase == v1alpha1.SavepointFailed:
			return nil, fmt.Errorf("the Savepoint %s failed: %s", name, readyMessage(now.Status.Conditions))
		}
		if progress != said {
			said = progress
			say(progress)
		}
	}
	why := "stopped waiting"
	if ctx.Err() == nil {
		why = fmt.Sprintf("gave up waiting after %v", timeout)
	}
	return nil, fmt.Errorf("%s; the Savepoint goes on, and `kubectl get savepoint %s -n %s` shows how far it is", why, name, c.namespace)
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

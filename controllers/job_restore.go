package controllers

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/internal/rollout"
)

// withSavepoint completes a new revision with where its Savepoint's files are, or says why the job must wait for them.
func (p *jobPass) withSavepoint(ctx context.Context, next *revision.Revision) (_ *revision.Revision, awaiting rollout.Problem, _ error) {
	name := next.Spec.Restore.SavepointRef.Name
	var savepoint v1alpha1.Savepoint
	switch err := p.client.Get(ctx, client.ObjectKey{Namespace: p.job.Namespace, Name: name}, &savepoint); {
	case apierrors.IsNotFound(err):
		// A job that was created again may have restored it long ago. Only a worker can look into the folder.
		own := next.WithoutSavepoint()
		neverRan := p.ledger.Good == "" && !p.ledger.Attempt.Alive()
		if neverRan && own.Durable() && own.ID != p.ledger.Unresumable {
			return own, awaiting, nil
		}
		return nil, savepointNotFound(name), nil
	case err != nil:
		return nil, awaiting, err
	case savepoint.Status.Phase == v1alpha1.SavepointFailed:
		return nil, savepointProblem("SavepointFailed", name, "has failed; name another"), nil
	case savepoint.Status.Phase != v1alpha1.SavepointCompleted:
		return nil, savepointProblem("SavepointPending", name, "has not completed yet"), nil
	}
	next.Config.Restore.URL = savepoint.Status.Location
	return next, awaiting, nil
}

// provisional reports whether a revision lacks its Savepoint and is not deployed, so that the Savepoint is still looked for.
func (p *jobPass) provisional(id string) bool {
	r := p.frozen[id]
	isDeployed := id == p.ledger.Good || id == p.ledger.Attempt.Revision
	return r != nil && r.LacksSavepoint() && !isDeployed
}

func savepointNotFound(name string) rollout.Problem {
	return savepointProblem("SavepointNotFound", name, "does not exist; create it, or name its folder in spec.restore.url")
}

func savepointProblem(reason, name, state string) rollout.Problem {
	return rollout.Problem{Reason: reason, Message: fmt.Sprintf("spec.restore.savepointRef: Savepoint %s %s. "+
		"To go on from the job's own checkpoints instead, replace spec.restore with {required: true}.", name, state)}
}

package controllers

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/internal/rollout"
)

func (p *savepointPass) taskName(t task) string { return t.name(p.savepoint) }

// access returns the settings that reach the savepoint's storage, or nil once they have been deleted, as with their namespace.
func (p *savepointPass) access(ctx context.Context) (*revision.Revision, error) {
	source, err := p.revisions.Load(ctx, p.savepoint.Namespace, p.accessName())
	return source, client.IgnoreNotFound(err)
}

func (p *savepointPass) followCopy(ctx context.Context) error {
	source, err := p.access(ctx)
	if err != nil {
		return err
	}
	if source == nil {
		p.fail("CopyFailed", "ControllerRevision "+p.accessName()+", which leads to the job's storage, has been deleted.")
		return nil
	}
	state, err := p.runTask(ctx, source, copyTask, folderOf(source), p.savepoint.Status.Location)
	switch {
	case err != nil:
		return err
	case state.done && state.failure != "":
		p.fail("CopyFailed", state.failure)
	case state.done:
		p.complete(state.report.CheckpointID, state.report.SizeBytes)
	case state.failure != "":
		p.report(v1alpha1.SavepointInProgress, rollout.Troubled, "CopyDelayed", state.failure)
	}
	return nil
}

func (p *savepointPass) runTask(ctx context.Context, source *revision.Revision, t task, urls ...string) (taskState, error) {
	args := append(urls, "--id", string(p.savepoint.UID))
	return p.pursue(ctx, taskOrder{task: t, args: args, object: p.savepoint, access: &source.Spec, image: p.image})
}

package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/internal/jobconfig"
)

const (
	reasonInvalidSpec = "InvalidSpec"
	// stdoutLinger keeps a finished job's pods when its results are in their logs.
	stdoutLinger = time.Hour
)

func revisionName(job *v1alpha1.StreamJob, id string) string { return job.Name + "-" + id }

// stateRevision is the revision whose storage holds the job's state.
func stateRevision(l *rollout.Ledger) string { return cmp.Or(l.Good, l.Attempt.Revision, l.Target) }

// retarget points the ledger at a revision that serves the spec, making one if need be.
// It leaves the ledger alone if the spec is invalid, or if it returns something to wait for.
func (p *jobPass) retarget(ctx context.Context) (awaiting rollout.Problem, err error) {
	digest, err := revision.Digest(p.job)
	if err != nil {
		return awaiting, err
	}
	restore := p.job.Spec.Restore
	for _, id := range []string{p.ledger.Target, p.ledger.Good, p.ledger.Attempt.Revision} {
		if p.provisional(id) {
			continue
		}
		// Once a revision has checkpointed, only a higher generation makes spec.restore worth a restart.
		restoreIsSpent := id == p.ledger.Good && !p.restores(restore.Generation)
		r := p.frozen[id]
		sameSpec := r != nil && r.Digest == digest
		if sameSpec && (r.SameRestore(restore) || restoreIsSpent) {
			p.ledger.Target = id
			return awaiting, nil
		}
	}

	if p.defaults.mistake != nil {
		return p.defaults.problem(), nil
	}
	next, err := p.draft()
	if err != nil {
		p.invalid = rollout.Problem{Reason: reasonInvalidSpec, Message: err.Error()}
		return awaiting, nil
	}
	if restore.SavepointRef != nil && p.restores(restore.Generation) {
		next, awaiting, err = p.withSavepoint(ctx, next)
		if err != nil || awaiting.Exists() {
			return awaiting, err
		}
	}
	return awaiting, p.aimAt(ctx, next)
}

// draft returns the revision that the spec makes with the operator's image and defaults. An error is the user's to fix.
func (p *jobPass) draft() (*revision.Revision, error) {
	defaults, good := p.defaults.settings, p.frozen[p.ledger.Good]
	staying := !p.restores(p.job.Spec.Restore.Generation)
	if staying && p.job.Spec.Checkpoint.Storage.URL == "" && defaults.Checkpoint.Storage.URL != good.Spec.Checkpoint.Storage.URL {
		defaults.Checkpoint.Storage = good.Spec.Checkpoint.Storage // new defaults do not move a job away from its state
	}
	next, err := revision.New(p.job, defaults, p.options.WorkerImage)
	if err == nil && staying && folderOf(next) != folderOf(good) {
		return nil, fmt.Errorf("spec.checkpoint.storage.url: the job's state is in %s and would be left behind; "+
			"put the URL back, or take a savepoint and name it in spec.restore with a higher generation", folderOf(good))
	}
	return next, err
}

// aimAt stores a revision, and makes it the target.
func (p *jobPass) aimAt(ctx context.Context, next *revision.Revision) error {
	if p.frozen[next.ID] == nil {
		stored, err := p.revisions.Save(ctx, p.job, revisionName(p.job, next.ID), next)
		if err != nil {
			return err
		}
		p.frozen[next.ID] = stored
	}
	p.ledger.Target = next.ID
	return nil
}

// restores reports whether spec.restore's source counts at a generation, rather than the job's own state.
func (p *jobPass) restores(generation int64) bool {
	good := p.frozen[p.ledger.Good]
	return good == nil || !good.Durable() || generation > p.ledger.RestoreGeneration
}

// config returns the settings to deploy a revision with.
func (p *jobPass) config(id string) jobconfig.Config {
	r := p.frozen[id]
	config := r.Config
	config.Cluster = p.cluster
	if own := p.job.Spec.Restore; id == p.ledger.Target && !p.invalid.Exists() {
		config.Restore.Required, config.Restore.DropState, config.Restore.TakeOver = own.Required, own.DropState, own.TakeOver
		config.Restore.AcceptDestinations = own.AcceptDestinations
	}
	restore := &config.Restore
	if id == p.ledger.Prior && id != p.ledger.Target {
		restore.DropState = nil // it was meant for older state, and the newest must be taken over whole
	}
	if !p.restores(restore.Generation) {
		restore.URL, restore.Empty, restore.Checkpoint = "", false, 0
	}
	// A job that has had state never starts empty by accident, say because its endpoint was mistyped.
	if good := p.frozen[p.ledger.Good]; good != nil && good.Durable() && !restore.Empty {
		restore.Required = true
	}
	return config
}

func (p *jobPass) revisionFacts() map[string]rollout.Revision {
	facts, good := map[string]rollout.Revision{}, p.frozen[p.ledger.Good]
	for id, r := range p.frozen {
		source := sourceOf(r.Spec.Restore)
		restoresState := source.namesState() && p.restores(source.Generation)
		fact := rollout.Revision{
			Template:          r.Template(),
			MaxWorkers:        r.MaxWorkers(),
			RestoreGeneration: r.Config.Restore.Generation,
			CheckpointTimeout: r.Config.Checkpoint.Timeout,
			Durable:           r.Durable(),
			ReplacesState:     restoresState && r.Durable() && folderOf(r) == folderOf(good),
		}
		if r.LacksSavepoint() {
			fact.Missing = savepointNotFound(source.Savepoint)
		}
		isStdout := func(sink v1alpha1.PipelineSink) bool { return sink.Stdout != nil }
		if r.Prints || r.Spec.Pipeline != nil && slices.ContainsFunc(r.Spec.Pipeline.Sinks, isStdout) {
			fact.Linger = stdoutLinger
		}
		facts[id] = fact
	}
	return facts
}

// dropRevisions deletes those that the stored ledger no longer names.
func (p *jobPass) dropRevisions(ctx context.Context) error {
	needed := p.ledger.Needed()
	for id := range p.frozen {
		if slices.Contains(needed, id) {
			continue
		}
		if err := p.revisions.Delete(ctx, p.job.Namespace, revisionName(p.job, id)); err != nil {
			return err
		}
		delete(p.frozen, id)
	}
	return nil
}

package lead

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/faults"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/peer"
	"github.com/weirstream/weir/worker/internal/round"
	"github.com/weirstream/weir/worker/internal/task"
)

// ClaimFor returns a job's claim on its folder.
func ClaimFor(job jobconfig.Config, accept func(stored *checkpoint.Manifest, applying bool) error) checkpoint.Claim {
	return checkpoint.Claim{
		Cluster: job.Cluster, UID: job.UID, Revision: job.Revision,
		Retain: job.Checkpoint.Retain, Restore: job.Restore, Accept: accept,
	}
}

// start claims the head, and only then lets workers restore. Their sinks open once the
// restored checkpoint's output is committed and all later output is gone.
func (l *Lead) start(ctx context.Context) error {
	if err := l.claim(ctx); err != nil {
		return err
	}
	faults.Reach(faults.AfterClaim)
	finished := l.stored != nil && l.stored.Finished
	if resetsWatermarks(l.Deployment.Job, l.stored) {
		l.stored = withoutWatermarks(l.stored)
		warning.Once("WatermarksReset", l.attempt.JobUID, "The job has forgotten its watermarks, as it was told to. "+
			"A window that had closed opens again if a record comes for it.")
	}
	if !finished {
		for worker := range l.Layout.Workers {
			l.Send(worker, peer.Order{Start: l.startOf(worker)})
		}
		l.directSources(ctx, time.Now())
	}
	if err := l.recoverSinks(ctx); err != nil {
		return err
	}
	faults.Reach(faults.AfterRecovery)
	l.warnOfFork(ctx, l.origin)
	l.rounds = l.newRounds()
	if finished {
		l.storage.answered()
		l.phase, l.last, l.status.Restored.Finished = control.Finished, l.stored, true
	} else {
		l.tellAll(peer.Order{Go: true})
	}
	l.publish()
	l.Changed()
	return nil
}

func (l *Lead) newRounds() *round.Core {
	settings := l.Deployment.Job.Checkpoint
	config := round.Config{Workers: l.Layout.Workers, FirstID: 1, Timeout: settings.Timeout, Deadline: settings.Deadline()}
	if l.head != nil {
		config.FirstID = l.head.NextID()
	}
	return round.New(config, time.Now())
}

func (l *Lead) claim(ctx context.Context) error {
	job := l.Deployment.Job
	l.attempt.CheckpointInterval = job.Checkpoint.Interval
	l.attempt.Job, l.attempt.Durable = job.Name, l.durable()
	if l.Folder == nil {
		l.attempt.JobUID, l.attempt.Number = strings.ToLower(rand.Text()), 1
		return l.accept(ctx, nil, false)
	}
	claim := ClaimFor(job, func(stored *checkpoint.Manifest, applying bool) error {
		return l.accept(ctx, stored, applying)
	})
	claim.Sequence, claim.RollBackFrom = l.Deployment.Sequence, l.Deployment.RollBackFrom
	claim.RollBackFromEarlier = l.Deployment.RollBackFromEarlier
	head, err := l.Folder.Claim(ctx, claim)
	if err != nil {
		return err
	}
	restored := head.Restored()
	restored.Dropped = l.status.Restored.Dropped
	l.head, l.status.Restored = head, restored
	l.attempt.JobUID, l.attempt.Number, l.attempt.FormerUIDs = head.JobUID(), head.Attempt(), head.FormerUIDs()
	// Files that came from another folder have new names by now.
	l.stored, err = l.Graph.Restorable(job, head.Manifest(), false)
	return err
}

// accept vets stored state and lists the sources. It runs before anything is written, so
// that a mistake in the job leaves storage as it was.
func (l *Lead) accept(ctx context.Context, offered *checkpoint.Manifest, applying bool) error {
	job := l.Deployment.Job
	stored, err := l.Graph.Restorable(job, offered, applying)
	if err != nil {
		return err
	}
	l.status.Restored.Dropped = graph.Dropped(offered, stored)
	graph.Announce(l.Graph.Review(job, offered, applying))
	if applying && offered != nil {
		offered.Steps = stored.Steps // the claim copies only these, so dropped state cannot return after a crash
	}
	if applying && job.Restore.URL != "" {
		if err := l.vetInheritance(ctx, stored); err != nil {
			return err
		}
		l.origin = stored.Origin
	}
	if applying {
		if err := l.vetDestinations(ctx, stored); err != nil {
			return err
		}
	}
	l.restoreSources(stored)
	if stored != nil && stored.Finished {
		return nil
	}
	for _, s := range l.sources {
		if err := l.vetLog(ctx, s.node, stored); err != nil {
			return err
		}
		// An edited source may have other splits than the one that was listed.
		if stored != nil && stored.Revision != job.Revision && !s.ended() {
			s.complete = false
		}
		if now := time.Now(); s.wantsListing(now) {
			over := l.failIfStuck("listing its splits", func() string { return nameOf(s.node) })
			listing, failed := l.list(ctx, s, s.discovery())
			over()
			if failed == nil {
				failed = s.take(listing, now)
			}
			if failed != nil {
				return failed
			}
		}
	}
	return nil
}

func (l *Lead) recoverSinks(ctx context.Context) error {
	if l.stored != nil && len(l.stored.PendingSinks()) > 0 {
		if err := l.confirmHead(ctx); err != nil {
			return err
		}
	}
	defer l.failIfStuck("finishing the work of earlier attempts", l.callee)()
	return l.eachCommitter(func(node *graph.Node) error {
		if keepsMarks(node) {
			return l.recoverGroup(ctx, node)
		}
		if err := l.commitRestored(ctx, node); err != nil {
			return err
		}
		return node.Sink.Abort(ctx, l.attempt)
	})
}

// eachCommitter calls use for all sinks that commit, side by side.
func (l *Lead) eachCommitter(use func(*graph.Node) error) error {
	var group errgroup.Group
	for _, node := range l.Graph.Nodes {
		if commits(node) {
			group.Go(func() error {
				l.calls.Store(node, nil)
				defer l.calls.Delete(node)
				if err := task.Catch(func() error { return use(node) }); err != nil {
					return task.Blame(l.culprit(node, err), err, l.Logger)
				}
				return nil
			})
		}
	}
	return group.Wait()
}

func commits(node *graph.Node) bool {
	return keepsMarks(node) || node.Sink != nil && node.Sink.Commit != nil
}

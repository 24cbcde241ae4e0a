package lead

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/faults"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/peer"
)

const (
	// finalTries is how often the last checkpoint of a job may fail before the attempt does.
	finalTries = 3
	// courtesyTimeout bounds what follows a checkpoint and is not part of it.
	courtesyTimeout = 5 * time.Second
)

// round is the checkpoint under way.
type round struct {
	purpose
	id    uint64
	began time.Time
	// sources holds what the lead knew of each when it sent the trigger.
	sources    map[string]*checkpoint.SourceState
	savepoints []*savepoint
	acks       []peer.Ack
}

func (l *Lead) trigger(now time.Time, p purpose) {
	r := &round{purpose: p, id: l.nextID, began: now, sources: map[string]*checkpoint.SourceState{}}
	for _, s := range l.sources {
		r.sources[s.node.Name] = s.state()
	}
	if p.settle {
		r.savepoints = l.savepointsIn(waiting)
	}
	l.round, l.status.LastStarted = r, r.id
	if l.nextID++; p.final || p.hold != "" {
		l.nextID++ // for withoutTokens
	}
	l.tellAll(peer.Order{Trigger: &peer.Trigger{
		Barrier: graph.Barrier{Checkpoint: r.id, Settle: p.settle}, Hold: p.hold != "", Calm: p.leadIn || p.hold != "",
	}})
}

func (l *Lead) acknowledge(ctx context.Context, ack peer.Ack) {
	r := l.round
	for _, share := range ack.Steps {
		l.uncommitted[share.Step] = append(l.uncommitted[share.Step], share.Sink.Ready...)
	}
	if r.acks = append(r.acks, ack); len(r.acks) < l.Layout.Workers {
		return
	}
	for _, each := range r.acks {
		if each.Failure != nil {
			l.failRound(each.Failure)
			return
		}
	}
	m := l.manifest(r)
	l.aside(func() func(context.Context) {
		if err := l.commit(ctx, m); err != nil {
			return func(context.Context) { l.failRound(err) }
		}
		if r.final || r.hold != "" {
			// The process may exit as soon as this checkpoint shows in the status.
			courtesy, cancel := context.WithTimeout(ctx, courtesyTimeout)
			defer cancel()
			l.acknowledgeSplits(courtesy, m)
			m = l.withoutTokens(courtesy, m)
			if r.final {
				l.sweep(courtesy, r)
			}
		}
		return func(ctx context.Context) { l.completeRound(ctx, m) }
	})
}

// commit makes a checkpoint count, and only then makes its output visible.
func (l *Lead) commit(ctx context.Context, m *checkpoint.Manifest) error {
	commitSinks := func() error {
		return l.eachCommitter(func(node *graph.Node) error {
			if ready := m.Step(node.Name).Sink.Ready; len(ready) > 0 {
				return node.Sink.Commit(ctx, ready)
			}
			return nil
		})
	}
	if faults.Broken(faults.CommitBeforeHead) {
		if err := commitSinks(); err != nil {
			return err
		}
	}
	faults.Reach(faults.BeforeHead)
	if l.head != nil {
		if err := l.withHead(func(h *checkpoint.Head) error { return h.Commit(ctx, m) }); err != nil &&
			(!faults.Broken(faults.IgnoreFencing) || !errors.Is(err, checkpoint.ErrFenced)) {
			return err
		}
	}
	faults.Reach(faults.AfterHead)
	if err := commitSinks(); err != nil {
		return err
	}
	faults.Reach(faults.AfterSinkCommit)
	return nil
}

// withoutTokens follows a checkpoint that the job may rest on for long with one that has nothing
// left to commit: a sink may not be able to confirm an old commit. If that fails, m still serves.
func (l *Lead) withoutTokens(ctx context.Context, m *checkpoint.Manifest) *checkpoint.Manifest {
	next, hadTokens := *m, false
	next.ID, next.Steps = m.ID+1, slices.Clone(m.Steps)
	for i, step := range next.Steps {
		if step.Sink != nil && len(step.Sink.Ready) > 0 {
			next.Steps[i].Sink, hadTokens = &checkpoint.SinkState{Open: step.Sink.Open}, true
		}
	}
	if !hadTokens || l.head == nil || l.withHead(func(h *checkpoint.Head) error { return h.Commit(ctx, &next) }) != nil {
		return m
	}
	return &next
}

func (l *Lead) failRound(err error) {
	r := l.round
	l.round, l.schedule.lastEnd = nil, time.Now()
	l.schedule.failures++
	// Trouble with storage may pass, so the job runs on. Fencing and a sink's refusal will not.
	failed := asFailure(err)
	if failed.Reason != control.ReasonStorage {
		l.Fail(failed)
		return
	}
	failed.Message = fmt.Sprintf("checkpoint %d failed: %s", r.id, failed.Message)
	if r.final && l.schedule.failures >= finalTries {
		l.Fail(failed)
		return
	}
	l.status.FailedCheckpoints++
	l.status.CheckpointError = failed.Message
	for _, s := range r.savepoints {
		s.status.Error = failed.Message
	}
	if r.hold != "" {
		l.release(r.hold)
	}
}

func (l *Lead) completeRound(ctx context.Context, m *checkpoint.Manifest) {
	r, now := l.round, time.Now()
	l.round, l.last, l.schedule.lastEnd, l.schedule.failures = nil, m, now, 0
	clear(l.uncommitted)
	l.noteSplits(m)
	l.tellAll(peer.Order{Committed: r.id})

	var uploaded int64
	for _, ack := range r.acks {
		uploaded += ack.UploadedBytes
	}
	l.status.LastCheckpoint = &control.CheckpointStats{
		ID: m.ID, Time: now, SizeBytes: m.Size(), UploadedBytes: uploaded - l.uploadedBytes, Duration: now.Sub(r.began),
	}
	l.uploadedBytes, l.status.CheckpointError = uploaded, ""
	l.status.Checkpoints, l.status.LastStarted = l.status.Checkpoints+1, m.ID

	for _, s := range r.savepoints {
		l.copySavepoint(ctx, s, m)
	}
	switch {
	case r.final:
		l.phase = control.Finished
	case r.hold != "":
		l.phase, l.status.Hold, l.status.HeldSince = control.Held, r.hold, r.began
		faults.Reach(faults.WhileHeld)
	default:
		l.unlessBusy(&l.acknowledging, func() { l.acknowledgeSplits(ctx, m) })
		l.unlessBusy(&l.sweeping, func() { l.sweep(ctx, r) })
	}
}

// sweep deletes what no checkpoint and no worker needs. What it misses, the next one gets.
func (l *Lead) sweep(ctx context.Context, r *round) {
	if l.head == nil {
		return
	}
	var usages []checkpoint.Usage
	for _, ack := range r.acks {
		usages = append(usages, ack.Usage)
	}
	l.headLock.Lock()
	cleanUp := l.head.Sweep(usages)
	l.headLock.Unlock()
	if err := cleanUp(ctx); err != nil && ctx.Err() == nil {
		l.Logger.Warn("old checkpoint files could not be deleted", "error", err)
	}
}

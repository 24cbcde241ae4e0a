package lead

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/faults"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/peer"
	"github.com/weirstream/weir/worker/internal/round"
)

// courtesyTimeout bounds what follows a checkpoint and is not part of it.
const courtesyTimeout = 5 * time.Second

// A draft is what the lead keeps of the round under way, beside its core. A step's goroutine has it to itself.
type draft struct {
	*round.Round
	// sources holds what the lead knew of each when it sent the trigger.
	sources    map[string]*checkpoint.SourceState
	savepoints []*savepoint
	// manifest is set once all workers have acknowledged.
	manifest *checkpoint.Manifest
}

// perform carries out what the core has decided.
func (l *Lead) perform(ctx context.Context, work round.Work) {
	if len(work.Lost) > 0 {
		l.mourn(work.Lost)
	}
	switch {
	case work.Trigger != nil:
		l.trigger(work)
	case work.Do != round.Collect:
		l.doAside(ctx, work)
	case work.Completed:
		l.completeRound(ctx, l.draft)
	case work.Failed != nil:
		l.failRound(l.draft, work.Failed)
	case work.Fatal != nil:
		l.Fail(work.Fatal)
	}
}

// mourn has workers upload again what is gone from storage.
func (l *Lead) mourn(lost []string) {
	warning.Recurring("StateFilesLost", l.Folder.URL(),
		"%d of the job's state files, such as %s, are gone from %s or have changed, so they are being uploaded again. "+
			"Older checkpoints may be damaged. Nothing but Weir may delete there, so look for an expiry rule.",
		len(lost), lost[0], l.Folder.URL())
	l.tellAll(peer.Order{Lost: lost})
}

func (l *Lead) trigger(work round.Work) {
	d := &draft{Round: work.Round, sources: map[string]*checkpoint.SourceState{}}
	for _, s := range l.sources {
		d.sources[s.node.Name] = s.state()
	}
	if d.Settle {
		d.savepoints = l.savepointsIn(waiting)
	}
	l.draft, l.status.LastStarted = d, d.ID
	l.storage.expect()
	l.tellAll(peer.Order{Trigger: work.Trigger})
}

func (l *Lead) doAside(ctx context.Context, work round.Work) {
	d := l.draft
	if work.Do == round.WriteHead {
		d.manifest = l.manifest(d)
	}
	l.aside(func() func(context.Context) {
		err := l.do(ctx, work, d)
		return func(ctx context.Context) { l.perform(ctx, l.rounds.Done(time.Now(), err)) }
	})
}

func (l *Lead) do(ctx context.Context, work round.Work, d *draft) error {
	bounded, cancel := context.WithDeadline(ctx, work.By)
	defer cancel()
	switch work.Do {
	case round.WriteHead:
		if faults.Broken(faults.CommitBeforeHead) {
			_ = l.commitSinks(ctx, d.manifest) // the proper commit reports any error
		}
		return l.writeHead(bounded, d)
	case round.ConfirmHead:
		return l.confirmHead(bounded)
	case round.CommitSinks:
		defer faults.Reach(faults.AfterSinkCommit)
		return l.commitSinks(ctx, d.manifest)
	default:
		l.tidyUp(ctx, d)
		return nil
	}
}

func (l *Lead) writeHead(ctx context.Context, d *draft) error {
	faults.Reach(faults.BeforeHead)
	if err := l.atHead(func(h *checkpoint.Head) error { return h.Commit(ctx, d.manifest) }); err != nil {
		return err
	}
	faults.Reach(faults.AfterHead)
	return nil
}

// confirmHead is the last thing before sinks commit.
func (l *Lead) confirmHead(ctx context.Context) error {
	return l.atHead(func(h *checkpoint.Head) error { return h.Check(ctx) })
}

// atHead is withHead for the steps of a round, which also take place when nothing is kept.
func (l *Lead) atHead(use func(*checkpoint.Head) error) error {
	if l.head == nil {
		return nil
	}
	err := l.withHead(use)
	if errors.Is(err, checkpoint.ErrFenced) && faults.Broken(faults.IgnoreFencing) {
		return nil
	}
	return err
}

func (l *Lead) commitSinks(ctx context.Context, m *checkpoint.Manifest) error {
	return l.eachCommitter(func(node *graph.Node) error {
		if keepsMarks(node) {
			return l.commitGroup(ctx, node, m)
		}
		if ready := m.Step(node.Name).Sink.Ready; len(ready) > 0 {
			return node.Sink.Commit(ctx, ready)
		}
		return nil
	})
}

func (l *Lead) tidyUp(ctx context.Context, d *draft) {
	ctx, cancel := context.WithTimeout(ctx, courtesyTimeout)
	defer cancel()
	l.acknowledgeSplits(ctx, d.manifest)
	d.manifest = l.withoutTokens(ctx, d.manifest)
	if d.Final {
		l.sweep(ctx, d.Round)
	}
}

// withoutTokens follows a checkpoint that the job may rest on for long with one that has nothing
// left to commit: a sink may not be able to confirm an old commit. If that fails, m still serves.
func (l *Lead) withoutTokens(ctx context.Context, m *checkpoint.Manifest) *checkpoint.Manifest {
	hadTokens := slices.ContainsFunc(m.Steps, func(s checkpoint.Step) bool { return s.Sink != nil && len(s.Sink.Ready) > 0 })
	if !hadTokens || l.head == nil {
		return m
	}
	next := m.Committed()
	next.ID++
	if err := l.withHead(func(h *checkpoint.Head) error { return h.Restate(ctx, next) }); err != nil {
		return m
	}
	return next
}

func (l *Lead) failRound(d *draft, failure *control.Failure) {
	l.schedule.lastEnd = time.Now()
	l.schedule.failures++
	l.status.FailedCheckpoints++
	l.status.CheckpointError = failure.Message
	for _, s := range d.savepoints {
		s.status.Error = failure.Message
	}
	if d.Hold != "" {
		l.release(d.Hold)
	}
}

func (l *Lead) completeRound(ctx context.Context, d *draft) {
	m, now := d.manifest, time.Now()
	l.last, l.schedule.lastEnd, l.schedule.failures = m, now, 0
	l.storage.answered()
	l.noteSplits(m)
	l.tellAll(peer.Order{Committed: d.ID})

	var uploaded int64
	for _, ack := range d.Acks {
		uploaded += ack.UploadedBytes
	}
	l.status.LastCheckpoint = &control.CheckpointStats{
		ID: m.ID, Time: now, SizeBytes: m.Size(), UploadedBytes: uploaded - l.uploadedBytes, Duration: now.Sub(d.Began),
	}
	l.uploadedBytes, l.status.CheckpointError = uploaded, ""
	l.status.Checkpoints, l.status.LastStarted = l.status.Checkpoints+1, m.ID

	for _, s := range d.savepoints {
		l.copySavepoint(ctx, s, m)
	}
	switch {
	case d.Final:
		l.phase = control.Finished
	case d.Hold != "":
		l.phase, l.status.Hold, l.status.HeldSince = control.Held, d.Hold, d.Began
		faults.Reach(faults.WhileHeld)
	default:
		l.unlessBusy(&l.acknowledging, func() {
			l.acknowledgeSplits(ctx, m)
			l.releaseLogs(ctx, m)
		})
		l.unlessBusy(&l.sweeping, func() { l.sweep(ctx, d.Round) })
	}
}

// sweep deletes what no checkpoint and no worker needs. What it misses, the next one gets.
func (l *Lead) sweep(ctx context.Context, r *round.Round) {
	if l.head == nil {
		return
	}
	var usages []checkpoint.Usage
	for _, ack := range r.Acks {
		usages = append(usages, ack.Usage)
	}
	l.headLock.Lock()
	cleanUp := l.head.Sweep(usages)
	l.headLock.Unlock()
	if err := cleanUp(ctx); err != nil && ctx.Err() == nil {
		l.Logger.Warn("old checkpoint files could not be deleted", "error", err)
	}
}

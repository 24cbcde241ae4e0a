package lead

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/round"
	"github.com/weirstream/weir/worker/internal/task"
)

func (l *Lead) readsLog() bool {
	return slices.ContainsFunc(l.Graph.Nodes, isLog)
}

func isLog(node *graph.Node) bool { return node.Source != nil && node.Source.Log != nil }

// durable reports whether the job's checkpoints outlast its processes.
func (l *Lead) durable() bool {
	return l.Folder != nil && !l.Deployment.Job.Checkpoint.Scratch && !strings.HasPrefix(l.Folder.URL(), "memory://")
}

// positionIn returns where a checkpoint, which may be nil, leaves a log.
func positionIn(m *checkpoint.Manifest, node *graph.Node) []byte {
	step := m.Step(node.Name)
	if step == nil || step.Source == nil {
		return nil
	}
	for _, split := range step.Source.All() {
		return split.Position
	}
	return nil
}

// vetLog lets a source that is a log refuse the checkpoint that the job is about to restore.
func (l *Lead) vetLog(ctx context.Context, node *graph.Node, stored *checkpoint.Manifest) error {
	if !isLog(node) {
		return nil
	}
	if !l.durable() {
		stored = nil // Such a job keeps no place in the log between attempts.
	}
	defer l.failIfStuck("checking its database", func() string { return nameOf(node) })()
	if err := task.Catch(func() error { return node.Source.Log.Vet(ctx, positionIn(stored, node)) }); err != nil {
		return task.Blame(node, err, l.Logger)
	}
	return nil
}

// releaseLogs tells each log how much of it the job may still need, now that latest is complete.
func (l *Lead) releaseLogs(ctx context.Context, latest *checkpoint.Manifest) {
	if !l.readsLog() {
		return
	}
	retained := []*checkpoint.Manifest{latest}
	err := l.atHead(func(h *checkpoint.Head) (err error) {
		retained, err = h.Manifests(ctx)
		return err
	})
	if err != nil {
		if ctx.Err() == nil {
			l.Logger.Warn("the retained checkpoints could not be read, so the database keeps its log", "error", err)
		}
		return
	}
	for _, node := range l.Graph.Nodes {
		if !isLog(node) {
			continue
		}
		var positions [][]byte
		for _, m := range retained {
			positions = append(positions, positionIn(m, node))
		}
		node.Source.Log.Retain(positions)
	}
}

// allowForTransactions gives the round under way more time for as long as records move ahead of its barrier.
// A barrier cannot enter a transaction, and that may be of any size.
func (l *Lead) allowForTransactions(now time.Time) {
	r := l.rounds.Current()
	if r == nil || r.Step != round.Collect || !l.readsLog() {
		return
	}
	var ahead int64
	for _, stage := range l.tasks {
		for _, report := range stage {
			if report.Cut >= r.ID {
				continue
			}
			for _, step := range report.Steps {
				ahead += step.Records
			}
		}
	}
	if ahead != l.recordsAhead {
		l.recordsAhead = ahead
		l.rounds.Prolong(now)
	}
}

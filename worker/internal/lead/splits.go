package lead

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/peer"
	"github.com/weirstream/weir/worker/internal/task"
)

// directSources starts the listings that are due, and tells workers of new splits and views.
func (l *Lead) directSources(ctx context.Context, now time.Time) {
	orders := make([]peer.Order, l.Layout.Workers)
	views := map[string]peer.SourceView{}
	for _, s := range l.sources {
		if s.wantsListing(now) {
			l.listAside(ctx, s)
		}
		for _, assignment := range s.unsent {
			order := &orders[l.Layout.WorkerOf(assignment.Task)]
			order.Assign = append(order.Assign, assignment)
		}
		s.unsent = nil
		view := s.view(now)
		view.Waiting = !l.tablesLoaded && !s.node.Source.Preload
		views[s.node.Name] = view
	}
	changed := !maps.Equal(views, l.views)
	l.views = views
	for worker, order := range orders {
		if changed || len(order.Assign) > 0 {
			order.Sources = views
			l.Send(worker, order)
		}
	}
}

func (l *Lead) listAside(ctx context.Context, s *source) {
	s.listing = true
	first := !s.listed
	l.aside(func() func(context.Context) {
		// Only a listing's own result changes s.known, so it is safe to read here.
		listing, failed := l.list(ctx, s, first, s.known)
		return func(context.Context) {
			if failed == nil {
				failed = s.take(listing, time.Now())
			}
			if failed != nil {
				l.Fail(failed)
				return
			}
			s.listing = false
		}
	})
}

func (l *Lead) list(ctx context.Context, s *source, first bool, known map[string]bool) (graph.Listing, *control.Failure) {
	var listing graph.Listing
	err := task.Catch(func() (err error) {
		listing, err = s.node.Source.Discover(ctx, first, func(name string) bool { return known[name] })
		return err
	})
	if err != nil {
		return listing, task.Blame(s.node, err, l.Logger)
	}
	return listing, nil
}

// tablesLoadedIn reports whether a checkpoint lies after the initial content of all preloaded sources.
func tablesLoadedIn(sources []*source, m *checkpoint.Manifest) bool {
	for _, s := range sources {
		if !s.node.Source.Preload {
			continue
		}
		step := m.Step(s.node.Name)
		if step == nil || step.Source == nil || slices.ContainsFunc(step.Source.Splits, func(split checkpoint.SplitState) bool {
			return !split.Finished && !split.CaughtUp
		}) {
			return false
		}
	}
	return true
}

// acknowledgeSplits shows sources the positions of a completed checkpoint. It is a courtesy, so errors are only logged.
func (l *Lead) acknowledgeSplits(ctx context.Context, m *checkpoint.Manifest) {
	for _, node := range l.Graph.Nodes {
		step := m.Step(node.Name)
		if step == nil || step.Source == nil || node.Source.Acknowledge == nil {
			continue
		}
		var splits []graph.Split
		for _, split := range step.Source.Splits {
			splits = append(splits, graph.Split{Name: split.Name, Position: split.Position, Size: split.Size})
		}
		err := task.Catch(func() error { return node.Source.Acknowledge(ctx, splits) })
		if err != nil && ctx.Err() == nil {
			l.Logger.Warn("a source could not be told its positions", "source", node.Name, "error", err)
		}
	}
}

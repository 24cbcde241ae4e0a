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

// viewsEvery spaces out the views. Were each worker's report passed on to all, messages would grow with their square.
func viewsEvery(workers int) time.Duration {
	return min(time.Duration(workers-1)*2*time.Millisecond, peer.ReportEvery(workers)/2)
}

// restoreSources sets up the sources from stored state, which may be nil.
func (l *Lead) restoreSources(stored *checkpoint.Manifest) {
	job := l.Deployment.Job
	if resetsWatermarks(job, stored) {
		stored = withoutWatermarks(stored)
	}
	l.sources = newSources(l.Graph, l.Layout.Tasks(), stored)
	for _, s := range l.sources {
		s.resetMark = resetMark(job)
	}
	l.tablesLoaded = tablesLoadedIn(l.sources, stored)
}

// noteSplits takes in what a completed checkpoint says of the splits. Once tasks hear
// that it is committed, they drop the finished ones.
func (l *Lead) noteSplits(m *checkpoint.Manifest) {
	for _, s := range l.sources {
		if step := m.Step(s.node.Name); step != nil && step.Source != nil {
			s.splits.complete(step.Source)
		}
	}
	l.tablesLoaded = l.tablesLoaded || tablesLoadedIn(l.sources, m)
}

// directSources starts the listings that are due, and tells workers of new splits and views.
func (l *Lead) directSources(ctx context.Context, now time.Time) {
	urgent := false
	for _, s := range l.sources {
		if s.wantsListing(now) {
			l.listAside(ctx, s)
		}
		urgent = urgent || len(s.unsent) > 0
	}
	if !urgent && now.Sub(l.viewed) < viewsEvery(l.Layout.Workers) {
		return
	}
	l.viewed = now
	orders := make([]peer.Order, l.Layout.Workers)
	views := map[string]peer.SourceView{}
	for _, s := range l.sources {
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
	discovery := s.discovery()
	l.aside(func() func(context.Context) {
		listing, failed := l.list(ctx, s, discovery)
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

func (l *Lead) list(ctx context.Context, s *source, discovery graph.Discovery) (graph.Listing, *control.Failure) {
	var listing graph.Listing
	err := task.Catch(func() (err error) {
		listing, err = s.node.Source.Discover(ctx, discovery)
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
		if step == nil || step.Source == nil || slices.ContainsFunc(step.Source.All(), func(split checkpoint.SplitState) bool {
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
		for _, split := range step.Source.All() {
			splits = append(splits, graphSplit(split))
		}
		err := task.Catch(func() error { return node.Source.Acknowledge(ctx, splits) })
		if err != nil && ctx.Err() == nil {
			l.Logger.Warn("a source could not be told its positions", "source", node.Name, "error", err)
		}
	}
}

package lead

import (
	"cmp"
	"slices"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/peer"
)

// source is the lead's account of one source: which splits exist, who reads them, and what follows
// from its tasks' reports. It does no I/O and reads no clock.
type source struct {
	node  *graph.Node
	after *source
	// meets lists the sources whose records meet this one's in some step, itself included.
	meets []*source

	listed, complete, endless bool
	floor                     int64
	known                     map[string]bool
	size                      int64
	// finished holds the splits that ended in earlier attempts, and past sums them up. No task has them.
	finished []checkpoint.SplitState
	past     peer.SourceReport

	// assigned counts each task's splits. A report that shows fewer is older than an assignment.
	assigned []int
	reports  []peer.SourceReport
	nextTask int
	unsent   []peer.Assignment

	watermark  int64
	lastActive time.Time
	// listAt is when to list next, and listing whether a listing is under way.
	listAt  time.Time
	listing bool
}

// newSources returns the graph's sources in its order, with the stored splits dealt out anew.
func newSources(g *graph.Graph, tasks int, stored *checkpoint.Manifest) []*source {
	var sources []*source
	// reaching holds, for each node, the sources whose watermarks reach it.
	reaching := map[*graph.Node][]*source{}
	for _, node := range g.Nodes {
		if node.Source != nil {
			s := newSource(node, tasks, stored.Step(node.Name))
			if node.Source.After != nil {
				s.after = reaching[node.Source.After][0]
			}
			sources, reaching[node] = append(sources, s), []*source{s}
		}
		for _, input := range node.Inputs {
			if input.Route != graph.Broadcast {
				reaching[node] = union(reaching[node], reaching[input.From])
			}
		}
		for _, s := range reaching[node] {
			s.meets = union(s.meets, reaching[node])
		}
	}
	return sources
}

func union(a, b []*source) []*source {
	for _, s := range b {
		if !slices.Contains(a, s) {
			a = append(a, s)
		}
	}
	return a
}

func newSource(node *graph.Node, tasks int, stored *checkpoint.Step) *source {
	s := &source{
		node: node, floor: eventtime.None, watermark: eventtime.None, known: map[string]bool{},
		past:     peer.SourceReport{Greatest: eventtime.None, Latest: eventtime.None},
		assigned: make([]int, tasks), reports: make([]peer.SourceReport, tasks),
	}
	for task := range s.reports {
		s.reports[task] = peer.SourceReport{Greatest: eventtime.None, Latest: eventtime.None, Slowest: eventtime.End}
	}
	if stored != nil && stored.Source != nil {
		state := stored.Source
		s.listed, s.complete, s.endless, s.floor = true, state.Complete, state.Endless, state.Floor
		s.add(state.Splits)
	}
	return s
}

// add deals splits out in turn, in the order given.
func (s *source) add(splits []checkpoint.SplitState) {
	byTask := make([][]checkpoint.SplitState, len(s.assigned))
	for _, split := range splits {
		s.known[split.Name] = true
		s.size += split.Size
		if split.Finished {
			s.finished = append(s.finished, split)
			s.past.Greatest, s.past.Latest = max(s.past.Greatest, split.Watermark), max(s.past.Latest, split.Latest)
			s.past.Done += split.Size
			continue
		}
		byTask[s.nextTask] = append(byTask[s.nextTask], split)
		s.assigned[s.nextTask]++
		s.nextTask = (s.nextTask + 1) % len(s.assigned)
	}
	for task, given := range byTask {
		if len(given) > 0 {
			s.unsent = append(s.unsent, peer.Assignment{Source: s.node.Name, Task: task, Splits: given})
		}
	}
}

func (s *source) wantsListing(now time.Time) bool {
	return !s.complete && !s.listing && !now.Before(s.listAt) && (s.after == nil || s.after.ended())
}

// take adds the new splits of a listing.
func (s *source) take(listing graph.Listing, now time.Time) *control.Failure {
	spec := s.node.Source
	if spec.NeedsMaxDelay && spec.MaxDelay == nil && (listing.Endless || listing.Again > 0) {
		return control.Failf(control.ReasonInvalidJob, "source %q never ends, so its event time needs a maxDelay, or no window would ever close", s.node.Name)
	}
	if !s.listed && s.after != nil {
		s.floor = s.after.lastWatermark(spec.MaxDelay)
	}
	s.listed, s.complete, s.endless = true, listing.Again == 0, listing.Endless
	s.listAt, s.lastActive = now.Add(listing.Again), cmp.Or(s.lastActive, now)

	var found []checkpoint.SplitState
	for _, split := range listing.Splits {
		if !s.known[split.Name] {
			s.known[split.Name] = true
			found = append(found, checkpoint.SplitState{
				Name: split.Name, Position: split.Position, Size: split.Size, Latest: eventtime.None, Watermark: s.floor,
			})
		}
	}
	sortSplits(found)
	s.add(found)
	return nil
}

func sortSplits(splits []checkpoint.SplitState) {
	slices.SortFunc(splits, func(a, b checkpoint.SplitState) int { return cmp.Compare(a.Name, b.Name) })
}

// lastWatermark is where a source that has ended leaves its successor. One that
// held its watermark to the end goes by the successor's delay.
func (s *source) lastWatermark(successorDelay *time.Duration) int64 {
	total := s.total()
	watermark := max(s.floor, total.Greatest)
	if s.node.Source.MaxDelay == nil && successorDelay != nil {
		watermark = max(watermark, eventtime.Add(total.Latest, -*successorDelay-1))
	}
	return watermark
}

// total sums up all tasks. Splits that a task has not confirmed yet count as unopened ones.
func (s *source) total() peer.SourceReport {
	total := s.past
	total.Least, total.Slowest = eventtime.End, eventtime.End
	for task, r := range s.reports {
		if missing := s.assigned[task] - r.Splits; missing > 0 {
			r.Unfinished, r.Active, r.Loading = r.Unfinished+missing, r.Active+missing, r.Loading+missing
			r.Least, r.Backlog = eventtime.None, -1
		}
		if r.Active > 0 {
			total.Least = min(total.Least, r.Least)
		}
		total.Unfinished, total.Active, total.Loading = total.Unfinished+r.Unfinished, total.Active+r.Active, total.Loading+r.Loading
		total.Greatest, total.Latest = max(total.Greatest, r.Greatest), max(total.Latest, r.Latest)
		total.Slowest = min(total.Slowest, r.Slowest)
		total.Done += r.Done
		if total.Backlog < 0 || r.Backlog < 0 {
			total.Backlog = -1
		} else {
			total.Backlog += r.Backlog
		}
	}
	return total
}

func (s *source) ended() bool {
	total := s.total()
	return s.complete && total.Unfinished == 0
}

// loaded reports whether every split has delivered its initial content.
func (s *source) loaded() bool {
	total := s.total()
	return s.listed && total.Loading == 0
}

// view works out what the source's tasks are told. Sources must be viewed in the graph's order.
func (s *source) view(now time.Time) peer.SourceView {
	total := s.total()
	view := peer.SourceView{Complete: s.complete, Endless: s.endless, Active: total.Active, Slowest: eventtime.End}
	switch timeout := s.node.Source.IdleTimeout; {
	case !s.listed:
		if s.after != nil {
			s.watermark = s.after.watermark
		}
	case total.Active > 0:
		s.watermark, s.lastActive = max(s.watermark, total.Least), now
	default:
		s.watermark = max(s.watermark, s.floor, total.Greatest)
		// Splits that are unfinished and not active have waited out the timeout by themselves.
		view.Idle = timeout > 0 && (total.Unfinished > 0 || now.Sub(s.lastActive) >= timeout)
	}
	view.Watermark = s.watermark
	for _, other := range s.meets {
		view.Slowest = min(view.Slowest, other.total().Slowest)
	}
	return view
}

// state returns what a checkpoint that starts now holds, but for the splits that tasks add.
// It is nil before the first listing.
func (s *source) state() *checkpoint.SourceState {
	if !s.listed {
		return nil
	}
	return &checkpoint.SourceState{Splits: slices.Clone(s.finished), Complete: s.complete, Endless: s.endless, Floor: s.floor}
}

func (s *source) describe(stats *control.StepStats) {
	total := s.total()
	stats.Splits, stats.Backlog = total.Unfinished, total.Backlog
	switch {
	case !s.complete || s.endless:
		stats.Progress = -1
	case total.Unfinished == 0:
		stats.Progress = 1
	case s.size > 0:
		stats.Progress = min(1, float64(total.Done)/float64(s.size))
	default:
		stats.Progress = 1 - float64(total.Unfinished)/float64(len(s.known))
	}
}

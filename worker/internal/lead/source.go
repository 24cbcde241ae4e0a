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

// mostListingState bounds what a source keeps for its listings, since every manifest holds it.
const mostListingState = 1 << 20

// source is the lead's account of one source: which splits exist, who reads them, and what follows
// from its tasks' reports. It does no I/O and reads no clock.
type source struct {
	node  *graph.Node
	after *source
	// meets lists the sources whose records meet this one's in some step, itself included.
	// partners lists those that it must keep close to.
	meets, partners []*source

	listed, complete, endless bool
	floor                     int64
	splits                    splitLedger
	size                      int64
	// past sums up the splits that ended in earlier attempts. No task has them.
	past peer.SourceReport
	// forgotten is how far the splits had come that are no longer known, and is nil if there are none.
	forgotten *checkpoint.Reached
	// listingState is the source's own, and resetMark the job's.
	listingState []byte
	resetMark    string

	// assigned counts each task's splits. A report that shows fewer is older than an assignment.
	assigned []int
	reports  []peer.SourceReport
	nextTask int
	unsent   []peer.Assignment

	watermark  int64
	lastActive time.Time
	idle       bool
	// listAt is when to list next, and listing whether a listing is under way.
	listAt  time.Time
	listing bool
}

// newSources returns the graph's sources in its order, with the stored splits dealt out anew.
func newSources(g *graph.Graph, tasks int, stored *checkpoint.Manifest) []*source {
	var sources []*source
	of := map[*graph.Node]*source{}
	for _, node := range g.Nodes {
		if node.Source != nil {
			s := newSource(node, tasks, stored.Step(node.Name))
			s.after = of[node.Source.After]
			sources, of[node] = append(sources, s), s
		}
	}
	for _, s := range sources {
		for _, node := range g.Meeting(s.node) {
			s.meets = append(s.meets, of[node])
		}
		for _, node := range g.Partners(s.node) {
			s.partners = append(s.partners, of[node])
		}
	}
	return sources
}

func newSource(node *graph.Node, tasks int, stored *checkpoint.Step) *source {
	s := &source{
		node: node, floor: eventtime.None, watermark: eventtime.None,
		past:     peer.SourceReport{Greatest: eventtime.None, Latest: eventtime.None},
		assigned: make([]int, tasks), reports: make([]peer.SourceReport, tasks),
	}
	for task := range s.reports {
		s.reports[task] = peer.SourceReport{
			Greatest: eventtime.None, Latest: eventtime.None, Slowest: eventtime.End, Front: eventtime.End,
		}
	}
	if stored == nil || stored.Source == nil {
		s.splits = newSplitLedger(&checkpoint.SourceState{}, nil)
		return s
	}
	state := stored.Source
	s.listed, s.complete, s.endless, s.floor = true, state.Complete, state.Endless, state.Floor
	s.listingState, s.forgotten = state.Listing, state.Forgotten
	if s.forgotten != nil {
		s.past.Greatest, s.past.Latest = s.forgotten.Watermark, s.forgotten.Latest
	}
	all := state.All()
	s.splits = newSplitLedger(state, all)
	s.deal(all)
	return s
}

// deal hands splits out in turn, in the order given.
func (s *source) deal(splits []checkpoint.SplitState) {
	byTask := make([][]checkpoint.SplitState, len(s.assigned))
	for _, split := range splits {
		s.size += split.Size
		if split.Finished {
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
	isDue := !s.complete && !s.listing && !now.Before(s.listAt)
	return isDue && (s.after == nil || s.after.ended())
}

// discovery returns what a listing that begins now is told.
func (s *source) discovery() graph.Discovery {
	d := s.splits.discovery()
	d.First, d.State = !s.listed, slices.Clone(s.listingState)
	return d
}

// take applies a listing.
func (s *source) take(listing graph.Listing, now time.Time) *control.Failure {
	spec := s.node.Source
	neverEnds := listing.Endless || listing.Again > 0
	if spec.NeedsMaxDelay && spec.MaxDelay == nil && neverEnds {
		return control.Failf(control.ReasonInvalidJob,
			"source %q never ends, so its event time needs a maxDelay, or no window would ever close", s.node.Name)
	}
	if len(listing.State) > mostListingState {
		return control.Failf(control.ReasonInvalidJob,
			"source %q keeps %d bytes of state for its listing, and the limit is 1 MiB; "+
				"keep what belongs to a split in its position",
			s.node.Name, len(listing.State))
	}
	if listing.State != nil {
		s.listingState = slices.Clone(listing.State)
	}
	if !s.listed && s.after != nil {
		s.floor = s.after.lastWatermark(spec.MaxDelay)
	}
	s.listed, s.complete, s.endless = true, listing.Again == 0, listing.Endless
	s.listAt, s.lastActive = now.Add(listing.Again), cmp.Or(s.lastActive, now)

	for _, name := range listing.Forget {
		s.forget(name)
	}
	var found []checkpoint.SplitState
	for _, split := range listing.Splits {
		if !s.splits.has(split.Name) {
			state := checkpoint.SplitState{
				Name: split.Name, Position: split.Position, Size: split.Size, Latest: eventtime.None, Watermark: s.floor,
			}
			s.splits.add(&state)
			found = append(found, state)
		}
	}
	sortSplits(found)
	s.deal(found)
	return nil
}

// forget drops a finished split, and keeps only what it did for the watermark.
func (s *source) forget(name string) {
	split := s.splits.forget(name)
	if split == nil {
		return
	}
	reached := checkpoint.Reached{Latest: split.Latest, Watermark: split.Watermark}
	if before := s.forgotten; before != nil {
		reached.Latest, reached.Watermark = max(reached.Latest, before.Latest), max(reached.Watermark, before.Watermark)
	}
	s.forgotten = &reached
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
	total.Least, total.Slowest, total.Front = eventtime.End, eventtime.End, eventtime.End
	for task, r := range s.reports {
		if missing := s.assigned[task] - r.Splits; missing > 0 {
			r.Unfinished, r.Active, r.Loading = r.Unfinished+missing, r.Active+missing, r.Loading+missing
			r.Least, r.Holder, r.Front, r.Backlog = eventtime.None, "", s.watermark, -1
		}
		if r.Active > 0 && r.Least < total.Least {
			total.Least, total.Holder = r.Least, r.Holder
		}
		total.Unfinished += r.Unfinished
		total.Active += r.Active
		total.Loading += r.Loading
		total.Greatest, total.Latest = max(total.Greatest, r.Greatest), max(total.Latest, r.Latest)
		total.Slowest, total.Front = min(total.Slowest, r.Slowest), min(total.Front, r.Front)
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
	view := peer.SourceView{
		Complete: s.complete, Endless: s.endless, Active: total.Active, Slowest: eventtime.End, Partners: eventtime.End,
	}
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
	view.Watermark, s.idle = s.watermark, view.Idle
	for _, other := range s.meets {
		view.Slowest = min(view.Slowest, other.total().Slowest)
	}
	for _, other := range s.partners {
		view.Partners = min(view.Partners, other.total().Front)
	}
	return view
}

// state returns what a checkpoint that starts now holds, but for the splits that tasks add.
// It is nil before the first listing.
func (s *source) state() *checkpoint.SourceState {
	if !s.listed {
		return nil
	}
	state := &checkpoint.SourceState{
		Complete: s.complete, Endless: s.endless, Floor: s.floor,
		Forgotten: s.forgotten, Listing: s.listingState, ResetMark: s.resetMark,
	}
	state.SplitFiles, state.Splits = s.splits.begin()
	return state
}

func (s *source) describe(stats *control.StepStats) {
	total := s.total()
	stats.Splits, stats.Backlog = total.Unfinished, total.Backlog
	if isLog(s.node) {
		if lag, known := s.node.Source.Log.Lag(); known {
			stats.LagBytes = &lag
		}
	}
	if s.node.Source.MaxDelay != nil {
		stats.WatermarkSplit = total.Holder
		stats.AwaitsSplits = !s.complete && total.Unfinished == 0 && !s.idle
	}
	switch {
	case !s.complete || s.endless:
		stats.Progress = -1
	case total.Unfinished == 0:
		stats.Progress = 1
	case s.size > 0:
		stats.Progress = min(1, float64(total.Done)/float64(s.size))
	default:
		stats.Progress = 1 - float64(total.Unfinished)/float64(len(s.splits.known))
	}
}

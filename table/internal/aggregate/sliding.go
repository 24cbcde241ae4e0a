package aggregate

import (
	"math"
	"slices"

	"github.com/weirstream/weir/internal/rolling"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/worker/window"
)

const (
	// fewPanes is the overlap up to which a window is made by merging all its panes, and fewSets that where this
	// takes time by their rows. With more, each key keeps a total that panes enter and leave.
	fewPanes = 64
	fewSets  = 4

	// The panes under which a window that is being merged, and a key's total, spill. No row's time is either.
	mergingPane = math.MinInt64
	totalPane   = math.MaxInt64
)

// slide is what a key carries from one sliding window to the next. Its fields are part of the stored format.
type slide struct {
	Total group `cbor:"total"`
	// Runs covers the panes in Total, for the sake of sketches, from which nothing can be taken out.
	Runs []rolling.Run `cbor:"runs"`
}

// A slider puts sliding windows together from their panes.
type slider struct {
	windows *closingWindows
	// total is the summarizer of a slide's Total, and rolls says whether keys should have one.
	total  summarizer
	rolls  bool
	slides *statebackend.Value[slide]
	// sketches has the indexes of the parts that are sketches, and runs those parts for each run of several panes.
	sketches []int
	runs     *paneGroups
}

func newSlider(s *step, windows *closingWindows, total summarizer) *slider {
	overlap := s.window.Size.AtMost() / s.window.Every.AtMost()
	sl := &slider{
		windows: windows, total: total, rolls: overlap > fewPanes || overlap > fewSets && s.keepsSets(),
		slides: window.NewValue[slide](windows.state, "slides"), runs: newPaneGroups(windows.state, "runs"),
	}
	for i, a := range total.accumulators {
		if _, isSketch := a.(runCardinality); isSketch {
			sl.sketches = append(sl.sketches, i)
		}
	}
	return sl
}

func (s *slider) pane(pane int64) *group {
	g := s.windows.groups.peek(&s.windows.totals, pane)
	return &g
}

func (s *slider) combine(closing *window.Closing) {
	if current, started := s.slides.Get(); started || s.rolls {
		s.roll(closing, &current, started)
		return
	}
	s.emitMerged(closing)
}

func (s *slider) emitMerged(closing *window.Closing) {
	w := s.windows
	var merged group
	w.open(&merged, mergingPane)
	for _, pane := range closing.Panes(closing.Start, closing.End) {
		w.merge(&merged, s.pane(pane), 1)
	}
	if s.hasStragglers(closing) {
		w.merge(&merged, s.pane(stragglersOf(closing.Span)), 1)
		w.Drop(stragglersOf(closing.Span))
	}
	w.emit(&w.summarizer, &merged, closing.Span)
	w.freeGroup(&merged)
}

func (s *slider) roll(closing *window.Closing, current *slide, started bool) {
	total, from := &current.Total, closing.Start
	if started {
		from = closing.NewFrom
	}
	s.total.open(total, totalPane)
	for _, pane := range closing.Panes(from, closing.End) {
		s.total.merge(total, s.pane(pane), 1)
	}
	s.fillSketches(closing, current)
	if s.hasStragglers(closing) {
		s.emitMerged(closing)
	} else {
		s.windows.emit(&s.total, total, closing.Span)
	}
	for _, i := range s.sketches {
		total.Parts[i].More = nil
	}
	// A problem cannot be taken out, so a total that has one is made anew for the next window.
	keptFrom := closing.KeptFrom
	if slices.ContainsFunc(total.Parts, func(p part) bool { return p.read().Problem != "" }) {
		total.Rows, keptFrom = 0, closing.End
	} else {
		for _, pane := range closing.Panes(closing.Start, keptFrom) {
			s.total.merge(total, s.pane(pane), -1)
		}
	}
	current.Runs = rolling.Trim(current.Runs, keptFrom, closing.Panes, s)
	if total.Rows > 0 {
		s.slides.Set(*current)
	} else {
		s.total.freeGroup(total)
		s.slides.Clear()
	}
}

// fillSketches gives the total its sketches for one window.
func (s *slider) fillSketches(closing *window.Closing, current *slide) {
	from := closing.NewFrom
	if len(current.Runs) == 0 {
		from = closing.Start
		if len(s.sketches) == 0 {
			return
		}
	}
	for _, pane := range closing.Panes(from, closing.End) {
		current.Runs = rolling.Push(current.Runs, pane, s)
	}
	for _, run := range current.Runs {
		s.mergeSketches(&current.Total, s.run(run))
	}
}

func (s *slider) mergeSketches(g, from *group) {
	for _, i := range s.sketches {
		s.windows.mergePart(i, &g.Parts[i], &from.Parts[i], 1)
	}
}

func (s *slider) run(run rolling.Run) *group {
	if run.Single() {
		return s.pane(run.First)
	}
	g := s.runs.peek(&s.windows.totals, run.First)
	return &g
}

// Sum implements [rolling.Totals], as Join and Forget do.
func (s *slider) Sum(panes []int64) {
	var sum group
	s.total.open(&sum, totalPane)
	for _, pane := range panes {
		s.mergeSketches(&sum, s.pane(pane))
	}
	s.runs.at(panes[0]).Set(sum)
}

func (s *slider) Join(earlier, later rolling.Run) {
	var sum group
	s.total.open(&sum, totalPane)
	s.mergeSketches(&sum, s.run(earlier))
	s.mergeSketches(&sum, s.run(later))
	if !later.Single() {
		s.Forget(later)
	}
	s.runs.at(earlier.First).Set(sum)
}

func (s *slider) Forget(run rolling.Run) { s.runs.at(run.First).Clear() }

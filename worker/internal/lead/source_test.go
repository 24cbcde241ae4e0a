package lead

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/peer"
)

var start = time.Unix(0, 0)

func sourceNode(name string, spec graph.Source) *graph.Node {
	return &graph.Node{StepInfo: checkpoint.StepInfo{Name: name}, Source: &spec}
}

func listed(t *testing.T, s *source, listing graph.Listing, names ...string) {
	t.Helper()
	for _, name := range names {
		listing.Splits = append(listing.Splits, graph.Split{Name: name})
	}
	if failure := s.take(listing, start); failure != nil {
		t.Fatal(failure)
	}
}

func dealt(s *source) string {
	var text []string
	for _, assignment := range s.unsent {
		for _, split := range assignment.Splits {
			text = append(text, fmt.Sprintf("%s>%d", split.Name, assignment.Task))
		}
	}
	s.unsent = nil
	return strings.Join(text, " ")
}

func TestSplitsAreDealtInNameOrderAndOnlyOnce(t *testing.T) {
	stored := &checkpoint.Step{Source: &checkpoint.SourceState{Splits: []checkpoint.SplitState{{Name: "a", Finished: true}, {Name: "b"}}}}
	s := newSource(sourceNode("files", graph.Source{}), 2, stored)
	if got := dealt(s); got != "b>0" {
		t.Errorf("the restore dealt %q", got)
	}
	listed(t, s, graph.Listing{Again: time.Second}, "e", "a", "c", "b", "d")
	if got := dealt(s); got != "d>0 c>1 e>1" {
		t.Errorf("the listing dealt %q", got)
	}
}

func TestEndlessSourceNeedsAMaxDelay(t *testing.T) {
	s := newSource(sourceNode("live", graph.Source{Timed: true, NeedsMaxDelay: true}), 1, nil)
	if failure := s.take(graph.Listing{Endless: true}, start); failure == nil || !strings.Contains(failure.Message, "maxDelay") {
		t.Errorf("got %v", failure)
	}
}

func TestUnconfirmedSplitsHoldTheWatermark(t *testing.T) {
	s := newSource(sourceNode("files", graph.Source{}), 2, nil)
	listed(t, s, graph.Listing{Again: time.Second}, "a", "b")
	s.reports[0] = peer.SourceReport{Splits: 1, Greatest: 50}
	if got := s.view(start).Watermark; got != eventtime.None {
		t.Errorf("before task 1 has reported, the watermark is %d", got)
	}
	s.reports[1] = peer.SourceReport{Splits: 1, Unfinished: 1, Active: 1, Least: 20, Greatest: 20}
	if got := s.view(start).Watermark; got != 20 {
		t.Errorf("while it reads, the watermark is %d", got)
	}
	s.reports[1] = peer.SourceReport{Splits: 1, Greatest: 30}
	if got := s.view(start).Watermark; got != 50 {
		t.Errorf("once all is read, the watermark is %d", got)
	}
}

func TestSourceWithoutSplitsGoesIdleAfterItsTimeout(t *testing.T) {
	s := newSource(sourceNode("files", graph.Source{IdleTimeout: time.Minute}), 1, nil)
	listed(t, s, graph.Listing{Again: time.Second})
	if early, late := s.view(start.Add(time.Second)).Idle, s.view(start.Add(time.Minute)).Idle; early || !late {
		t.Errorf("idle after a second: %v, after a minute: %v", early, late)
	}
}

func TestSuccessorWaitsAndContinuesTheWatermark(t *testing.T) {
	delay := 10 * time.Nanosecond
	history := sourceNode("history", graph.Source{Timed: true})
	live := sourceNode("live", graph.Source{Timed: true, MaxDelay: &delay, After: history})
	sources := newSources(&graph.Graph{Nodes: []*graph.Node{history, live}}, 1, nil)
	listed(t, sources[0], graph.Listing{}, "file")
	if sources[1].wantsListing(start) {
		t.Fatal("live starts before history has ended")
	}
	sources[0].reports[0] = peer.SourceReport{Splits: 1, Latest: 100, Greatest: eventtime.None}
	if !sources[1].wantsListing(start) {
		t.Fatal("live does not start after history")
	}
	listed(t, sources[1], graph.Listing{Endless: true}, "partition")
	if got := sources[1].unsent[0].Splits[0].Watermark; got != 89 {
		t.Errorf("live starts at watermark %d, want 89", got)
	}
}

func TestOnlySourcesThatMeetWaitForEachOther(t *testing.T) {
	a, b, apart := sourceNode("a", graph.Source{}), sourceNode("b", graph.Source{}), sourceNode("apart", graph.Source{})
	join := &graph.Node{Inputs: []graph.Input{{From: a, Route: graph.Keyed}, {From: b, Route: graph.Keyed}, {From: apart, Route: graph.Broadcast}}}
	sources := newSources(&graph.Graph{Nodes: []*graph.Node{a, b, apart, join}}, 1, nil)
	for i, slowest := range []int64{30, 20, 10} {
		sources[i].reports[0].Slowest = slowest
	}
	if got := sources[0].view(start).Slowest; got != 20 {
		t.Errorf("a waits for watermark %d, want 20", got)
	}
}

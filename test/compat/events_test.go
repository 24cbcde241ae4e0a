package compat_test

import (
	"maps"
	"slices"
	"time"
)

// An event is a record of either job.
type event struct {
	ID   int
	User int
	N    int
	At   time.Time
}

const users = 3

// eventAt returns event i of a series with one a minute. Its users take turns unevenly, which makes sessions.
func eventAt(i int) event {
	return event{ID: i, User: (i + i/4) % users, N: i * 7 % 11, At: start.Add(time.Duration(i) * time.Minute)}
}

// A pane is one user's events in one window, in order of time.
type pane struct {
	user       int
	start, end time.Time
	events     []event
}

func (p pane) each(field func(event) int) (values []int) {
	for _, e := range p.events {
		values = append(values, field(e))
	}
	return values
}

func idOf(e event) int { return e.ID }
func nOf(e event) int  { return e.N }

func sum(values []int) (total int) {
	for _, v := range values {
		total += v
	}
	return total
}

// byUser returns each user's events in order of time.
func byUser(events []event) [][]event {
	groups := map[int][]event{}
	for _, e := range slices.SortedFunc(slices.Values(events), func(a, b event) int { return a.At.Compare(b.At) }) {
		groups[e.User] = append(groups[e.User], e)
	}
	return slices.Collect(maps.Values(groups))
}

// gridPanes tries each window from first on, up to the last event.
func gridPanes(events []event, first time.Time, size, every time.Duration) (panes []pane) {
	for _, own := range byUser(events) {
		for from := first; !from.After(own[len(own)-1].At); from = from.Add(every) {
			p := pane{user: own[0].User, start: from, end: from.Add(size)}
			p.events = slices.DeleteFunc(slices.Clone(own), func(e event) bool { return e.At.Before(p.start) || !e.At.Before(p.end) })
			if len(p.events) > 0 {
				panes = append(panes, p)
			}
		}
	}
	return panes
}

// sessionPanes ends a session gap after its last event, or longest after its first.
func sessionPanes(events []event, gap, longest time.Duration) (panes []pane) {
	for _, own := range byUser(events) {
		for i, e := range own {
			if i == 0 || !e.At.Before(panes[len(panes)-1].end) {
				panes = append(panes, pane{user: e.User, start: e.At})
			}
			p := &panes[len(panes)-1]
			p.events, p.end = append(p.events, e), p.start.Add(min(e.At.Sub(p.start)+gap, longest))
		}
	}
	return panes
}

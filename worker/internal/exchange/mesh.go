package exchange

import (
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/worker/graph"
)

// Layout says which worker runs which tasks: worker w runs tasks w*Slots up to (w+1)*Slots of every stage.
type Layout struct {
	Workers, Slots int
	// Worker is this worker's index.
	Worker    int
	KeyGroups int
}

// Tasks is the number of tasks per stage in the whole job.
func (l Layout) Tasks() int { return l.Workers * l.Slots }

// WorkerOf returns the worker that runs a task.
func (l Layout) WorkerOf(task int) int { return task / l.Slots }

// targets lists the tasks of a range that one task sends to.
func (l Layout) targets(route graph.Route, from, first, end int) (tasks []int) {
	if route == graph.Forward {
		first, end = max(first, from), min(end, from+1)
	}
	stride := 1
	if route == graph.Broadcast {
		stride = l.Slots
	}
	for task := first; task < end; task += stride {
		tasks = append(tasks, task)
	}
	return tasks
}

// mostLanes bounds the trunks between two workers.
const mostLanes = 4

// Endpoint is one task's connection to all others.
type Endpoint struct {
	Stage *graph.Stage
	Task  int
	// Signal rings when a frame arrives or a full channel gets room.
	Signal Signal
	Inbox  *Inbox
	Outbox *Outbox
}

// Mesh is one worker's ends of all channels of an attempt.
type Mesh struct {
	Endpoints []*Endpoint
	// Trunks must each be given a stream to the worker at their other end.
	Trunks map[TrunkID]*Trunk

	layout Layout
	budget Budget
	// purses is the number of parts that the budget has.
	purses int
	// owners maps each key group to its task.
	owners []uint16
}

// NewMesh connects this worker's tasks with each other, and prepares their channels to other workers.
func NewMesh(stages []*graph.Stage, layout Layout, budget Budget) *Mesh {
	m := &Mesh{Trunks: map[TrunkID]*Trunk{}, layout: layout, budget: budget, owners: make([]uint16, layout.KeyGroups)}
	// A node's entry holds its stage's endpoints by task, and nil for those of other workers.
	endpoints := map[*graph.Node][]*Endpoint{}
	for _, stage := range stages {
		byTask := make([]*Endpoint, layout.Tasks())
		for slot := range layout.Slots {
			task := layout.Worker*layout.Slots + slot
			byTask[task] = &Endpoint{
				Stage: stage, Task: task, Signal: NewSignal(),
				Inbox: &Inbox{watermark: eventtime.None}, Outbox: newOutbox(),
			}
			m.Endpoints = append(m.Endpoints, byTask[task])
		}
		for _, node := range stage.Nodes {
			endpoints[node] = byTask
		}
		m.purses += len(stage.Head().Inputs) * layout.Slots
	}
	for group := range m.owners {
		m.owners[group] = uint16(keygroup.Owner(group, layout.KeyGroups, layout.Tasks()))
	}
	for _, stage := range stages {
		head := stage.Head()
		for i, input := range head.Inputs {
			m.connect(edgeID{head, i}, endpoints[input.From], endpoints[head])
		}
	}
	for _, endpoint := range m.Endpoints {
		endpoint.Inbox.pace = NewPace(len(endpoint.Inbox.intakes))
	}
	for _, trunk := range m.Trunks {
		trunk.pause = min(time.Duration(len(m.Trunks))*pausePerTrunk, longestPause)
	}
	return m
}

// connect makes the ends of an input's channels that lie in this worker. A nil endpoint lies in another.
func (m *Mesh) connect(id edgeID, senders, receivers []*Endpoint) {
	l, input := m.layout, id.to.Inputs[id.input]
	channels := len(l.targets(input.Route, 0, 0, l.Tasks()))
	for from, sender := range senders {
		wallet := m.budget.newPurse(m.purses, channels)
		if sender == nil {
			for _, to := range l.targets(input.Route, from, l.Worker*l.Slots, (l.Worker+1)*l.Slots) {
				in := receivers[to].addIntake(input)
				m.trunkFor(l.WorkerOf(from), id, from, to).addIncoming(id.to.Name, in, input.Link, wallet)
			}
			continue
		}
		e := &edge{outbox: sender.Outbox, purse: wallet, owners: m.owners}
		sender.Outbox.edges[id] = e
		for _, to := range l.targets(input.Route, from, 0, l.Tasks()) {
			out := &outlet{credit: newCredit(sender.Signal, wallet), told: eventtime.None}
			e.outlets = append(e.outlets, out)
			if receivers[to] == nil {
				m.trunkFor(l.WorkerOf(to), id, from, to).addOutgoing(id.to.Name, out)
				continue
			}
			in := receivers[to].addIntake(input)
			out.queue, in.refund = &in.queue, out.credit.refund
		}
	}
}

func (e *Endpoint) addIntake(input graph.Input) *intake {
	in := &intake{
		queue: queue{reader: e.Signal, watcher: e.Signal}, slot: input.Slot,
		timed: input.CarriesWatermark(), watermark: eventtime.None,
	}
	e.Inbox.intakes = append(e.Inbox.intakes, in)
	return in
}

// trunkFor returns the trunk of a channel to or from another worker, and adds the channel to its shape.
func (m *Mesh) trunkFor(worker int, id edgeID, from, to int) *Trunk {
	key := TrunkID{Worker: worker, Lane: (from + to) % min(m.layout.Slots, mostLanes)}
	if m.Trunks[key] == nil {
		m.Trunks[key] = &Trunk{urgent: NewSignal(), idly: NewSignal()}
	}
	trunk := m.Trunks[key]
	trunk.Shape = xxh3.HashStringSeed(fmt.Sprintln(id.to.Name, id.input, from, to), trunk.Shape)
	return trunk
}

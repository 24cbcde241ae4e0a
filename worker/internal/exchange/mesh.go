package exchange

import (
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

// targets lists the tasks that one task sends to.
func (l Layout) targets(route graph.Route, from int) []int {
	if route == graph.Forward {
		return []int{from}
	}
	stride := 1
	if route == graph.Broadcast {
		stride = l.Slots
	}
	var tasks []int
	for task := 0; task < l.Tasks(); task += stride {
		tasks = append(tasks, task)
	}
	return tasks
}

// Endpoint is one task's connection to all others.
type Endpoint struct {
	Stage *graph.Stage
	Task  int
	// Signal rings when a frame arrives or a full channel gets room.
	Signal Signal
	Inbox  *Inbox
	Outbox *Outbox
}

// ChannelID names a channel between two workers.
type ChannelID struct {
	Step  string `json:"step"`
	Input int    `json:"input"`
	From  int    `json:"from"`
	To    int    `json:"to"`
}

// Mesh is one worker's ends of all channels of an attempt.
type Mesh struct {
	Endpoints []*Endpoint
	// Outgoing channels must each be run, and incoming ones served.
	Outgoing []*Outgoing
	Incoming map[ChannelID]*Incoming
}

// NewMesh connects this worker's tasks with each other, and prepares their channels to other workers.
func NewMesh(stages []*graph.Stage, layout Layout) *Mesh {
	m := &Mesh{Incoming: map[ChannelID]*Incoming{}}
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
	}
	owners := make([]uint16, layout.KeyGroups)
	for group := range owners {
		owners[group] = uint16(keygroup.Owner(group, layout.KeyGroups, layout.Tasks()))
	}
	for _, stage := range stages {
		head := stage.Head()
		for i, input := range head.Inputs {
			for from, sender := range endpoints[input.From] {
				e := &edge{owners: owners}
				for _, to := range layout.targets(input.Route, from) {
					id := ChannelID{Step: head.Name, Input: i, From: from, To: to}
					e.outlets = append(e.outlets, m.connect(id, input, sender, endpoints[head][to]))
				}
				if sender != nil {
					e.outbox = sender.Outbox
					sender.Outbox.edges[edgeID{head, i}] = e
				}
			}
		}
	}
	for _, endpoint := range m.Endpoints {
		endpoint.Inbox.pace = NewPace(len(endpoint.Inbox.intakes))
	}
	return m
}

// connect makes the ends of a channel that lie in this worker. A nil endpoint lies in another.
func (m *Mesh) connect(id ChannelID, input graph.Input, sender, receiver *Endpoint) *outlet {
	var in *intake
	if receiver != nil {
		in = &intake{
			queue: queue{reader: receiver.Signal}, slot: input.Slot,
			timed: input.Route != graph.Broadcast, watermark: eventtime.None,
		}
		receiver.Inbox.intakes = append(receiver.Inbox.intakes, in)
	}
	if sender == nil {
		if in != nil {
			m.Incoming[id] = newIncoming(in, input.Link)
		}
		return nil
	}
	out := &outlet{credit: newCredit(sender.Signal), told: eventtime.None}
	if in == nil {
		out.queue = &queue{reader: NewSignal()}
		m.Outgoing = append(m.Outgoing, &Outgoing{ID: id, queue: out.queue, credit: out.credit})
	} else {
		out.queue = &in.queue
		in.grant = func(size int) { out.credit.grant(1, size) }
	}
	return out
}

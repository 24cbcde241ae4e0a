package exchange

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/worker/graph"
)

// pipe is one end of a stream in memory.
type pipe struct {
	ctx     context.Context
	in, out chan rpc.Bytes
	sent    *atomic.Int64
}

func (p pipe) SendMsg(message any) error {
	select {
	case p.out <- *message.(*rpc.Bytes):
		p.sent.Add(int64(len(*message.(*rpc.Bytes))))
		return nil
	case <-p.ctx.Done():
		return p.ctx.Err()
	}
}

func (p pipe) RecvMsg(message any) error {
	select {
	case *message.(*rpc.Bytes) = <-p.in:
		return nil
	case <-p.ctx.Done():
		return p.ctx.Err()
	}
}

// shuffle is a job of two stages on several workers, whose tasks the test plays.
type shuffle struct {
	meshes             []*Mesh
	senders, receivers []*Endpoint
	// sent counts the bytes that have passed between workers.
	sent atomic.Int64
}

func newShuffle(t *testing.T, workers, slots int, budget int64) *shuffle {
	from := &graph.Node{StepInfo: checkpoint.StepInfo{Name: "from"}}
	to := &graph.Node{StepInfo: checkpoint.StepInfo{Name: "to"}}
	to.Inputs = []graph.Input{{From: from, Route: graph.Keyed, Link: wordLink{}}}
	stages := []*graph.Stage{{Nodes: []*graph.Node{from}}, {Nodes: []*graph.Node{to}}}
	s := &shuffle{}
	for worker := range workers {
		m := NewMesh(stages, Layout{Workers: workers, Slots: slots, Worker: worker, KeyGroups: 128}, Budget{Bytes: budget})
		s.meshes = append(s.meshes, m)
		s.senders, s.receivers = append(s.senders, m.Endpoints[:slots]...), append(s.receivers, m.Endpoints[slots:]...)
	}
	for _, sender := range s.senders {
		edgeOf(sender).sender = &lane{}
		sender.Outbox.Wait = func() { <-sender.Signal }
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	ctx := t.Context()
	run := func(trunk *Trunk, end pipe) {
		running.Go(func() { _ = trunk.Send(ctx, end) }) // it fails only when the test ends
		running.Go(func() {
			if err := trunk.Receive(end); ctx.Err() == nil {
				t.Error(err)
			}
		})
	}
	for worker, m := range s.meshes {
		for id, near := range m.Trunks {
			if far := s.meshes[id.Worker].Trunks[TrunkID{worker, id.Lane}]; far.Shape != near.Shape {
				t.Fatalf("workers %d and %d disagree on their channels", worker, id.Worker)
			} else if id.Worker < worker {
				there, back := make(chan rpc.Bytes), make(chan rpc.Bytes)
				run(near, pipe{ctx, back, there, &s.sent})
				run(far, pipe{ctx, there, back, &s.sent})
			}
		}
	}
	return s
}

func edgeOf(sender *Endpoint) *edge {
	for _, e := range sender.Outbox.edges {
		return e
	}
	return nil
}

// auditor checks that each sender's words come in order, and between the right barriers.
type auditor struct {
	t        *testing.T
	barriers int
	last     map[string]int
	words    int
}

func (a *auditor) Checkpoint(graph.Barrier) { a.barriers++ }

func (a *auditor) Consume(_ int, batch graph.Batch) time.Duration {
	fields := strings.SplitN(string(batch.(word)), " ", 4)
	number, _ := strconv.Atoi(fields[2])
	if fields[1] != strconv.Itoa(a.barriers) || number <= a.last[fields[0]] {
		a.t.Errorf("%v came after barrier %d and word %d", fields[:3], a.barriers, a.last[fields[0]])
	}
	a.last[fields[0]] = number
	a.words++
	return 0
}

func TestBatchesOfAnySizeKeepTheirPlaceAmongBarriers(t *testing.T) {
	const rounds, words = 5, 60
	for _, size := range [][2]int{{1, 4}, {5, 1}, {3, 2}, {2, 6}} {
		s := newShuffle(t, size[0], size[1], 256<<10)
		var tasks sync.WaitGroup
		for i, sender := range s.senders {
			tasks.Go(func() {
				random := rand.New(rand.NewPCG(1, uint64(i)))
				for round := range rounds {
					for n := range words {
						padding := strings.Repeat("x", []int{0, 100, 5000, 20_000, 150_000}[random.IntN(5)])
						text := fmt.Sprintf("%d %d %d %s", i, round, round*words+n+1, padding)
						edgeOf(sender).Send(random.IntN(len(s.receivers)), word(text))
					}
					sender.Outbox.Barrier(graph.Barrier{})
				}
				sender.Outbox.End()
			})
		}
		var total atomic.Int64
		for _, receiver := range s.receivers {
			tasks.Go(func() {
				audit := &auditor{t: t, last: map[string]int{}}
				for !receiver.Inbox.Ended() {
					if !receiver.Inbox.Deliver(audit) {
						<-receiver.Signal
					}
				}
				if total.Add(int64(audit.words)); audit.barriers != rounds || receiver.Inbox.Watermark() != eventtime.End {
					t.Errorf("a task ended after %d barriers, at %d", audit.barriers, receiver.Inbox.Watermark())
				}
			})
		}
		if tasks.Wait(); total.Load() != int64(rounds*words*len(s.senders)) {
			t.Errorf("%d workers of %d slots delivered %d words", size[0], size[1], total.Load())
		}
	}
}

func TestASenderHasOneLargeBatchInFlight(t *testing.T) {
	s := newShuffle(t, 1, 4, 1<<20)
	sender, large := s.senders[0], word(strings.Repeat("x", 1<<20))
	waited := 0
	sender.Outbox.Wait = func() {
		waited++
		drain(s.receivers[waited-1].Inbox, new(transcript))
	}
	for target := range s.receivers {
		if edgeOf(sender).Send(target, large); waited != target {
			t.Fatalf("batch %d left after %d were consumed", target, waited)
		}
	}
}

func TestAHotTaskFetchesLargeBatchesOneAtATime(t *testing.T) {
	const size = 2 * pullAhead
	s := newShuffle(t, 8, 1, 1<<20)
	for _, sender := range s.senders[1:] {
		edgeOf(sender).Send(0, word(strings.Repeat("x", size)))
	}
	hot := s.receivers[0]
	for got := new(transcript); len(*got) < len(s.senders)-1; {
		if !hot.Inbox.Deliver(got) {
			<-hot.Signal
		}
		if fetched := int(s.sent.Load() / size); fetched > len(*got)+1 {
			t.Fatalf("%d batches were sent to a task that has consumed %d", fetched, len(*got))
		}
	}
}

func TestBareWatermarksCrossBetweenWorkers(t *testing.T) {
	s := newShuffle(t, 3, 1, 1<<20)
	for watermark := range int64(3) {
		for _, sender := range s.senders {
			sender.Outbox.Advance(watermark, false)
			sender.Outbox.Tell()
		}
		for _, receiver := range s.receivers {
			for receiver.Inbox.Watermark() < watermark {
				if !receiver.Inbox.Deliver(new(transcript)) {
					<-receiver.Signal
				}
			}
		}
	}
}

func TestTrunksDoNotGrowWithPairsOfTasks(t *testing.T) {
	if got := len(newShuffle(t, 5, 16, 1<<20).meshes[2].Trunks); got != 4*mostLanes {
		t.Errorf("a worker has %d trunks to its 4 peers", got)
	}
}

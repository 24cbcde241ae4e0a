package exchange

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/worker/graph"
)

const (
	// pausePerTrunk keeps the messages that carry nothing urgent to 67 a second and worker, however many its peers are.
	pausePerTrunk = 15 * time.Millisecond
	longestPause  = time.Second
)

// Stream is the gRPC stream that carries a trunk.
type Stream interface {
	SendMsg(message any) error
	RecvMsg(message any) error
}

// BadRecordsError is a record that could not be encoded or decoded, as opposed to a broken stream.
type BadRecordsError struct {
	Step string
	Err  error
}

func (e *BadRecordsError) Error() string {
	return fmt.Sprintf("step %q: records cannot travel between workers: %v", e.Step, e.Err)
}

// TrunkID names one of a worker's trunks.
type TrunkID struct {
	// Worker is at the other end.
	Worker int
	// Lane tells apart the few trunks between two workers of several slots, which encode their records side by side.
	Lane int
}

// A Trunk carries many channels between two workers, both ways. Each message holds the frames and the credit
// that all of them have ready. Its receiver never waits for a task, so no channel can hold up another.
type Trunk struct {
	// Shape is equal at both ends if they agree on the channels, which they number in the same order.
	Shape    uint64
	outgoing []*outgoing
	incoming []*incoming
	attached atomic.Bool

	// urgent asks for a message now. Bare watermarks and a little credit ring idly, and go at most once per pause.
	urgent, idly Signal
	pause        time.Duration
}

// outgoing is a channel to a task of the other worker.
type outgoing struct {
	step string
	*outlet
	// offered holds the large batches that the receiver has heard of, and pulls counts those that it has asked for.
	offered []Frame
	pulls   atomic.Int32
}

// incoming is a channel from a task of the other worker.
type incoming struct {
	step   string
	intake *intake
	link   graph.Link
	// The rest is what the task has said and the sender has not been sent.
	batches, size atomic.Int32
	bytes         atomic.Int64
	pulls         atomic.Bool
}

func (t *Trunk) addOutgoing(step string, out *outlet) {
	out.queue = &queue{reader: t.urgent, watcher: t.idly}
	t.outgoing = append(t.outgoing, &outgoing{step: step, outlet: out})
}

// addIncoming takes the purse of a sender like the one at the other end.
func (t *Trunk) addIncoming(step string, from *intake, link graph.Link, like *purse) {
	in := &incoming{step: step, intake: from, link: link}
	t.incoming = append(t.incoming, in)
	from.pull = func() {
		in.pulls.Store(true)
		t.urgent.Ring()
	}
	// What is owed without haste, on all of a sender's channels, leaves it half of its purse.
	idleBytes := like.limit / int64(2*like.channels)
	from.refund = func(r refund) {
		in.size.Store(r.Size)
		bytes, batches := in.bytes.Add(r.Bytes), in.batches.Add(r.Batches)
		if batches >= window/2 || bytes > idleBytes {
			t.urgent.Ring()
		} else {
			t.idly.Ring()
		}
	}
}

// Attach reports whether the caller is the first to serve the trunk. A second stream would repeat or lose frames.
func (t *Trunk) Attach() bool { return !t.attached.Swap(true) }

// Send writes to the stream until it fails or ctx ends.
func (t *Trunk) Send(ctx context.Context, stream Stream) error {
	paused := time.NewTimer(t.pause)
	defer paused.Stop()
	idly := t.idly
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-paused.C:
			idly = t.idly
			continue
		case <-t.urgent:
		case <-idly:
		}
		m := message{stream: stream}
		t.gather(&m)
		if m.err != nil {
			return m.err
		}
		if m.sent {
			idly = nil
			paused.Reset(t.pause)
		}
	}
}

// gather sends all that is ready.
func (t *Trunk) gather(m *message) {
	for i, in := range t.incoming {
		pulled := in.pulls.Load() && in.pulls.Swap(false)
		if pulled {
			m.add(i, in.step, Frame{Kind: pull})
		}
		if in.batches.Load() > 0 {
			owed := refund{Batches: in.batches.Swap(0), Size: in.size.Load(), Bytes: in.bytes.Swap(0)}
			m.add(i, in.step, Frame{Kind: grant, credit: owed})
		}
	}
	for i, out := range t.outgoing {
		for out.pulls.Load() > 0 && len(out.offered) > 0 {
			out.pulls.Add(-1)
			m.add(i, out.step, Frame{Kind: delivery, Batch: out.offered[0].Batch, bytes: out.offered[0].bytes})
			out.offered[0] = Frame{}
			out.offered = out.offered[1:]
		}
		for frame, ok := out.queue.pop(); ok; frame, ok = out.queue.pop() {
			if frame.Kind == Records && out.credit.purse.large(frame.bytes) {
				out.offered = append(out.offered, frame)
				frame = Frame{Kind: offer, Watermark: frame.Watermark, bytes: frame.bytes}
			}
			m.add(i, out.step, frame)
		}
	}
	m.send()
}

// Receive hands the stream's frames to their tasks until it fails.
func (t *Trunk) Receive(stream Stream) error {
	for {
		var data rpc.Bytes
		if err := stream.RecvMsg(&data); err != nil {
			return err
		}
		for len(data) > 0 {
			channel, frame, rest, err := cutFrame(data)
			if err == nil {
				err = t.take(channel, frame)
			}
			if err != nil {
				return err
			}
			data = rest
		}
	}
}

var errStrayFrame = errors.New("a frame from another worker fits no channel")

func (t *Trunk) take(channel int, data []byte) error {
	if kind := Kind(data[0]); kind == grant || kind == pull {
		return t.takeAnswer(channel, data)
	}
	if channel >= len(t.incoming) {
		return errStrayFrame
	}
	in := t.incoming[channel]
	switch frame, err := decodeFrame(data, in.link); {
	case err != nil:
		return &BadRecordsError{in.step, err}
	case frame.Kind != delivery:
		in.intake.push(frame)
	case !in.intake.fulfil(frame.Batch):
		return errStrayFrame
	}
	return nil
}

// takeAnswer takes a frame that travels against its channel.
func (t *Trunk) takeAnswer(channel int, data []byte) error {
	switch frame, err := decodeFrame(data, nil); {
	case err != nil:
		return err
	case channel >= len(t.outgoing):
		return errStrayFrame
	case frame.Kind == grant:
		t.outgoing[channel].credit.refund(frame.credit)
	default:
		t.outgoing[channel].pulls.Add(1)
		t.urgent.Ring()
	}
	return nil
}

package exchange

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/worker/graph"
)

// Stream is the gRPC stream that carries one channel: frames one way, and credit the other.
type Stream interface {
	SendMsg(message any) error
	RecvMsg(message any) error
}

// ErrBadRecords marks a record that could not be encoded or decoded, as opposed to a broken stream.
var ErrBadRecords = errors.New("records cannot travel between workers")

type grantMessage struct{ Batches, Size int32 }

// Outgoing is a channel to a task of another worker.
type Outgoing struct {
	ID     ChannelID
	queue  *queue
	credit *credit
}

// Send writes the channel's frames to the stream until either fails.
func (o *Outgoing) Send(ctx context.Context, stream Stream) error {
	lastSize := 0
	for {
		frame, ok := o.queue.pop()
		if !ok {
			select {
			case <-o.queue.reader:
				continue
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		// gRPC keeps the bytes after SendMsg returns, so each frame needs its own.
		capacity := 2 * headerBytes
		if frame.Kind == Records {
			capacity += lastSize + lastSize/8
		}
		data, err := frame.encode(make([]byte, 0, capacity))
		if err != nil {
			return fmt.Errorf("%w: %w", ErrBadRecords, err)
		}
		if frame.Kind == Records {
			lastSize = len(data)
			frame.Batch.Release()
		}
		if err := stream.SendMsg((*rpc.Bytes)(&data)); err != nil {
			return err
		}
	}
}

// ReceiveCredit reads the receiver's grants until the stream fails.
func (o *Outgoing) ReceiveCredit(stream Stream) error {
	for {
		var data rpc.Bytes
		if err := stream.RecvMsg(&data); err != nil {
			return err
		}
		var grant grantMessage
		if _, err := binary.Decode(data, binary.BigEndian, &grant); err != nil {
			return errCutFrame
		}
		o.credit.grant(int(grant.Batches), int(grant.Size))
	}
}

// Incoming is a channel from a task of another worker.
type Incoming struct {
	intake *intake
	link   graph.Link
	// owed is credit that the task has granted and the sender has not been sent.
	owed     *credit
	attached atomic.Bool
}

func newIncoming(in *intake, link graph.Link) *Incoming {
	owed := &credit{sender: NewSignal()}
	in.grant = func(size int) { owed.grant(1, size) }
	return &Incoming{intake: in, link: link, owed: owed}
}

// Attach reports whether the caller is the first to serve the channel. A second stream would repeat or lose frames.
func (in *Incoming) Attach() bool { return !in.attached.Swap(true) }

// Receive hands the stream's frames to the task until the stream fails.
func (in *Incoming) Receive(stream Stream) error {
	for {
		var data rpc.Bytes
		if err := stream.RecvMsg(&data); err != nil {
			return err
		}
		frame, err := decodeFrame(data, in.link)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrBadRecords, err)
		}
		in.intake.push(frame)
	}
}

// SendCredit passes the task's grants on until the stream fails or ctx ends.
func (in *Incoming) SendCredit(ctx context.Context, stream Stream) error {
	for {
		select {
		case <-in.owed.sender:
		case <-ctx.Done():
			return ctx.Err()
		}
		data, err := binary.Append(nil, binary.BigEndian, grantMessage{Batches: in.owed.batches.Swap(0), Size: in.owed.size.Load()})
		if err != nil {
			return err
		}
		if err := stream.SendMsg((*rpc.Bytes)(&data)); err != nil {
			return err
		}
	}
}

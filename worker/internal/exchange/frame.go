// Package exchange moves batches, watermarks and barriers between tasks.
//
// Each pair of tasks that an input connects has a channel, which keeps order. A channel holds a
// few batches at most, and its receiver sizes them by how fast it works, so whatever is in
// flight drains in a fraction of a second however slow the job is. Markers need no room and
// never wait, which keeps barrier alignment free of deadlock.
//
// A [Budget] bounds the bytes in flight, however many channels there are. It is divided among senders and never
// pooled between them, so that what waits behind one's barrier cannot keep another from reaching its own.
//
// The channels between two workers share a [Trunk].
//
// An [Inbox] and an [Outbox] each belong to one task's goroutine.
package exchange

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/weirstream/weir/worker/graph"
)

// Kind says what a frame carries besides its watermark.
type Kind byte

// The kinds of frame.
const (
	// Progress carries the watermark alone.
	Progress Kind = iota
	// Idle says that the sender holds no watermark back until its next Progress or Records.
	Idle
	Records
	Barrier
	// End says that only barriers follow.
	End

	// The other kinds pass only between workers.

	// offer keeps the place of a large batch, which stays with its sender until the receiver is ready for it.
	offer
	// pull asks for a channel's oldest offered batch, and delivery brings it.
	pull
	delivery
	// grant returns credit.
	grant
)

// Frame is what travels on a channel.
type Frame struct {
	Kind Kind
	// Watermark holds after the frame's records.
	Watermark int64
	Batch     graph.Batch
	Barrier   graph.Barrier
	// bytes is what the batch weighed at its sender.
	bytes  int64
	credit refund
}

// A refund is the room that a receiver has made, and the number of records that it wants in a batch.
type refund struct {
	Batches, Size int32
	Bytes         int64
}

const headerBytes = 1 + 8 + 8

var errCutFrame = errors.New("a frame from another worker is cut short")

func (f Frame) encode(dst []byte) ([]byte, error) {
	dst = binary.BigEndian.AppendUint64(append(dst, byte(f.Kind)), uint64(f.Watermark))
	dst = binary.BigEndian.AppendUint64(dst, uint64(f.bytes))
	switch f.Kind {
	case Records, delivery:
		return f.Batch.Encode(dst)
	case grant:
		return binary.Append(dst, binary.BigEndian, f.credit)
	case Barrier:
		return binary.Append(dst, binary.BigEndian, f.Barrier)
	default:
		return dst, nil
	}
}

func decodeFrame(data []byte, link graph.Link) (Frame, error) {
	if len(data) < headerBytes {
		return Frame{}, errCutFrame
	}
	f := Frame{Kind: Kind(data[0]), Watermark: int64(binary.BigEndian.Uint64(data[1:]))}
	f.bytes = int64(binary.BigEndian.Uint64(data[9:]))
	var err error
	switch body := data[headerBytes:]; f.Kind {
	case Progress, Idle, End, offer, pull:
	case Records, delivery:
		f.Batch, err = link.Decode(body)
	case grant:
		if _, short := binary.Decode(body, binary.BigEndian, &f.credit); short != nil {
			err = errCutFrame
		}
	case Barrier:
		if _, short := binary.Decode(body, binary.BigEndian, &f.Barrier); short != nil {
			err = errCutFrame
		}
	default:
		err = fmt.Errorf("a frame from another worker has the unknown kind %d", f.Kind)
	}
	return f, err
}

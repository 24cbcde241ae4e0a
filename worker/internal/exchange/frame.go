// Package exchange moves batches, watermarks and barriers between tasks.
//
// Each pair of tasks that an input connects has a channel, which keeps order. A channel holds a
// few batches at most, and its receiver sizes them by how fast it works, so whatever is in
// flight drains in a fraction of a second however slow the job is. Markers need no room and
// never wait, which keeps barrier alignment free of deadlock.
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
)

// Frame is what travels on a channel.
type Frame struct {
	Kind Kind
	// Watermark holds after the frame's records.
	Watermark int64
	Batch     graph.Batch
	Barrier   graph.Barrier
}

const headerBytes = 1 + 8

var errCutFrame = errors.New("a frame from another worker is cut short")

func (f Frame) encode(dst []byte) ([]byte, error) {
	dst = binary.BigEndian.AppendUint64(append(dst, byte(f.Kind)), uint64(f.Watermark))
	switch f.Kind {
	case Records:
		return f.Batch.Encode(dst)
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
	var err error
	switch body := data[headerBytes:]; f.Kind {
	case Progress, Idle, End:
	case Records:
		f.Batch, err = link.Decode(body)
	case Barrier:
		if _, short := binary.Decode(body, binary.BigEndian, &f.Barrier); short != nil {
			err = errCutFrame
		}
	default:
		err = fmt.Errorf("a frame from another worker has the unknown kind %d", f.Kind)
	}
	return f, err
}

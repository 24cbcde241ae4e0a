package exchange

import (
	"encoding/binary"
	"slices"

	"github.com/weirstream/weir/internal/rpc"
)

// messageBytes is the size from which a message takes no further frames.
const messageBytes = 256 << 10

// A message is frames, each after the number of its channel and its length, in four bytes each.
type message struct {
	stream Stream
	data   []byte
	sent   bool
	// err is the first failure, after which nothing is sent.
	err error
}

const prefixBytes = 4 + 4

func (m *message) add(channel int, step string, frame Frame) {
	if m.err != nil {
		return
	}
	if frame.Batch != nil {
		defer frame.Batch.Release()
		m.data = slices.Grow(m.data, prefixBytes+headerBytes+int(frame.bytes))
	}
	m.data = append(binary.BigEndian.AppendUint32(m.data, uint32(channel)), 0, 0, 0, 0)
	start := len(m.data)
	data, err := frame.encode(m.data)
	if err != nil {
		m.err = &BadRecordsError{step, err}
		return
	}
	binary.BigEndian.PutUint32(data[start-4:], uint32(len(data)-start))
	m.data = data
	if len(data) >= messageBytes {
		m.send()
	}
}

func (m *message) send() {
	if m.err == nil && len(m.data) > 0 {
		// gRPC keeps the bytes after SendMsg returns, so each message needs its own.
		data := rpc.Bytes(m.data)
		m.data, m.sent, m.err = nil, true, m.stream.SendMsg(&data)
	}
}

// cutFrame takes the first frame off a message.
func cutFrame(data []byte) (channel int, frame, rest []byte, err error) {
	if len(data) < prefixBytes {
		return 0, nil, nil, errCutFrame
	}
	channel, size := int(binary.BigEndian.Uint32(data)), int(binary.BigEndian.Uint32(data[4:]))
	data = data[prefixBytes:]
	if size < headerBytes || size > len(data) {
		return 0, nil, nil, errCutFrame
	}
	return channel, data[:size], data[size:], nil
}

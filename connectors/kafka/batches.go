package kafka

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// These are about what a batch and a header take beside their bytes.
	batchOverhead  = 200
	headerOverhead = 48

	// The places of fields in a batch. Formats before Kafka 0.11 have no epoch.
	lengthAt, epochAt, formatAt = 8, 12, 16
	formatWithEpoch             = 2
)

var decompressor = kgo.DefaultDecompressor()

// A scratch is the memory that the client parses a batch into. It implements [kgo.PoolRecords].
type scratch struct{ records []kgo.Record }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *scratch) GetRecords(n int) []kgo.Record {
	s.records = slices.Grow(s.records[:0], n)[:n]
	return s.records
}

func (*scratch) PutRecords([]kgo.Record) {}

func (s *scratch) release() {
	clear(s.records)
	s.records = s.records[:0]
	scratches.Put(s)
}

// fill decompresses an answer's batches, one by one, for as long as the queue has room. It reports whether it put any.
func (q *queue) fill(from cursor, answer *kmsg.FetchResponseTopicPartition) (advanced bool) {
	c := q.consumer
	rest := answer.RecordBatches
	for wanted := true; wanted && len(rest) > formatAt; {
		length := epochAt + int(binary.BigEndian.Uint32(rest[lengthAt:]))
		if length <= formatAt || length > len(rest) {
			break // a broker cuts its answer at the size that was asked for
		}
		answer.RecordBatches, rest = rest[:length], rest[length:]
		b, err := q.decode(from, answer)

		c.mu.Lock()
		switch {
		case !q.live() || q.fetched != from:
		case err != nil:
			q.fail(err)
		case b.next.offset > from.offset:
			q.wireBatch, q.expansion = length, max(1, b.size/length)
			q.put(b)
			from, advanced = b.next, true
		}
		wanted = q.accepts(from)
		c.mu.Unlock()
	}
	return advanced
}

// decode takes an answer that holds one batch, and removes the aborted transaction that the batch ends, if any.
func (q *queue) decode(from cursor, answer *kmsg.FetchResponseTopicPartition) (*batch, error) {
	space := scratches.Get().(*scratch)
	defer space.release()
	opts := kgo.ProcessFetchPartitionOpts{
		Topic: q.Topic, Partition: q.Partition, Offset: from.offset,
		IsolationLevel: kgo.ReadCommitted(), KeepControlRecords: true, Pools: []kgo.Pool{space},
	}
	if q.consumer.readUncommitted {
		opts.IsolationLevel = kgo.ReadUncommitted()
	}
	raw := answer.RecordBatches
	b := &batch{next: cursor{epoch: noEpoch}}
	if raw[formatAt] == formatWithEpoch {
		b.next.epoch = max(noEpoch, int32(binary.BigEndian.Uint32(raw[epochAt:])))
	}
	parsed, next := kgo.ProcessFetchPartition(opts, answer, decompressor, nil)
	b.next.offset = next
	if len(parsed.Records) > 0 && parsed.Records[0].Attrs.IsControl() {
		marker := parsed.Records[0]
		answer.AbortedTransactions = slices.DeleteFunc(answer.AbortedTransactions,
			func(t kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
				return t.ProducerID == marker.ProducerID && t.FirstOffset <= marker.Offset
			})
	} else {
		b.records = pack(parsed.Records)
	}
	// What was left out counts too, since the size tells how much the next batches will grow.
	b.size = max(len(raw), b.records.size) + batchOverhead
	return b, parsed.Err
}

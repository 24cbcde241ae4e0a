package kafka

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// These are about what the client keeps for a record and for a header, beside their bytes.
	recordOverhead = 200
	headerOverhead = 48

	// The places of fields in a batch. Formats before Kafka 0.11 have no epoch.
	lengthAt, epochAt, formatAt = 8, 12, 16
	formatWithEpoch             = 2
)

var decompressor = kgo.DefaultDecompressor()

// fill decompresses an answer's batches, one by one, for as long as the queue has room. It reports whether it put any.
func (q *queue) fill(from cursor, answer *kmsg.FetchResponseTopicPartition) (advanced bool) {
	c := q.consumer
	rest := answer.RecordBatches
	for wanted := true; wanted && len(rest) > formatAt; {
		length := epochAt + int(binary.BigEndian.Uint32(rest[lengthAt:]))
		if length <= formatAt || length > len(rest) {
			break // a broker cuts its answer at the size that was asked for
		}
		// The copy keeps a batch from holding on to the whole answer.
		answer.RecordBatches, rest = bytes.Clone(rest[:length]), rest[length:]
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
	opts := kgo.ProcessFetchPartitionOpts{
		Topic: q.Topic, Partition: q.Partition, Offset: from.offset,
		IsolationLevel: kgo.ReadCommitted(), KeepControlRecords: true,
	}
	if q.consumer.readUncommitted {
		opts.IsolationLevel = kgo.ReadUncommitted()
	}
	raw := answer.RecordBatches
	b := &batch{next: cursor{epoch: noEpoch}}
	if raw[formatAt] == formatWithEpoch {
		b.next.epoch = max(noEpoch, int32(binary.BigEndian.Uint32(raw[epochAt:])))
	}
	parsed, next := kgo.ProcessFetchPartition(opts, answer, decompressor, func(m kgo.FetchBatchMetrics) {
		b.size = max(len(raw), m.UncompressedBytes) + (m.NumRecords+1)*recordOverhead
	})
	b.next.offset = next
	if len(parsed.Records) > 0 && parsed.Records[0].Attrs.IsControl() {
		marker := parsed.Records[0]
		answer.AbortedTransactions = slices.DeleteFunc(answer.AbortedTransactions,
			func(t kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
				return t.ProducerID == marker.ProducerID && t.FirstOffset <= marker.Offset
			})
	} else if len(parsed.Records) > 0 {
		b.records = parsed.Records
	}
	for _, r := range b.records {
		b.size += len(r.Headers) * headerOverhead
	}
	return b, parsed.Err
}

package main

import (
	"context"
	"encoding/json"
	"hash/crc32"
	"time"
	"unsafe"

	"github.com/weirstream/weir/stream"
)

// A row is the hash of a result's fields so far.
type row uint64

func (r row) numbers(fields ...int64) row {
	for _, field := range fields {
		r = row(mix(uint64(r) + golden + uint64(field)))
	}
	return r
}

func (r row) text(s string) row {
	// The checksum only reads, so the string need not be copied.
	return r.numbers(int64(crc32.ChecksumIEEE(unsafe.Slice(unsafe.StringData(s), len(s)))))
}

func (r row) bid(b *Bid) row {
	return r.numbers(b.Auction, b.Bidder, b.Price).text(b.Channel).text(b.URL).numbers(b.Time).text(b.Extra)
}

func (r row) auction(a *Auction) row {
	return r.numbers(a.ID).text(a.Item).text(a.Description).
		numbers(a.Initial, a.Reserve, a.Time, a.Expires, a.Seller, a.Category).text(a.Extra)
}

// A change is an entry in a query's changelog, or a sum of entries. The sum of
// them all describes the final table, whatever their order.
type change struct {
	Rows   int64
	Digest uint64
}

const emptyRow row = 0

func (r row) inserted() change  { return change{1, uint64(r)} }
func (r row) retracted() change { return change{-1, -uint64(r)} }

func (c *change) add(other change) {
	c.Rows += other.Rows
	c.Digest += other.Digest
}

// digestSink sums a changelog. Only what a completed checkpoint covers counts.
type digestSink struct {
	byTask      map[int]change
	checkpoints int
}

func (s *digestSink) total() (sum change) {
	for _, c := range s.byTask {
		sum.add(c)
	}
	return sum
}

func (s *digestSink) Open(_ context.Context, task stream.SinkTask) (stream.Writer[change], error) {
	return &digestWriter{Task: task.Index}, nil
}

func (s *digestSink) Commit(_ context.Context, tokens [][]byte) error {
	for _, token := range tokens {
		var w digestWriter
		if err := json.Unmarshal(token, &w); err != nil {
			return err
		}
		s.byTask[w.Task] = w.Sum
	}
	if len(tokens) > 0 {
		s.checkpoints++
	}
	return nil
}

func (s *digestSink) Abort(context.Context, stream.Attempt) error { return nil }

// A digestWriter is its own commit token.
type digestWriter struct {
	Task int
	Sum  change
}

func (w *digestWriter) Write(c change, _ time.Time) error {
	w.Sum.add(c)
	return nil
}

func (w *digestWriter) Prepare(stream.Barrier) (stream.Prepared, error) {
	token, err := json.Marshal(w)
	return stream.Prepared{Ready: [][]byte{token}}, err
}

func (w *digestWriter) Flush() error { return nil }
func (w *digestWriter) Close() error { return nil }

package exchange

import "sync/atomic"

const (
	// leastBatchBytes keeps batches worth their cost among very many tasks.
	leastBatchBytes = 4 << 10
	mostBatchBytes  = 1 << 20
	// pullAhead is the bytes of offered batches that a task asks for before it has consumed any.
	pullAhead = 2 << 20
)

// Budget bounds the memory of the batches that one worker's tasks have sent and their receivers have not consumed.
type Budget struct {
	// Bytes may be passed by one batch per sender, so that a record of any size gets through.
	Bytes int64
	// Overdrawn, if set, is told of each change in the bytes by which senders have passed it.
	Overdrawn func(change int64)
}

// A purse is one task's part of the budget for one input.
type purse struct {
	limit    int64
	channels int
	// batchBytes ends a batch. With every channel into a task full, that task holds about the limit.
	batchBytes int64
	overdrawn  func(int64)
	spent      atomic.Int64
}

// newPurse returns one of so many equal parts, for a sender with so many channels.
func (b Budget) newPurse(parts, channels int) *purse {
	limit := b.Bytes / int64(parts)
	batchBytes := min(max(limit/int64(channels*window), leastBatchBytes), mostBatchBytes)
	return &purse{limit: limit, channels: channels, batchBytes: batchBytes, overdrawn: b.Overdrawn}
}

// large reports whether a batch ended on a record that is larger than a batch should be.
func (p *purse) large(bytes int64) bool { return bytes > 2*p.batchBytes }

func (p *purse) hasRoom() bool { return p.spent.Load() < p.limit }

// refund reports whether the purse had no room and now has some.
func (p *purse) refund(bytes int64) bool {
	before, after := p.change(-bytes)
	return before >= p.limit && after < p.limit
}

func (p *purse) change(bytes int64) (before, after int64) {
	after = p.spent.Add(bytes)
	before = after - bytes
	if excess := max(after, p.limit) - max(before, p.limit); excess != 0 && p.overdrawn != nil {
		p.overdrawn(excess)
	}
	return before, after
}

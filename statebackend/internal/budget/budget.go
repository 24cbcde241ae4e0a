// Package budget divides a worker's memory for state between the block cache and its tasks.
//
// The shares together stay within what the block cache leaves. Memory moves toward the
// tasks whose misses more of it would have spared.
//
// A [Budget] is safe for concurrent use. It and a task talk through the atomic fields of an [Account].
package budget

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weirstream/weir/internal/warning"
)

// Config sizes a [Budget], in bytes.
type Config struct {
	Total int64
	// MinBlocks and MaxBlocks bound the block cache's part.
	MinBlocks, MaxBlocks int64
	// Even gives all tasks the same share, whatever they use.
	Even bool
	// Reserve shrinks the block cache, which was made as large as Total, until release is called.
	Reserve func(bytes int) (release func())
}

// Account is where a task and the budget tell each other their figures.
type Account struct {
	// Share is set by the budget, for the hot tier and the write buffers.
	Share atomic.Int64
	// HotBytes and BatchBytes are the sizes of the hot tier and of one write buffer.
	HotBytes, BatchBytes atomic.Int64
	// Regrets counts the misses that more memory would have spared, since the budget last looked.
	Regrets atomic.Int64
}

// Store is a task's cold tier, as far as it takes memory.
type Store interface {
	Reads() int64
	IndexSize() (all, largestFilter int64)
	MemtableSize() int64
}

// Budget is a worker's memory for state.
type Budget struct {
	config Config

	mu sync.Mutex
	// blocks is the block cache's part, and capacity the size to which the cache is shrunk.
	blocks, capacity, memtables int64
	unreserve                   func()
	members                     []*member
}

// member is a task with keyed state.
type member struct {
	*Account
	step  string
	store Store
	// weight is the task's part in the recent regrets.
	weight   float64
	reads    int64
	lastRead time.Time
}

// New returns a budget without tasks, and shrinks the block cache to its least.
func New(config Config) *Budget {
	b := &Budget{config: config}
	b.sizeBlocks(config.MinBlocks, 0)
	return b
}

// Close gives the block cache its full size again. It is the last call, and is made once.
func (b *Budget) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unreserve()
}

// Sizes returns the whole budget, and the block cache's part of it.
func (b *Budget) Sizes() (total, blocks int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.config.Total, b.blocks
}

// HotBytes returns the size of all hot tiers.
func (b *Budget) HotBytes() (bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, m := range b.members {
		bytes += m.HotBytes.Load()
	}
	return bytes
}

// Join gives a task of a step its share.
func (b *Budget) Join(step string, account *Account, store Store) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.members = append(b.members, &member{Account: account, step: step, store: store})
	b.divide()
}

// Leave ends a task's share. Its store is not asked again.
func (b *Budget) Leave(account *Account) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.members = slices.DeleteFunc(b.members, func(m *member) bool { return m.Account == account })
}

// cacheShards returns the number of equal parts into which Pebble divides a cache of this size.
func cacheShards(size int64) int64 {
	const least, leastBytes = 4, 4 << 20
	if shards := int64(least * runtime.GOMAXPROCS(0)); size/shards >= leastBytes {
		return shards
	}
	return least
}

// sizeBlocks leaves that much for blocks. Pebble counts memtables, and batches that it is flushing, against the cache too.
func (b *Budget) sizeBlocks(blocks, batches int64) {
	b.blocks = blocks
	capacity := min(blocks+b.memtables+batches, b.config.Total)
	if b.unreserve != nil {
		if capacity == b.capacity {
			return
		}
		b.unreserve()
	}
	b.capacity, b.unreserve = capacity, b.config.Reserve(int(b.config.Total-capacity))
}

// Adapt moves the budget toward where it was missed since the last call.
func (b *Budget) Adapt() {
	const readsMatterFor, memory = 10 * time.Second, 0.8
	b.mu.Lock()
	defer b.mu.Unlock()
	regrets := make([]float64, len(b.members))
	var allRegrets float64
	var indexes, largest, batches int64
	b.memtables = 0
	for i, m := range b.members {
		regrets[i] = float64(m.Regrets.Swap(0))
		allRegrets += regrets[i]
		if reads := m.store.Reads(); reads != m.reads {
			m.reads, m.lastRead = reads, time.Now()
		}
		if time.Since(m.lastRead) < readsMatterFor {
			size, filter := m.store.IndexSize()
			indexes, largest = indexes+size, max(largest, filter)
		}
		if memtables := m.store.MemtableSize(); memtables > 0 {
			b.memtables += memtables
			batches += m.BatchBytes.Load()
		}
	}
	// Weights stay put while nothing is missed, or a task would lose the memory that made it so.
	for i, m := range b.members {
		if allRegrets > 0 {
			m.weight = memory*m.weight + (1-memory)*regrets[i]/allRegrets
		}
	}
	// A decoded value saves more than a cached block does, so the block cache gets only what filters and indexes need.
	// A filter that does not fit its shard would be read anew for every key.
	wanted := max(b.config.MinBlocks+2*indexes, 2*largest*cacheShards(b.config.Total))
	b.sizeBlocks(min(wanted, b.config.MaxBlocks), batches)
	b.divide()
}

// WarnIfOutgrown is for the Heap backend, which goes on until the worker runs out of memory.
func (b *Budget) WarnIfOutgrown() {
	b.mu.Lock()
	defer b.mu.Unlock()
	var used, most int64
	var largest string
	byStep := map[string]int64{}
	for _, m := range b.members {
		step, bytes := m.step, m.HotBytes.Load()
		used, byStep[step] = used+bytes, byStep[step]+bytes
		if byStep[step] > most {
			largest, most = step, byStep[step]
		}
	}
	if used > b.config.Total {
		warning.Recurring("StateOverBudget", "", "State takes %s, which is more than its budget of %s, and step %q holds "+
			"the most. The Heap backend keeps all of it in memory; use the Pebble backend, or give the worker more memory.",
			humanize.IBytes(uint64(used)), humanize.IBytes(uint64(b.config.Total)), largest)
	}
}

// Rebalance sets the shares anew, for a task that has outgrown its own.
func (b *Budget) Rebalance() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.divide()
}

// divide sets the tasks' shares. The caller holds b.mu.
func (b *Budget) divide() {
	claims := make([]claim, len(b.members))
	for i, m := range b.members {
		claims[i] = claim{need: b.config.Total, weight: 1}
		if !b.config.Even {
			// The need covers write buffers, and room to grow until the task asks again.
			need := m.HotBytes.Load()*3/2 + b.config.Total/int64(16*len(claims))
			claims[i] = claim{need: need, weight: m.weight + 0.125/float64(len(claims))}
		}
	}
	for i, share := range divideAmong(b.config.Total-b.blocks-min(b.memtables, b.config.Total/4), claims) {
		b.members[i].Share.Store(share)
	}
}

package statebackend

import (
	"runtime"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/statebackend/internal/cold"
)

// budget divides a worker's memory between the block cache and its tasks.
type budget struct {
	total int64
	// blocks is the block cache's part. The cache is made as large as the budget, and shrunk to capacity by a reservation.
	blocks, minBlocks, maxBlocks int64
	capacity, memtables          int64
	unreserve                    func()
	members                      []*member
}

// member is a task with keyed state.
type member struct {
	backend *Backend
	store   *cold.Store
	// weight is the task's part in the recent misses that more memory would have spared.
	weight   float64
	reads    int64
	lastRead time.Time
}

func newBudget(state jobconfig.State, s switches) budget {
	b := budget{total: state.MemoryBytes, minBlocks: state.MemoryBytes / 32, maxBlocks: state.MemoryBytes / 2}
	switch {
	case state.Tuning.BlockCacheBytes > 0:
		b.minBlocks, b.maxBlocks = state.Tuning.BlockCacheBytes, state.Tuning.BlockCacheBytes
	case s.noHotTier:
		b.minBlocks = b.maxBlocks
	case s.noAdaptation:
		b.minBlocks, b.maxBlocks = b.total/4, b.total/4
	}
	return b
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
func (e *Engine) sizeBlocks(blocks, batches int64) {
	b := &e.budget
	b.blocks = blocks
	capacity := min(blocks+b.memtables+batches, b.total)
	if b.unreserve != nil {
		if capacity == b.capacity {
			return
		}
		b.unreserve()
	}
	b.capacity, b.unreserve = capacity, e.shared.Blocks.Reserve(int(b.total-capacity))
}

// adapt moves the budget toward where it was missed since the last call.
func (e *Engine) adapt() {
	const readsMatterFor, memory = 10 * time.Second, 0.8
	e.mu.Lock()
	defer e.mu.Unlock()
	b := &e.budget
	regrets := make([]float64, len(b.members))
	var allRegrets float64
	var indexes, largest, batches int64
	b.memtables = 0
	for i, m := range b.members {
		regrets[i] = float64(m.backend.regrets.Swap(0))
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
			batches += m.backend.batchBytes.Load()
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
	e.sizeBlocks(min(max(b.minBlocks+2*indexes, 2*largest*cacheShards(b.total)), b.maxBlocks), batches)
	e.divide()
	if e.heap {
		b.warnIfOutgrown()
	}
}

// warnIfOutgrown is for the Heap backend, which goes on until the worker runs out of memory.
func (b *budget) warnIfOutgrown() {
	var used, most int64
	var largest string
	byStep := map[string]int64{}
	for _, m := range b.members {
		step, bytes := m.backend.task.Step, m.backend.hotBytes.Load()
		used, byStep[step] = used+bytes, byStep[step]+bytes
		if byStep[step] > most {
			largest, most = step, byStep[step]
		}
	}
	if used > b.total {
		warning.Recurring("StateOverBudget", "", "State takes %s, which is more than its budget of %s, and step %q holds "+
			"the most. The Heap backend keeps all of it in memory; use the Pebble backend, or give the worker more memory.",
			humanize.IBytes(uint64(used)), humanize.IBytes(uint64(b.total)), largest)
	}
}

func (e *Engine) rebalance() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.divide()
}

// divide sets the tasks' shares. The caller holds e.mu.
func (e *Engine) divide() {
	b := &e.budget
	claims := make([]claim, len(b.members))
	for i, m := range b.members {
		claims[i] = claim{need: b.total, weight: 1}
		if !e.switches.noAdaptation {
			// The need covers write buffers, and room to grow until the task asks again.
			claims[i] = claim{need: m.backend.hotBytes.Load()*3/2 + b.total/int64(16*len(claims)), weight: m.weight + 0.125/float64(len(claims))}
		}
	}
	for i, share := range divideAmong(b.total-b.blocks-min(b.memtables, b.total/4), claims) {
		b.members[i].backend.share.Store(share)
	}
}

type claim struct {
	need   int64
	weight float64
}

// divideAmong meets the needs that lie within a weighted part of what is left, and
// splits the rest among the others by weight.
func divideAmong(pool int64, claims []claim) []int64 {
	shares := make([]int64, len(claims))
	met := make([]bool, len(claims))
	for open := len(claims); open > 0; {
		var weights float64
		for i, c := range claims {
			if !met[i] {
				weights += c.weight
			}
		}
		before, left := open, pool
		for i, c := range claims {
			if met[i] {
				continue
			}
			if shares[i] = int64(float64(pool) * c.weight / weights); c.need <= shares[i] {
				shares[i], met[i] = c.need, true
				left -= c.need
				open--
			}
		}
		if open == before {
			return shares
		}
		pool = left
	}
	for i := range shares {
		shares[i] += pool / int64(len(shares))
	}
	return shares
}

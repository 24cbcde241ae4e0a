package cold

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// deferredRuns is how many sorted runs a tablet gathers while it is seldom read. Each run slows
// reads, but merging more at once rewrites, and uploads, every row less often.
const deferredRuns = 48

// gate decides when a tablet's compactions may start. It is a [pebble.CompactionScheduler], and
// also the handle of each compaction that it lets through.
type gate struct {
	store  *Store
	tablet *tablet
	// overdue stays set until Pebble has no compaction left to ask for.
	overdue atomic.Bool
	running atomic.Int64

	// mu is held while db is called, which must not happen after Unregister.
	mu sync.Mutex
	db pebble.DBForCompaction
}

func (g *gate) Register(_ int, db pebble.DBForCompaction) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.db = db
}

func (g *gate) Unregister() { g.Register(0, nil) }

// open waits for restored files to be local, so that compactions do not compete with records for storage.
func (g *gate) open(optional bool) bool {
	s := g.store
	mayCompact := s.ctx.Err() == nil && s.settled.Load() && !s.fs.Calmed()
	if !mayCompact {
		return false
	}
	isWanted := optional || s.traffic.readOften.Load()
	return isWanted || g.overdue.Load() || g.tablet.compacting.Load()
}

func (g *gate) enter() bool {
	running := g.running.Add(1)
	if running > int64(g.store.config.compactionThreads()) {
		g.running.Add(-1)
		return false
	}
	return true
}

func (g *gate) TrySchedule() (bool, pebble.CompactionGrantHandle) {
	return g.open(false) && g.enter(), g
}

// admit starts the compactions that were turned away, if their time has come.
func (g *gate) admit() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.db != nil {
		waiting, compaction := g.db.GetWaitingCompaction()
		if !waiting && g.running.Load() == 0 {
			g.overdue.Store(false)
		}
		entered := waiting && g.open(compaction.Optional) && g.enter()
		if !entered {
			return
		}
		scheduled := g.db.Schedule(g)
		if !scheduled {
			g.running.Add(-1)
			return
		}
	}
}

func (g *gate) Done() {
	g.running.Add(-1)
	g.admit()
}

func (*gate) UpdateGetAllowedWithoutPermission()                {}
func (*gate) Started()                                          {}
func (*gate) MeasureCPU(pebble.CompactionGoroutineKind)         {}
func (*gate) CumulativeStats(pebble.CompactionGrantHandleStats) {}

// admitCompactions returns the most runs that a tablet has gathered.
func (s *Store) admitCompactions() (runs int32) {
	s.traffic.judgeReads()
	var memtables uint64
	for _, t := range s.tablets {
		if t.db == nil {
			continue
		}
		m := t.db.Metrics()
		memtables += m.MemTable.Size + m.MemTable.ZombieSize
		own := m.Levels[0].Sublevels
		runs = max(runs, own)
		if own > deferredRuns {
			t.gate.overdue.Store(true)
		}
		t.gate.admit()
	}
	s.memtables.Store(int64(memtables))
	return runs
}

// Calm gives up and puts off all rewriting for a while, so that only new rows make new files.
func (s *Store) Calm(d time.Duration) { s.fs.Calm(d) }

// mayRewrite reports whether files may be rewritten only for the sake of space or tidiness.
func (s *Store) mayRewrite() bool {
	isEstablished := s.settled.Load() && s.snapshotted.Load()
	return isEstablished && !s.fs.Calmed() && time.Now().UnixNano() >= s.restUntil.Load()
}

// rest puts off the rewrites that nothing waits for.
func (s *Store) rest(d time.Duration) { s.restUntil.Store(time.Now().Add(d).UnixNano()) }

// restAfterRestore gives a task time to catch up. Rewriting a small state would not hold it back.
func (s *Store) restAfterRestore() {
	const bytesPerSecond, longest = 4 << 20, time.Minute
	s.rest(min(time.Duration(s.Size()/bytesPerSecond)*time.Second, longest))
}

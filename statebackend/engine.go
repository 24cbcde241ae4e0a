package statebackend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/dustin/go-humanize"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/broadcast"
	"github.com/weirstream/weir/statebackend/internal/budget"
	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/disk"
)

// Options configures an [Engine].
type Options struct {
	// Dir is the engine's alone. A later engine reuses the files that it finds there.
	Dir string
	// State's MemoryBytes is the budget; the caller has resolved MemoryFraction.
	State  jobconfig.State
	Logger *slog.Logger
}

// Engine is what the tasks of one worker share: memory, the local disk and broadcast state.
// It outlives attempts, and is a prometheus.Collector.
type Engine struct {
	shared   cold.Shared
	heap     bool
	switches switches
	stop     context.CancelFunc
	stopped  chan struct{}

	closing sync.Once

	budget     *budget.Budget
	broadcasts broadcast.Registry

	mu sync.Mutex
	// keyed holds the open backends that have keyed state.
	keyed    []*Backend
	lastJoin time.Time
}

// switchesVariable lists mechanisms to turn off, so that a benchmark can show what each earns.
const switchesVariable = "WEIR_STATE_ABLATE"

type switches struct{ noHotTier, noSeparation, noAdaptation bool }

func parseSwitches(text string) (s switches, err error) {
	for _, name := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' }) {
		switch name {
		case "hot-tier":
			s.noHotTier = true
		case "separation":
			s.noSeparation = true
		case "adaptive":
			s.noAdaptation = true
		default:
			return s, fmt.Errorf("$%s names %q; it takes hot-tier, separation and adaptive, with commas between them", switchesVariable, name)
		}
	}
	return s, nil
}

func checkState(state jobconfig.State) error {
	tuning := state.Tuning
	leastSize := min(state.MemoryBytes, state.DiskBytes, tuning.BlockCacheBytes, tuning.WriteBufferBytes)
	leastCount := min(tuning.WriteBufferCount, tuning.CompactionThreads)
	switch {
	case state.Backend != jobconfig.Pebble && state.Backend != jobconfig.Heap:
		return fmt.Errorf("there is no state backend %q; use Pebble or Heap", state.Backend)
	case !cold.KnownCompression(tuning.Compression):
		return fmt.Errorf("there is no state compression %q; use None, Snappy or Zstd", tuning.Compression)
	case leastSize < 0 || leastCount < 0:
		return errors.New("a size or count in the state settings is negative; make it positive, or leave it out")
	case tuning.BlockCacheBytes >= state.MemoryBytes:
		return fmt.Errorf("a blockCacheSize of %s leaves nothing of the state's memory, which is %s; make it smaller",
			humanize.IBytes(uint64(tuning.BlockCacheBytes)), humanize.IBytes(uint64(state.MemoryBytes)))
	}
	return nil
}

// NewEngine returns an engine. It takes memory only as state comes to need it.
func NewEngine(options Options) (*Engine, error) {
	state := jobconfig.Config{State: options.State}.WithDefaults().State
	if err := checkState(state); err != nil {
		return nil, err
	}
	switches, err := parseSwitches(os.Getenv(switchesVariable))
	if err != nil {
		return nil, err
	}
	files, err := disk.Open(filepath.Join(options.Dir, "files"), state.DiskBytes)
	if err != nil {
		return nil, fmt.Errorf("the local state directory cannot be used: %w", err)
	}
	e := &Engine{heap: state.Backend == jobconfig.Heap, switches: switches, stopped: make(chan struct{})}
	e.shared = cold.Shared{
		Disk: files, Blocks: pebble.NewCache(state.MemoryBytes), Tuning: state.Tuning,
		Logger: cmp.Or(options.Logger, slog.Default()), Inline: switches.noSeparation,
	}
	if switches.noHotTier {
		e.shared.MemtableBytes = min(max(state.MemoryBytes/8, 1<<20), 64<<20)
	}
	e.budget = newBudget(state, switches, e.shared.Blocks)
	ctx, stop := context.WithCancel(context.Background())
	e.stop = stop
	go e.run(ctx)
	return e, nil
}

func newBudget(state jobconfig.State, s switches, blocks *pebble.Cache) *budget.Budget {
	total := state.MemoryBytes
	c := budget.Config{Total: total, MinBlocks: total / 32, MaxBlocks: total / 2, Even: s.noAdaptation, Reserve: blocks.Reserve}
	switch {
	case state.Tuning.BlockCacheBytes > 0:
		c.MinBlocks, c.MaxBlocks = state.Tuning.BlockCacheBytes, state.Tuning.BlockCacheBytes
	case s.noHotTier:
		c.MinBlocks = c.MaxBlocks
	case s.noAdaptation:
		c.MinBlocks, c.MaxBlocks = total/4, total/4
	}
	return budget.New(c)
}

// keepUnused is how long a running worker keeps files that no task uses, for a rescale that may want them.
const keepUnused = 2 * time.Minute

func (e *Engine) run(ctx context.Context) {
	defer close(e.stopped)
	ticker := time.NewTicker(tidyEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			e.budget.Adapt()
			if e.heap {
				e.budget.WarnIfOutgrown()
			}
		case <-ctx.Done():
			return
		}
		e.mu.Lock()
		// While tasks are being restored, the others have yet to claim their files.
		prune := len(e.keyed) > 0 && time.Since(e.lastJoin) > time.Second
		e.mu.Unlock()
		if prune {
			e.shared.Disk.Prune(time.Now().Add(-keepUnused))
		}
	}
}

// Close ends the engine, after all its backends. It leaves the directory as it is.
func (e *Engine) Close() error {
	e.stop()
	<-e.stopped
	e.closing.Do(func() {
		e.budget.Close()
		e.shared.Blocks.Unref()
	})
	return nil
}

// Warm copies the files that hold some key groups of a step to the local disk, ahead of a restore.
func (e *Engine) Warm(ctx context.Context, files *checkpoint.Files, step *checkpoint.Step, groups keygroup.Range) error {
	store, err := cold.Open(ctx, cold.Config{Shared: &e.shared, Groups: groups, Stored: step, Source: files, ReadOnly: true})
	if err != nil {
		return err
	}
	defer store.Close()
	return store.Fetch()
}

// HotBytes returns the size of all tasks' hot tiers.
func (e *Engine) HotBytes() int64 { return e.budget.HotBytes() }

func (e *Engine) join(b *Backend) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lastJoin = time.Now()
	e.keyed = append(e.keyed, b)
	e.budget.Join(b.task.Step, &b.account, b.store)
}

func (e *Engine) leave(b *Backend) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.keyed = slices.DeleteFunc(e.keyed, func(other *Backend) bool { return other == b })
	e.budget.Leave(&b.account)
}

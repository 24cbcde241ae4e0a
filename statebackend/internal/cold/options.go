package cold

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
)

const (
	// format is pinned: users' savepoints must open in later releases.
	format = pebble.FormatValueSeparation
	// separateFrom is the size from which a value is worth a read of its own.
	separateFrom = 512
)

var compressions = map[string]*sstable.CompressionProfile{
	"":       sstable.SnappyCompression,
	"None":   sstable.NoCompression,
	"Snappy": sstable.SnappyCompression,
	"Zstd":   sstable.ZstdCompression,
}

// KnownCompression reports whether a tuning may name this compression.
func KnownCompression(name string) bool { return compressions[name] != nil }

// memtableBytes is small so that buffers bypass the memtable: Pebble flushes a batch of more than
// half this size as it is, with no skip list.
func (s *Shared) memtableBytes() int64 { return cmp.Or(s.MemtableBytes, 1<<20) }

func (s *Shared) compactionThreads() int { return cmp.Or(s.Tuning.CompactionThreads, 1) }

func (s *Store) options(t *tablet) *pebble.Options {
	tuning := s.config.Tuning
	log := logger{s.config.Logger}
	o := &pebble.Options{
		FS:                 s.fs,
		Cache:              s.config.Blocks,
		FormatMajorVersion: format,
		ReadOnly:           s.config.ReadOnly,
		DisableWAL:         true,
		Logger:             log,
		MemTableSize:       uint64(s.config.memtableBytes()),
		// The writer paces itself, because a stall inside Pebble could not be called off.
		MemTableStopWritesThreshold: 1 << 10,
		L0StopWritesThreshold:       math.MaxInt32,
		// Pebble asks for a compaction at half this many runs, and the gate may put it off.
		L0CompactionThreshold:      16,
		LBaseMaxBytes:              512 << 20,
		FlushSplitBytes:            64 << 20,
		MaxManifestFileSize:        8 << 10,
		CompactionConcurrencyRange: func() (int, int) { return 1, s.config.compactionThreads() },
	}
	o.Local.ReadaheadConfig = objstorageprovider.NewReadaheadConfig()
	o.Local.ReadaheadConfig.Set(objstorageprovider.NoReadahead, objstorageprovider.NoReadahead)
	o.Experimental.CompactionScheduler = &t.gate
	o.Experimental.ReadSamplingMultiplier = -1
	o.Experimental.ValueSeparationPolicy = s.separation
	bloomBits := 10
	if tuning.BloomBits != nil {
		bloomBits = *tuning.BloomBits
	}
	for level := range o.Levels {
		o.TargetFileSizes[level] = s.config.Disk.FileBytes()
		o.Levels[level].Compression = func() *sstable.CompressionProfile { return compressions[tuning.Compression] }
		o.Levels[level].BlockSize = 8 << 10
		o.Levels[level].IndexBlockSize = 128 << 10
		if bloomBits > 0 {
			o.Levels[level].FilterPolicy = bloom.FilterPolicy(bloomBits)
		}
	}
	var events pebble.EventListener
	if s.config.Logger.Enabled(context.Background(), slog.LevelDebug) {
		events = pebble.MakeLoggingEventListener(log)
	}
	events.DataCorruption = func(info pebble.DataCorruptionInfo) { s.fail(s.fs.Diagnose(info.Path, info.Details)) }
	events.BackgroundError = func(err error) { log.Errorf("background error: %v", s.explain(err)) }
	// Collecting the garbage in blob files takes at most a fifth of the time.
	events.BlobFileRewriteEnd = func(info pebble.BlobFileRewriteInfo) {
		log.Infof("%s", info)
		s.rest(4 * info.TotalDuration)
	}
	o.EventListener = &events
	return o
}

// separation is always enabled, since otherwise a compaction would pull separated values back in.
func (s *Store) separation() pebble.ValueSeparationPolicy {
	policy := pebble.ValueSeparationPolicy{
		Enabled:               !s.config.Inline,
		MinimumSize:           math.MaxInt32,
		MaxBlobReferenceDepth: 512,
		RewriteMinimumAge:     10 * time.Second,
		TargetGarbageRatio:    1,
	}
	if s.traffic.separating.Load() {
		policy.MinimumSize = separateFrom
	}
	if s.mayRewrite() {
		policy.TargetGarbageRatio = 0.35
	}
	return policy
}

// logger sends Pebble's log to the debug level. Errors that matter reach the task by another way.
type logger struct{ *slog.Logger }

func (l logger) Infof(format string, args ...any) {
	l.Debug("pebble", "event", fmt.Sprintf(format, args...))
}
func (l logger) Errorf(format string, args ...any) { l.Infof(format, args...) }

// Fatalf is left with Pebble's broken invariants: its manifest is in memory, and damage has a listener.
func (l logger) Fatalf(format string, args ...any) { panic(fmt.Errorf("pebble: "+format, args...)) }

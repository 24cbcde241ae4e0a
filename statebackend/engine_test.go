package statebackend

import (
	"math/rand/v2"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weirstream/weir/internal/jobconfig"
)

func TestMemoryMovesToTheTaskThatReadsItBack(t *testing.T) {
	t.Parallel()
	j, random := newJob(t, memoryOf(4<<20), textValue).start(2, nil), rand.New(rand.NewPCG(1, 1))
	fresh := 1 << 20
	j.until("the reading task has most of the memory", func() bool {
		for range 2000 {
			if key := random.IntN(24_000); j.seek(key, 0) == 0 {
				j.states[0].Update(func(v *string, _ bool) { *v = noise(key, 100) })
			}
			if fresh++; j.seek(fresh, 0) == 1 {
				j.states[1].Set(noise(fresh, 100))
			}
		}
		return j.states[1].counts.evictions > 0 && j.backends[0].account.Share.Load() > 2*j.backends[1].account.Share.Load()
	})
}

func TestEveryTuningAndSwitchKeepsState(t *testing.T) {
	none := 0
	for switches, tuning := range map[string]jobconfig.Tuning{
		"hot-tier":            {Compression: "None", BloomBits: &none},
		"separation,adaptive": {Compression: "Zstd", BlockCacheBytes: 1 << 20, WriteBufferBytes: 1 << 30, WriteBufferCount: 4, CompactionThreads: 2},
	} {
		t.Setenv(switchesVariable, switches)
		j := newJob(t, jobconfig.State{MemoryBytes: 4 << 20, Tuning: tuning}, textValue).start(1, nil)
		fill(j, 3000, 1000)
		checkFilled(j.start(1, j.save()), 3000, 1000)
		if blobs := j.backends[0].store.Figures().BlobBytes; (blobs > 0) != (switches == "hot-tier") {
			t.Errorf("without %s, blob files take %d bytes", switches, blobs)
		}
	}
}

func TestMetrics(t *testing.T) {
	j := newJob(t, memoryOf(1<<20), textValue).start(2, nil)
	fill(j, 10_000, 100)
	checkFilled(j, 10_000, 100)
	j.save()
	registry := prometheus.NewRegistry()
	registry.MustRegister(j.engine)
	sums := map[string]float64{}
	for _, b := range j.backends {
		b.publishReport()
	}
	for _, family := range orPanic(registry.Gather()) {
		for _, metric := range family.GetMetric() {
			sums[family.GetName()] += metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
		}
	}
	for _, name := range []string{
		"hot_bytes", "hot_misses_total", "cold_bytes", "cold_reads_total", "evictions_total", "file_bytes", "disk_bytes",
		"read_amplification", "row_written_bytes_total", "file_written_bytes_total", "block_cache_misses_total", "memory_share_bytes",
	} {
		if sums["weir_state_"+name] <= 0 {
			t.Errorf("%s is %v", name, sums["weir_state_"+name])
		}
	}
}

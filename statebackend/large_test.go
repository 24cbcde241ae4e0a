//go:build large

package statebackend

import (
	"math/rand/v2"
	"runtime/debug"
	"runtime/metrics"
	"testing"
)

func TestLargeMapAndList(t *testing.T) {
	const budget, allowed = 256 << 20, 256<<20 + 256<<20/4 + 64<<20
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(allowed - 32<<20)) // as a worker does
	live, peak := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, uint64(0)
	hugeCollections(t, budget, 10_000_000, 2<<30, func() {
		metrics.Read(live)
		peak = max(peak, live[0].Value.Uint64())
	})
	if t.Logf("the live heap peaked at %d MiB", peak>>20); peak > allowed {
		t.Error("that is beyond the budget's allowance")
	}
}

func TestLargeBroadcast(t *testing.T) { storeBroadcast(t, 300_000_000) }

// There are enough checkpoints for the garbage to be collected along the way.
func TestLargeStateUploadsLittle(t *testing.T) {
	const keys, length, checkpoints = 1_000_000, 1000, 160
	j, random := newJob(t, memoryOf(256<<20), textValue), rand.New(rand.NewPCG(1, 1))
	j.groups = 720
	fill(j.start(1, nil), keys, length)
	j.save()
	before, size := j.files.UploadedBytes(), int64(0)
	for range checkpoints {
		for range keys / 100 {
			key := random.IntN(keys)
			j.at(key).Set(noise(key, length))
		}
		size = sizeOf(j.save())
	}
	share := float64(j.files.UploadedBytes()-before) / checkpoints / (keys * length)
	if t.Logf("a change of 1%% uploads %.2f%%; the last checkpoint has %d MB", 100*share, size/1e6); share >= 0.05 {
		t.Error("that is 5% or more")
	}
}
